"""The arrays that `Kernel.into` writes to."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from . import _native, _pytorch
from ._array import like
from ._dlpack import gpu_of
from ._errors import ArgumentError
from ._operands import is_bfloat16, readable


class Staging:
    """Keeps the arrays in which a kernel last computed for the host, to use them again.

    A borrowed array is read-only, so writing any of it would copy all of it first.
    """

    def __init__(self) -> None:
        self._spare: dict[Hashable, _native.Handle] = {}

    def take(self, shape: tuple[int, ...], dtype: str, device: _native.Device) -> _native.Handle:
        spare = self._spare.pop((shape, dtype, device.info.name), None)
        return spare or _native.zeros(device, shape, dtype)

    def keep(self, handles: Sequence[_native.Handle]) -> None:
        self._spare = {(each.shape, each.dtype, each.device.info.name): each for each in handles}


class Targets:
    def __init__(
        self,
        arrays: Sequence[Any],
        region: Any,
        grid: tuple[int, ...] | None,
        chosen: _native.Device | None,
        found: _native.Device,
        staging: Staging | None,
    ) -> None:
        """`chosen` is the kernel's own device, and `found` that of its arguments.

        `staging` is for a kernel that only returns its cells, and so needs no old contents.
        """
        self._arrays, self._staging = arrays, staging
        on_device = [each._handle for each in arrays if hasattr(each, '_handle')]
        devices = [each.device for each in on_device] + [
            _native.Device.for_gpu(gpu) for each in arrays if (gpu := gpu_of(each)) is not None
        ]
        self.device = chosen or (devices[0] if devices else found)
        self.handles = [self._handle_of(each) for each in arrays]
        parts = () if region is None else region if isinstance(region, tuple) else (region,)
        self.region = (
            None
            if region is None
            else _box(parts, tuple(arrays[0].shape) if grid is None else grid)
        )

    def _handle_of(self, array: Any) -> _native.Handle:
        if hasattr(array, '_handle'):
            handle: _native.Handle = array._handle
            return handle
        source = readable(array)
        if gpu_of(array) is not None:
            return _native.borrow(source, self.device)
        if is_bfloat16(array):
            raise ArgumentError('into() cannot write to bfloat16 on the host; use a cw.Array')
        host = np.asarray(array)
        if host.size and not np.may_share_memory(host, np.asarray(array)):
            raise ArgumentError(
                f'into() cannot write to this {type(array).__name__}, which gives NumPy only a '
                'copy of its contents; assign the result of a call to it'
            )
        if not host.flags.writeable:
            raise ArgumentError('the array given to into() is read-only')
        if self._staging is None:
            return _native.borrow(source, self.device)
        return self._staging.take(host.shape, host.dtype.name, self.device)

    def finish(self) -> None:
        """Copies the results to the arrays of other libraries."""
        box = zip(*self.region, strict=True) if self.region and self._staging else ()
        part: Any = (*(slice(start, start + length) for start, length in box), ...)
        staged = []
        for array, handle in zip(self._arrays, self.handles, strict=True):
            if hasattr(array, '_handle'):
                continue
            if gpu_of(array) is not None:
                array[...] = like(handle, array)
            else:
                staged.append(handle)
                np.asarray(array)[part] = handle.to_numpy(False)[part]
                _pytorch.note_write(array)
        if self._staging is not None and staged:
            self._staging.keep(staged)


def _box(parts: Sequence[Any], grid: tuple[int, ...]) -> tuple[list[int], list[int]]:
    if len(parts) > len(grid) or not all(
        isinstance(each, slice)
        and each.step in (None, 1)
        and all(end is None or hasattr(end, '__index__') for end in (each.start, each.stop))
        for each in parts
    ):
        raise ArgumentError(
            f'a region is slices without steps, such as np.s_[1:-1, :4], for the grid {grid}'
        )
    padded = [*parts, *[slice(None)] * (len(grid) - len(parts))]
    spans = [range(extent)[part] for extent, part in zip(grid, padded, strict=True)]
    return [each.start for each in spans], [len(each) for each in spans]
