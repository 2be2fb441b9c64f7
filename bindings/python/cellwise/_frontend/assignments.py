"""Assigns to names, tuples, items and accumulators."""

from __future__ import annotations

import ast
from abc import ABC
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from .context import Value, refuse
from .expressions import Evaluator
from .iteration import unrolled
from .library import refuse_growth
from .lists import List
from .operators import operate
from .parameters import Parameter
from .scalars import Scalar, describe, type_of
from .sequence_operators import OPERATORS, binary
from .special_methods import by_special_method
from .stores import store
from .tensors import Indices, Tensor
from .views import View, as_index, load, subscript

_JOINS = {min: 'min', max: 'max', np.minimum: 'min', np.maximum: 'max'}


class Assigner(Evaluator, ABC):
    def assign(self, target: ast.expr, value: Value) -> None:
        with self.at(target):
            match target:
                case ast.Name(name):
                    is_at_home = isinstance(value, Scalar) and value.home is not None
                    self.frame.variables[name] = replace(value, home=None) if is_at_home else value
                case ast.Tuple(parts) | ast.List(parts):
                    self._unpack(parts, unrolled(value, 'what is unpacked'))
                case ast.Subscript(owner, key):
                    self._set_item(self.evaluate(owner), key, value)
                case _:
                    refuse(
                        'a kernel cannot change an object',
                        'Assign to a variable, and return what the caller needs.',
                    )

    def _unpack(self, targets: Sequence[ast.expr], values: tuple[Value, ...]) -> None:
        items = list(values)
        for position, target in enumerate(targets):
            if isinstance(target, ast.Starred) and (spare := len(items) - len(targets) + 1) >= 0:
                items[position : position + spare] = [List(items[position : position + spare])]
        if len(items) != len(targets):
            refuse(f'there are {len(values)} values to unpack, and {len(targets)} names for them')
        for target, item in zip(targets, items, strict=True):
            self.assign(target.value if isinstance(target, ast.Starred) else target, item)

    def _set_item(self, owner: Value, key: ast.expr, value: Value) -> None:
        if isinstance(owner, Tensor):
            store(subscript(owner, self.key(key)), value)
        elif isinstance(owner, List):
            owner.set_item(as_index(self.evaluate(key)), value)
        else:
            refuse(
                f'a kernel cannot write to {describe(owner)}',
                'Write to a local array, such as np.zeros(9).',
            )

    def assign_all(self, targets: Sequence[ast.expr], source: ast.expr) -> None:
        if len(targets) > 1 or not self._contributes(targets[0], source):
            value = self.evaluate(source)
            for target in targets:
                self.assign(target, value)
                self.note_origin(target, source)

    def _contributes(self, target: ast.expr, source: ast.expr) -> bool:
        """Takes `a[i] = min(a[i], x)` and `a[i] = a[i] + x` for an accumulator."""
        callee: ast.expr | None
        match target, source:
            case ast.Subscript(), ast.Call(ast.Name() | ast.Attribute() as callee, [a, b], []):
                pass
            case ast.Subscript(), ast.BinOp(a, ast.Add(), b):
                callee = None
            case _:
                return False
        others = [each for each in (a, b) if ast.unparse(each) != ast.unparse(target)]
        root: ast.expr = target
        while isinstance(root, ast.Subscript):
            root = root.value
        if (
            len(others) != 1
            or not isinstance(root, ast.Name)
            or _accumulator_of(self.evaluate(root)) is None
        ):
            return False
        assert isinstance(target, ast.Subscript)
        join = _JOINS.get(self.evaluate(callee), '') if callee else 'sum'
        _contribute(
            subscript(self.evaluate(target.value), self.key(target.slice)),
            join,
            self.evaluate(others[0]),
        )
        return True

    def update(self, node: ast.AugAssign) -> None:
        name, target = OPERATORS[type(node.op)], node.target
        owner = self.evaluate(target.value if isinstance(target, ast.Subscript) else target)
        if isinstance(owner, Tensor):
            place = subscript(
                owner, self.key(target.slice) if isinstance(target, ast.Subscript) else ...
            )
            _update_array(place, name, lambda: self.evaluate(node.value))
        elif not isinstance(target, ast.Subscript):
            if isinstance(owner, List):
                refuse_growth()
            self.assign(target, _updated(name, owner, self.evaluate(node.value)))
            if self.frame.varies(node.value):
                self.note_origin(target, node.value)
        elif isinstance(owner, List):
            index = as_index(self.evaluate(target.slice))
            owner.set_item(index, _updated(name, owner.item(index), self.evaluate(node.value)))
        else:
            self._set_item(owner, target.slice, None)


def _updated(name: str, old: Value, other: Value) -> Value:
    own = by_special_method('i' + name, old, other)
    return binary(name, old, other) if own is NotImplemented else own


def _update_array(place: View, name: str, evaluate: Callable[[], Value]) -> None:
    if _accumulator_of(place) is not None:
        _contribute(place, 'sum' if name in ('add', 'sub') else '', evaluate(), name == 'sub')
    elif not place.shape or name == 'matmul':
        store(place, binary(name, load(place), evaluate()))
    else:

        def combine(indices: Indices, other: Value) -> None:
            result = operate(name, place.read(indices), other)
            if type_of(result).kind in 'fc' and place.type.kind not in 'fc':
                refuse(
                    f'the result is {type_of(result)}, '
                    f'which this array of {place.type} cannot hold',
                    'Make it an array of floats.',
                )
            place.write(indices, result)

        store(place, evaluate(), combine)


def _accumulator_of(array: Value) -> Parameter | None:
    base = array.base if isinstance(array, View) else array
    return base if isinstance(base, Parameter) and base.role not in ('input', 'slice') else None


def _contribute(place: View, join: str, value: Value, is_negated: bool = False) -> None:
    accumulator = _accumulator_of(place)
    assert accumulator is not None
    if join != accumulator.role:
        accumulator.refuse_misuse()
    store(
        place,
        value,
        lambda indices, each: accumulator.contribute(place.locate(indices), each, is_negated),
    )
