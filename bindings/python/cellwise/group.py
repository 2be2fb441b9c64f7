"""What a program on several processes needs beyond kernels.

All but `adopt` take any device, so that the program also runs on a single one, as its only process.
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._array import Array, asarray
from ._device import Device, DeviceLike, native_device
from ._errors import ArgumentError
from ._settings import as_integers

__all__ = [
    'Traffic',
    'adopt',
    'from_share',
    'load',
    'own_share',
    'process',
    'process_count',
    'save',
    'share_of',
    'together',
    'traffic',
]


class Traffic(NamedTuple):
    bytes: int
    messages: int


def adopt(communicator: Any, member: str = 'fastest') -> Device:
    """A group with one member in each process of an mpi4py communicator."""
    if not hasattr(communicator, 'py2f') or not communicator:
        raise ArgumentError(f"adopt takes a communicator of mpi4py's, and not {communicator!r}")
    return Device(_native.adopt_group(communicator.py2f(), member))


def process(device: DeviceLike = 'auto') -> int:
    return _native.process_of(native_device(device))[0]


def process_count(device: DeviceLike = 'auto') -> int:
    return _native.process_of(native_device(device))[1]


def share_of(shape: int | Sequence[int], device: DeviceLike = 'auto') -> tuple[slice, ...]:
    """The part of an array of this shape that this process gives and gets. It may be empty."""
    axes = _native.share_of(native_device(device), as_integers(shape))
    return tuple(slice(offset, offset + extent) for offset, extent in axes)


def from_share(values: Any, shape: int | Sequence[int], device: DeviceLike = 'auto') -> Array:
    """An array of the whole shape, from each process's share."""
    share = asarray(values, device='reference')

    def check() -> None:
        wanted = tuple(each.stop - each.start for each in share_of(shape, device))
        if share.shape != wanted:
            raise ArgumentError(f"this process's share has the shape {wanted}, not {share.shape}")

    together(device, f'gives its share of an array of {share.dtype}', check)
    return Array(_native.upload_share(native_device(device), share._handle, as_integers(shape)))


def own_share(array: Array) -> Array:
    """This process's share, on a device of its own. Every process must call it."""
    return Array(_native.own_share(array._handle))


def load(path: str | os.PathLike[str], device: DeviceLike = 'auto') -> Array:
    """Opens a .npy file, of which each process reads only its share."""
    mapped: list[Any] = []
    together(device, f'reads {os.fspath(path)}', lambda: mapped.append(np.load(path, 'r')))
    (whole,) = mapped
    return from_share(np.asarray(whole[share_of(whole.shape, device)]), whole.shape, device)


def save(path: str | os.PathLike[str], array: Array) -> None:
    """Writes a .npy file, of which each process writes only its share."""
    if array.dtype.kind in 'bc':
        raise ArgumentError(f'group.save takes integers and floats, and not {array.dtype}')
    _native.save(os.fsencode(path), array._handle, None, warnings.warn)


def together(device: DeviceLike, what: str, work: Callable[[], object]) -> None:
    """Runs `work` in each process, and waits for them all. What fails in one is raised in all.

    `what` must be the same in each, and completes "process 1 ...", as in 'writes a log'.
    """
    _native.together(native_device(device), what, work)


def traffic(device: DeviceLike = 'auto') -> Traffic:
    """What this process's members have sent to other members since the device was opened."""
    return Traffic(*_native.traffic(native_device(device)))
