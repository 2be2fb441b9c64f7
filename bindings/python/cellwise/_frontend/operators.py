"""Gives symbolic values Python's operators, so that the front end's own formulas can use them."""

from __future__ import annotations

import operator
from collections.abc import Callable

import numpy as np

from . import arithmetic, complex_numbers
from .context import Value, emit, refuse
from .number_types import FLOAT, NUMPY_BOOL
from .scalars import (
    Scalar,
    Symbolic,
    cast,
    code_of,
    describe,
    is_number,
    joined_type,
    select,
    type_of,
)
from .special_methods import by_either_operand
from .tensors import Tensor, as_tensor, is_sequence, map_elements

_COMPARISONS = ('lt', 'le', 'gt', 'ge', 'eq', 'ne')
_BINARY = (
    'add',
    'sub',
    'mul',
    'truediv',
    'floordiv',
    'mod',
    'pow',
    'and_',
    'or_',
    'xor',
    'lshift',
    'rshift',
)
_UNARY = ('neg', 'pos', 'abs', 'invert')
_MOST_BITS_OF_CONSTANT = 2**16


def operate(name: str, *operands: Value) -> Value:
    """An operator of the module `operator`, or NumPy's `min` or `max`, on numbers and arrays."""
    if (own := by_either_operand(name, *operands)) is not NotImplemented:
        return own
    if any(isinstance(each, Tensor) for each in operands):
        arrays = [as_tensor(each) if is_sequence(each) else each for each in operands]
        return map_elements(lambda *numbers: operate(name, *numbers), *arrays)
    if not all(map(is_number, operands)):
        refuse(f'this operator does not take {" and ".join(map(describe, operands))}')
    if not any(isinstance(each, Symbolic) for each in operands):
        return _fold(name, *operands)
    if any(type_of(each).kind == 'c' for each in operands):
        return complex_numbers.operate(name, *operands)
    return (arithmetic.compare if name in _COMPARISONS else arithmetic.operate)(name, *operands)


def _fold(name: str, *numbers: Value) -> Value:
    if name in ('min', 'max'):
        with np.errstate(all='ignore'):
            return cast(
                (np.minimum if name == 'min' else np.maximum)(*numbers), joined_type(numbers)
            )
    if name in ('pow', 'lshift', 'mul') and all(isinstance(each, int) for each in numbers):
        a, b = numbers
        bits = {
            'pow': max(a.bit_length() - 1, 0) * b,
            'lshift': a.bit_length() + b,
            'mul': a.bit_length() + b.bit_length(),
        }
        if bits[name] > _MOST_BITS_OF_CONSTANT:
            refuse(f'this int is too large for a kernel: over {_MOST_BITS_OF_CONSTANT} bits')
    return compute_now(getattr(operator, name), *numbers)


def compute_now(function: Callable[..., Value], *arguments: Value, **keywords: Value) -> Value:
    """Has Python do what needs nothing of the call."""
    try:
        with np.errstate(all='ignore'):
            return function(*arguments, **keywords)
    except (
        ArithmeticError,
        AttributeError,
        ImportError,
        LookupError,
        TypeError,
        ValueError,
    ) as error:
        refuse(f'{type(error).__name__}: {error}')


def extreme(name: str, best: Value, other: Value) -> Value:
    """Python's `min` or `max` of two numbers, which keeps the first unless the second is better."""
    type = joined_type([best, other])
    if not isinstance(best, Symbolic) and not isinstance(other, Symbolic):
        return compute_now(min if name == 'min' else max, best, other)
    best, other = cast(best, type), cast(other, type)
    if type.kind == 'f':
        worst = FLOAT.make('inf' if name == 'min' else '-inf')
        other = select(is_nan(other), worst, other)
    return operate(name, best, other)


def is_nan(number: Value) -> Value:
    if isinstance(number, Scalar) and number.type.kind == 'f':
        return Scalar(NUMPY_BOOL, emit('is_nan', code_of(number)))
    return number != number  # noqa: PLR0124


def _method(name: str, is_reflected: bool = False) -> Callable[..., Value]:
    return lambda *operands: operate(name, *(operands[::-1] if is_reflected else operands))


for _name in _BINARY + _UNARY + _COMPARISONS:
    setattr(Symbolic, f'__{_name.rstrip("_")}__', _method(_name))
for _name in _BINARY:
    setattr(Symbolic, f'__r{_name.rstrip("_")}__', _method(_name, is_reflected=True))
