"""Arrays that stay on a device."""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
from numpy.lib.mixins import NDArrayOperatorsMixin

from . import _native
from ._device import Device, DeviceLike, native_device
from ._dlpack import capsule_of, given_away, gpu_of, place_of
from ._dtypes import DType, DTypeLike, dtype_named, name_of_dtype
from ._errors import ArgumentError, IndexOutOfRange, NoContents, spelled
from ._operands import is_bfloat16, readable
from ._settings import as_integers


class Array(NDArrayOperatorsMixin):
    """An array on a device. `cw.asarray` makes one, and `np.asarray` waits for its contents.

    It is a value: nothing that is done to one array shows in another, so `a += b` makes a new one.
    """

    __slots__ = ('__weakref__', '_handle', '_shows_another')
    _shows_another: bool

    def __init__(self, handle: _native.Handle) -> None:
        if not isinstance(handle, _native.Handle):
            raise ArgumentError('make an Array with cw.asarray(values)')
        self._handle = handle

    @property
    def shape(self) -> tuple[int, ...]:
        return self._handle.shape

    @property
    def dtype(self) -> DType:
        return dtype_named(self._handle.dtype)

    @property
    def device(self) -> Device:
        return Device(self._handle.device)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def wait(self) -> Array:
        """Waits until it is computed, and raises any KernelFault, without reading it."""
        self._handle.wait()
        return self

    # ---- Views

    @property
    def T(self) -> Array:
        return self.transpose()

    def transpose(self, *axes: int | Sequence[int]) -> Array:
        order = _spread(axes) if axes else range(self.ndim)[::-1]
        return _view(self._handle.transposed(order))

    def reshape(self, *shape: int | Sequence[int]) -> Array:
        extents = _spread(shape)
        known = math.prod(each for each in extents if each != -1)
        if extents.count(-1) == 1 and known > 0:
            extents = tuple(self.size // known if each == -1 else each for each in extents)
        return _view(self._handle.reshaped(extents))

    def ravel(self) -> Array:
        return self.reshape(self.size)

    def __getitem__(self, key: Any) -> Array:
        parts = list(key) if isinstance(key, tuple) else [key]
        given = sum(part is not None and part is not Ellipsis for part in parts)
        if given > self.ndim or sum(part is Ellipsis for part in parts) > 1:
            raise IndexOutOfRange(f'too many indices for an array of shape {self.shape}')
        handle, axis = self._handle, 0
        for part in parts:
            if part is Ellipsis:
                axis += self.ndim - given
            else:
                handle, axis = _indexed(handle, axis, part)
        return _view(handle.transposed(range(len(handle.shape))))

    def __setitem__(self, key: Any, value: Any) -> None:
        raise ArgumentError(
            'an Array cannot be assigned to; compute a region of it with kernel.into(array, region)'
        )

    def __len__(self) -> int:
        if not self.shape:
            raise ArgumentError('an array with no axes has no length')
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return (self[i] for i in range(len(self)))

    def __contains__(self, value: Any) -> bool:
        return bool((self == value).any())

    # ---- Arithmetic

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        from ._numpy_functions import apply_function

        return apply_function(function, arguments, keywords)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **keywords: Any) -> Any:
        from ._ufuncs import apply_ufunc

        return apply_ufunc(ufunc, method, operands, keywords)

    def astype(self, dtype: DTypeLike) -> Array:
        from ._ufuncs import converted

        return converted(self, name_of_dtype(dtype))

    def copy(self) -> Array:
        """The same contents in memory of their own, in row-major order."""
        return self.astype(self.dtype)

    @property
    def real(self) -> Array:
        from ._ufuncs import elementwise

        return elementwise(np.real, self)

    @property
    def imag(self) -> Array:
        from ._ufuncs import elementwise

        return elementwise(np.imag, self)

    def _reduced(self, name: str, axis: Any, keywords: dict[str, Any]) -> Array:
        from . import _algorithms

        # NumPy's functions of these names call the method, with `out`.
        given = {key: value for key, value in keywords.items() if value is not None}
        result: Array = getattr(_algorithms, name)(self, axis, **given)
        return result

    def sum(self, axis: int | Sequence[int] | None = None, **keywords: Any) -> Array:
        return self._reduced('sum', axis, keywords)

    def mean(self, axis: int | Sequence[int] | None = None, **keywords: Any) -> Array:
        return self._reduced('mean', axis, keywords)

    def min(self, axis: int | Sequence[int] | None = None, **keywords: Any) -> Array:
        return self._reduced('min', axis, keywords)

    def max(self, axis: int | Sequence[int] | None = None, **keywords: Any) -> Array:
        return self._reduced('max', axis, keywords)

    def argmin(self, axis: int | None = None, **keywords: Any) -> Array:
        return self._reduced('argmin', axis, keywords)

    def argmax(self, axis: int | None = None, **keywords: Any) -> Array:
        return self._reduced('argmax', axis, keywords)

    def any(self, axis: int | Sequence[int] | None = None, **keywords: Any) -> Array:
        return (
            self.astype(bool).max(axis, **keywords)
            if self.size
            else self._count(axis, keywords) > 0
        )

    def all(self, axis: int | Sequence[int] | None = None, **keywords: Any) -> Array:
        return (
            self.astype(bool).min(axis, **keywords)
            if self.size
            else self._count(axis, keywords) == 0
        )

    def _count(self, axis: Any, keywords: dict[str, Any]) -> Any:
        return self.astype(bool).sum(axis, **keywords)

    # ---- Leaving the device

    def to_device(self, device: DeviceLike) -> Array:
        return asarray(self, device=device)

    def __array__(
        self, dtype: npt.DTypeLike | None = None, copy: bool | None = None
    ) -> npt.NDArray[Any]:
        """Without a copy it is read-only, since other arrays may share the memory."""
        if copy is False and not self._handle.device.shares_host_memory:
            raise ArgumentError(f"an array on '{self.device}' cannot be read without a copy")
        handle = (
            self.astype(np.float32)._handle
            if self._handle.dtype == 'bfloat16' and dtype is not None
            else self._handle
        )
        try:
            return np.array(handle.to_numpy(False), dtype, copy=copy)
        except ArgumentError as error:
            if 'no contents' not in str(error):
                raise
            raise NoContents(str(error).replace('cw::', 'cw.')) from None

    def __dlpack_device__(self) -> tuple[int, int]:
        return place_of(self._handle)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return capsule_of(
            self._handle,
            is_spare=False,
            stream=stream,
            max_version=max_version,
            dl_device=dl_device,
            copy=copy,
        )

    def item(self) -> Any:
        return _readable_by_numpy(self).item()

    def tolist(self) -> Any:
        return _readable_by_numpy(self).tolist()

    def __bool__(self) -> bool:
        return bool(_readable_by_numpy(self))

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __index__(self) -> int:
        if self.shape or self.dtype.kind not in 'iu':
            raise ArgumentError('only an array of integers with no axes can be an index')
        return int(self)

    def __format__(self, specification: str) -> str:
        return format(self.item(), specification) if specification else str(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return asarray, (_readable_by_numpy(self), self.dtype, self.device)

    def __repr__(self) -> str:
        suffix = f"dtype={self.dtype}, device='{self.device}')"
        if _native.is_recording():
            return f'cw.Array(shape={self.shape}, {suffix}'
        contents = _readable_by_numpy(Array(_native.stop_gradient(self._handle)))
        values = np.array2string(contents, separator=', ', prefix='cw.Array(')
        return f'cw.Array({values}, {suffix}'

    def _repr_png_(self) -> bytes | None:
        """A notebook shows an image as one."""
        from ._files import picture_of

        return picture_of(self)


def _view(handle: _native.Handle) -> Array:
    view = Array(handle)
    view._shows_another = True
    return view


def _readable_by_numpy(array: Array) -> npt.NDArray[Any]:
    return np.asarray(array, np.float32 if array._handle.dtype == 'bfloat16' else None)


def _spread(given: tuple[Any, ...]) -> tuple[int, ...]:
    return as_integers(given[0] if len(given) == 1 else given)


def _indexed(handle: _native.Handle, axis: int, part: Any) -> tuple[_native.Handle, int]:
    """Applies one part of a subscript, and gives the axis for the next."""
    shape = handle.shape
    if part is None:
        # Only broadcasting adds an axis to any view without a copy, and it adds the outermost.
        order = [*range(1, axis + 1), 0, *range(axis + 1, len(shape) + 1)]
        return handle.broadcast_to((1, *shape)).transposed(order), axis + 1
    if isinstance(part, slice):
        span = range(shape[axis])[part] or range(0)
        return handle.sliced(axis, span.start, span.stop, span.step), axis + 1
    try:
        index = operator.index(None if isinstance(part, bool) else part)  # type: ignore[arg-type]
    except TypeError:
        raise IndexOutOfRange(
            'an Array takes integers, slices, None and ... as indices; to gather, write a kernel'
        ) from None
    if not -shape[axis] <= index < shape[axis]:
        raise IndexOutOfRange(
            f'the index {spelled(index)} is out of range of an axis of length {shape[axis]}'
        )
    return handle.indexed(axis, index % shape[axis]), axis


def asarray(
    values: Any,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    *,
    copy: bool | None = None,
) -> Array:
    """The values on a device, which by default is their own or else the best.

    As with NumPy, the array shares the memory of one that lies there, unless `copy` is True.
    """
    if not isinstance(values, Array) and (gpu := gpu_of(values)) is not None:
        values = Array(_native.borrow(readable(values), _native.Device.for_gpu(gpu)))
    if isinstance(values, Array) and (device is None or Device(device) == values.device):
        array = values
    else:
        target = native_device('auto' if device is None else device)
        wanted = (
            None if dtype is None or name_of_dtype(dtype) == 'bfloat16' else name_of_dtype(dtype)
        )
        host = values._handle.to_dlpack(False) if isinstance(values, Array) else values
        # NumPy converts here, since a device may lack the type that the values have.
        if wanted is not None and not is_bfloat16(values):
            host = _converted_on_host(values, wanted)
        host = readable(host)
        if copy is False and (host is not values or not target.shares_host_memory):
            raise ArgumentError('these values cannot become an Array on that device without a copy')
        array = Array(_native.borrow(host, target))
        copy = copy and target.shares_host_memory
    if dtype is not None and name_of_dtype(dtype) != array._handle.dtype:
        return array.astype(dtype)
    return array.copy() if copy else array


def _converted_on_host(values: Any, dtype: str) -> Any:
    if not isinstance(values, Array | list | tuple | int | float | complex):
        is_objects = isinstance(values, np.ndarray) and values.dtype.kind not in 'biufc'
        values = values if is_objects else readable(values)
    try:
        return np.asarray(values, dtype)
    except (OverflowError, TypeError, ValueError) as error:
        raise ArgumentError(f'these values cannot become an array of {dtype}: {error}') from None


def from_dlpack(
    array: Any, /, *, device: DeviceLike | None = None, copy: bool | None = None
) -> Array:
    """Another library's array, by default where it lies and sharing its memory."""
    is_on_host = not isinstance(array, Array) and gpu_of(array) is None
    return asarray(array, device=device or ('cpu' if is_on_host else None), copy=copy)


def zeros(
    shape: int | Sequence[int], dtype: DTypeLike = np.float32, device: DeviceLike = 'auto'
) -> Array:
    return Array(_native.zeros(native_device(device), as_integers(shape), name_of_dtype(dtype)))


def broadcast_to(array: Array, shape: int | Sequence[int]) -> Array:
    """A view that repeats axes of extent 1, and adds outer ones."""
    return _view(asarray(array)._handle.broadcast_to(as_integers(shape)))


def where_it_lies(values: Any, near: Any = None) -> Array:
    """What is on a device stays there. Other values go to that of `near`, or else to the host's."""
    if isinstance(values, Array) or gpu_of(values) is not None:
        return asarray(values)
    if not isinstance(near, Array) and (gpu := gpu_of(near)) is not None:
        return asarray(values, device=Device(_native.Device.for_gpu(gpu)))
    return asarray(
        values, device=near.device if isinstance(near, Array) else Device(_native.Device.for_host())
    )


def like(result: _native.Handle, model: Any) -> Any:
    """A result that nobody else holds, as an array of the model's kind."""
    if isinstance(model, Array) or _native.is_recording() or _native.is_tracked(result):
        return Array(result)
    for kind in type(model).__mro__:
        library = sys.modules.get(kind.__module__.partition('.')[0])
        if hasattr(model, '__array_namespace__'):
            library = model.__array_namespace__()
        if library is not np and hasattr(library, 'from_dlpack'):
            exported = given_away(result, gpu_of(model) is not None)
            return library.from_dlpack(exported)  # type: ignore[union-attr]
    return result.to_numpy(True)


def _in_place(name: str) -> Any:
    def method(self: Array, other: Any) -> Array:
        result: Array = getattr(operator, name)(self, other)
        if result.dtype == self.dtype:
            return result
        given, own = (
            'float32' if each.dtype.kind == 'f' else each.dtype.name for each in (result, self)
        )
        if not np.can_cast(given, own, 'same_kind'):
            raise ArgumentError(
                f'the result is {result.dtype}, which this array of {self.dtype} cannot hold; '
                'write a = a + b in place of a += b, or convert with astype'
            )
        return result.astype(self.dtype)

    return method


for _name in 'add sub mul truediv floordiv mod pow matmul and_ or_ xor lshift rshift'.split():
    setattr(Array, f'__i{_name.rstrip("_")}__', _in_place(_name))
