"""Takes a call's arguments apart into the arrays and numbers, and what is compiled in."""

from __future__ import annotations

import enum
import sys
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from . import _native
from ._dlpack import CUDA, HOST, PINNED, gpu_of
from ._dtypes import name_of_dtype
from ._errors import ArgumentError, spelled
from ._trees import tuple_of


def readable(array: Any) -> Any:
    """The array itself, or a copy of it where it cannot be read as it lies."""
    if isinstance(array, np.ma.MaskedArray):
        raise ArgumentError(
            "Cellwise would not see this array's mask; pass its .filled(value), "
            'and its .mask if that is needed'
        )
    if array is not None and _native.is_readable(array):
        return array
    if hasattr(array, '__dlpack__') and not isinstance(array, np.ndarray):
        if getattr(array, 'requires_grad', False):
            if not sys.modules['torch'].is_grad_enabled():
                return readable(array.detach())
            raise ArgumentError(
                'this tensor requires a gradient, which cannot follow it here; pass it as an '
                'argument of a kernel, an algorithm or a pipeline, or pass tensor.detach()'
            )
        if array.__dlpack_device__()[0] not in (HOST, PINNED, CUDA):
            raise ArgumentError(
                "this array lies on another library's device; move it to the CPU or to CUDA first"
            )
        if hasattr(array, 'resolve_neg'):
            array = array.resolve_conj().resolve_neg()
            if _native.is_readable(array):
                return array
    try:
        converted = np.asarray(array)
    except (RuntimeError, TypeError, ValueError) as error:
        raise ArgumentError(f'this {type(array).__name__} is no array: {error}') from error
    if converted.dtype.kind == 'O' and converted.ndim == 0:
        raise ArgumentError(
            f'{"None" if array is None else "this " + type(array).__name__} is no array and no '
            'number; pass arrays and numbers one by one, or in a tuple or a named tuple'
        )
    return converted.astype(name_of_dtype(converted.dtype), order='C')


def is_bfloat16(array: Any) -> bool:
    return 'bfloat16' in str(getattr(array, 'dtype', ''))


def as_numpy(array: Any) -> np.ndarray[Any, Any]:
    """The contents of any library's array, in float32 where they are bfloat16."""
    if not hasattr(array, '_handle'):
        array = readable(array)
    if not is_bfloat16(array) and gpu_of(array) is None:
        return np.asarray(array)
    from ._array import where_it_lies

    return np.asarray(where_it_lies(array), np.float32 if is_bfloat16(array) else None)


def flatten(value: Any, operands: list[Any]) -> Hashable:
    """Appends the value's arrays and numbers, and gives the rest of it."""
    if isinstance(value, tuple):
        return (
            type(value) if hasattr(value, '_make') else tuple,
            *(flatten(each, operands) for each in value),
        )
    if isinstance(value, Mapping | set):
        raise ArgumentError(
            f'a kernel cannot take a {type(value).__name__}; pass its values one by one, '
            'or in a tuple'
        )
    if isinstance(value, int) and not isinstance(value, bool | enum.Enum):
        if not -(2**63) <= value < 2**63:
            raise ArgumentError(
                f'the int {spelled(value)} does not fit 64 bits; pass np.uint64(...), or a float'
            )
        operands.append(int(value))
    elif isinstance(value, bool) or type(value) in (float, complex) or hasattr(value, '_handle'):
        operands.append(value)
    elif value is None or isinstance(value, str | enum.Enum | np.dtype) or callable(value):
        return _Constant(value)
    else:
        operands.append(readable(value))
    return None


class _Constant:
    """Part of a structure that the code is compiled for."""

    __slots__ = ('value',)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        return hash(self.value)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, _Constant)
            and type(self.value) is type(other.value)
            and self.value == other.value
        )


def rebuild(structure: Any, operands: Iterator[Any]) -> Any:
    """The reverse of `flatten`."""
    if structure is None:
        return next(operands)
    if isinstance(structure, _Constant):
        return structure.value
    container, *items = structure
    return tuple_of(container, [rebuild(each, operands) for each in items])


def _constants_in(structure: Any) -> Iterator[Any]:
    if isinstance(structure, _Constant):
        yield structure.value
    elif structure is not None:
        for each in structure[1:]:
            yield from _constants_in(each)


class Flattened:
    def __init__(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> None:
        operands: list[Any] = []
        self.names = tuple(keywords)
        self.structure = flatten((*arguments, *keywords.values()), operands)
        self.operands = tuple(operands)

    @property
    def key(self) -> Hashable:
        """None for the usual call, which has only positional arrays and numbers."""
        is_plain = not self.names and self.structure == (tuple, *[None] * len(self.operands))
        return None if is_plain else (self.names, self.structure)

    @property
    def constants(self) -> list[Any]:
        """What is compiled in."""
        return list(_constants_in(self.structure))

    def rebuild(self, operands: Sequence[Any]) -> tuple[list[Any], dict[str, Any]]:
        values = list(rebuild(self.structure, iter(operands)))
        count = len(values) - len(self.names)
        return values[:count], dict(zip(self.names, values[count:], strict=True))
