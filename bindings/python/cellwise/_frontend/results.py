"""Turns what a kernel returns into its outputs."""

from __future__ import annotations

from dataclasses import dataclass, field

from .. import _native
from .context import Value, current, refuse
from .iteration import unrolled
from .lists import List
from .number_types import FLOAT32, INT32, NumberType
from .parameters import stored
from .scalars import describe, is_number, joined_type, type_of
from .slots import Conflict
from .tensors import Tensor, strong

_LONGEST_VECTOR = 4


@dataclass
class Outputs:
    dtype: NumberType | None
    is_planar: bool
    # Each is its type, its components, its count of elements and whether it is planar.
    declared: list[tuple[str, int, int, bool]] = field(default_factory=list)
    codes: list[int] = field(default_factory=list)

    def add_all(self, result: Value) -> None:
        """A tuple is several outputs, and a list or an array is one with a further axis."""
        if isinstance(result, tuple) and not result:
            refuse(
                'a kernel returns numbers, and this one returns an empty tuple',
                'Return a number, a list of numbers, or a tuple of those.',
            )
        for each in result if isinstance(result, tuple) else [result]:
            if isinstance(each, Conflict):
                each.refuse("the kernel's result")
            if isinstance(each, Tensor) and len(each.shape) > 1:
                refuse(
                    'a cell returns an array with one axis at most',
                    'Give the grid the other axes, or fill an own slice.',
                )
            self._add(each)

    def _add(self, value: Value) -> None:
        has_axis = isinstance(value, Tensor | List)
        numbers = unrolled(value, 'the array that a cell returns') if has_axis else (value,)
        if not 0 < len(numbers) <= _native.MOST_ELEMENTS_OF_CELL:
            refuse(
                f'a cell returns 1 to {_native.MOST_ELEMENTS_OF_CELL} elements, '
                f'and not {len(numbers)}',
                'Fill an own slice with a longer row.',
            )
        for each in numbers:
            if not is_number(each):
                refuse(
                    f'a kernel returns numbers, and this one returns {describe(each)}',
                    'Return a number, a list of numbers, or a tuple of those.',
                )
        type = self.dtype or _array_type(joined_type(numbers))
        for each in numbers:
            # Storing rounds a float32 to 16 bits, with one instruction where there is one.
            is_rounded_later = type.name in ('float16', 'bfloat16') and type_of(each) == FLOAT32
            self.codes += stored(each, FLOAT32 if is_rounded_later else type)
        count = len(numbers) if has_axis else 0
        # A short last axis is a vector, which even a fragment shader can give.
        if 2 <= count <= _LONGEST_VECTOR and type.kind != 'c' and not self.is_planar:
            self.declared.append((type.name, count, 0, False))
        else:
            self.declared.append(
                (type.name, 2 if type.kind == 'c' else 1, count, has_axis and self.is_planar)
            )


def _array_type(type: NumberType) -> NumberType:
    return INT32 if type.is_exact and current().is_single else strong(type)
