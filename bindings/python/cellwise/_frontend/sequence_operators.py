"""Python's operators on any values. It passes those on numbers and arrays to `operators`."""

from __future__ import annotations

import ast

from .context import Value, refuse
from .iteration import unrolled
from .library import has_any, matmul, truth
from .lists import List, require_few
from .number_types import BOOL
from .operators import operate
from .scalars import Symbolic, describe, is_number, known_int, negate, type_of
from .special_methods import by_either_operand, by_special_method
from .tensors import Tensor

OPERATORS: dict[type, str] = {
    ast.Add: 'add', ast.Sub: 'sub', ast.Mult: 'mul', ast.Div: 'truediv', ast.FloorDiv: 'floordiv',
    ast.Mod: 'mod', ast.Pow: 'pow', ast.BitAnd: 'and_', ast.BitOr: 'or_', ast.BitXor: 'xor',
    ast.LShift: 'lshift', ast.RShift: 'rshift', ast.MatMult: 'matmul',
    ast.USub: 'neg', ast.UAdd: 'pos', ast.Invert: 'invert',
    ast.Lt: 'lt', ast.LtE: 'le', ast.Gt: 'gt', ast.GtE: 'ge', ast.Eq: 'eq', ast.NotEq: 'ne',
}  # fmt: skip


def binary(name: str, a: Value, b: Value) -> Value:
    if (own := by_either_operand(name, a, b)) is not NotImplemented:
        return own
    if name == 'matmul':
        return matmul(a, b)
    if isinstance(a, Tensor) or isinstance(b, Tensor):
        return operate(name, a, b)
    if name == 'add' and (
        isinstance(a, tuple) and isinstance(b, tuple) or isinstance(a, List) and isinstance(b, List)
    ):
        require_few(len(a) + len(b))
        return _like(a, unrolled(a, 'a list') + unrolled(b, 'a list'))
    for items, count in ((a, b), (b, a)):
        if name == 'mul' and isinstance(items, tuple | List):
            times = known_int(count, 'the length of a list')
            require_few(times * len(items))
            return _like(items, unrolled(items, 'a list') * times)
    return operate(name, a, b)


def _like(model: Value, items: tuple[Value, ...]) -> Value:
    return List(items, is_literal=True) if isinstance(model, List) else items


def related(relation: ast.cmpop, a: Value, b: Value) -> Value:
    if isinstance(relation, ast.Is | ast.IsNot):
        is_same = _are_identical(a, b)
        return is_same if isinstance(relation, ast.Is) else negate(is_same)
    if isinstance(relation, ast.In | ast.NotIn):
        found = _contains(b, a)
        return found if isinstance(relation, ast.In) else negate(found)
    return _compared(OPERATORS[type(relation)], a, b)


def _compared(name: str, a: Value, b: Value) -> Value:
    if (own := by_either_operand(name, a, b)) is not NotImplemented:
        return own
    if isinstance(a, Tensor) or isinstance(b, Tensor) or (is_number(a) and is_number(b)):
        return operate(name, a, b)
    if name in ('eq', 'ne'):
        return _are_equal(a, b) if name == 'eq' else negate(_are_equal(a, b))
    refuse(f'a kernel cannot order {describe(a)} and {describe(b)}')


def _contains(items: Value, wanted: Value) -> Value:
    if (own := by_special_method('contains', items, wanted)) is not NotImplemented:
        return truth(own)
    if isinstance(items, Tensor):
        return truth(has_any(operate('eq', items, wanted)))
    found = False
    for each in unrolled(items, "what 'in' searches"):
        found = found | _are_same_item(each, wanted)
    return found


def _are_same_item(a: Value, b: Value) -> Value:
    return truth(_compared('eq', a, b))


def _are_identical(a: Value, b: Value) -> Value:
    if a is None or b is None or not (isinstance(a, Symbolic) or isinstance(b, Symbolic)):
        return a is b
    # NumPy's booleans are never `True` itself, and one may stand for Python's where paths meet.
    if all(is_number(each) and type_of(each) == BOOL for each in (a, b)):
        return operate('eq', a, b)
    refuse("'is' cannot compare what depends on the call", "Write '=='.")


def _are_equal(a: Value, b: Value) -> Value:
    if (isinstance(a, tuple) and isinstance(b, tuple)) or (
        isinstance(a, List) and isinstance(b, List)
    ):
        holds = len(a) == len(b)
        for pair in zip(unrolled(a, 'a list'), unrolled(b, 'a list'), strict=False):
            holds = holds & _are_same_item(*pair)
        return truth(holds)
    return not isinstance(a, Symbolic) and not isinstance(b, Symbolic) and bool(a == b)
