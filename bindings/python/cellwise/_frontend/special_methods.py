"""The operators that a named tuple's class defines, which are inlined like any helper."""

from __future__ import annotations

from types import FunctionType

from .context import Value, current
from .tensors import Tensor

_MIRRORED = {'lt': 'gt', 'le': 'ge', 'gt': 'lt', 'ge': 'le', 'eq': 'eq', 'ne': 'ne'}


def special_method(owner: Value, name: str) -> FunctionType | None:
    """The `__name__` of a tuple's class, if that is written in Python."""
    if not isinstance(owner, tuple):
        return None
    method = getattr(type(owner), f'__{name.rstrip("_")}__', None)
    return method if isinstance(method, FunctionType) else None


def by_special_method(name: str, owner: Value, *others: Value) -> Value:
    """NotImplemented where the owner has none."""
    method = special_method(owner, name)
    return NotImplemented if method is None else current().call(method, [owner, *others], {})


def by_either_operand(name: str, *operands: Value) -> Value:
    """By the first operand's method, or else by the reflected one of the second."""
    result = by_special_method(name, *operands)
    # An array takes any tuple for another array.
    if result is not NotImplemented or len(operands) != 2 or isinstance(operands[0], Tensor):
        return result
    return by_special_method(_MIRRORED.get(name, 'r' + name), *operands[::-1])
