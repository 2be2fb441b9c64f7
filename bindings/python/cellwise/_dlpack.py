"""Where other libraries' arrays lie, and handing ours over to them."""

from __future__ import annotations

from typing import Any

from . import _native

# DLPack's numbers for kinds of memory, and for CUDA's legacy default stream.
HOST = 1
CUDA = 2
PINNED = 3
_DEFAULT_STREAM = 1


def gpu_of(array: Any) -> int | None:
    """The number of the CUDA device that has an array, or None."""
    if not hasattr(array, '__dlpack_device__'):
        return None
    kind, number = array.__dlpack_device__()
    return int(number) if kind == CUDA else None


def place_of(handle: _native.Handle) -> tuple[int, int]:
    """A shader's memory cannot be shared, so that is copied to the host."""
    gpu = handle.device.gpu
    return (HOST, 0) if gpu is None else (CUDA, gpu)


def capsule_of(
    handle: _native.Handle,
    *,
    is_spare: bool,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """As `__dlpack__`. Nobody will read a spare array again, so its memory can be given away."""
    place = place_of(handle) if dl_device is None else tuple(dl_device)
    if place not in (place_of(handle), (HOST, 0)):
        raise BufferError("an Array can be exported only where it lies, or to the host's memory")
    is_on_gpu = place[0] == CUDA
    if stream == 0 or (stream is not None and not is_on_gpu):
        raise BufferError("the host's memory takes no stream, and CUDA's default one is 1 or None")
    # Only the versioned form can say that the memory is read-only.
    can_share = (is_spare or (max_version is not None and max_version[0] >= 1)) and (
        handle.is_contiguous if is_on_gpu else handle.device.shares_host_memory
    )
    if copy is False and not can_share:
        raise BufferError('this array cannot be exported without a copy')
    is_writable = is_spare or bool(copy) or not can_share
    # A second handle makes the memory shared, so that what is writable is a copy.
    given = handle if is_spare else handle.transposed(range(len(handle.shape)))
    exported = (
        given.to_gpu_dlpack(is_writable, stream or _DEFAULT_STREAM)
        if is_on_gpu
        else given.to_dlpack(is_writable)
    )
    return exported.__dlpack__(max_version=max_version)


class _Spare:
    def __init__(self, handle: _native.Handle) -> None:
        self._handle = handle

    def __dlpack_device__(self) -> tuple[int, int]:
        return place_of(self._handle)

    def __dlpack__(self, **request: Any) -> Any:
        return capsule_of(self._handle, is_spare=True, **request)


def given_away(result: _native.Handle, to_gpu: bool) -> Any:
    """A result that nobody else holds, for another library's `from_dlpack`."""
    return _Spare(result) if to_gpu else result.to_dlpack(True)
