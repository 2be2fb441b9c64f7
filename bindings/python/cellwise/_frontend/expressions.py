"""Evaluates expressions."""

from __future__ import annotations

import ast
import contextlib
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterator, Sequence

import numpy as np

from . import flow
from .context import Place, Value, current, refuse
from .flow import Join, Live
from .frames import Frame, Function, Globals, Keywords, refuse_collection
from .iteration import OneShot, Stream, Visit, for_each, unrolled
from .library import attribute_of, truth
from .lists import List, item_of, require_few
from .liveness import bound
from .operators import compute_now, operate
from .scalars import Symbolic, describe, is_number, known_int, negate
from .sequence_operators import OPERATORS, binary, related
from .slots import Conflict
from .source import FunctionNode
from .special_methods import by_special_method
from .tensors import Tensor
from .views import FromEnd, UnitSlice, as_index, gathered, is_index_array, load, subscript

# The arguments that follow from the cell or from a loop, by name or by position from the end.
Varying = Container[int | str]


class Evaluator(ABC):
    def __init__(self, frame: Frame) -> None:
        self.frame = frame

    @property
    def outside(self) -> Globals:
        return self.frame.function.outside

    @abstractmethod
    def call(
        self,
        callee: Value,
        arguments: list[Value],
        keywords: dict[str, Value],
        varying: Varying = (),
    ) -> Value: ...

    @abstractmethod
    def assign(self, target: ast.expr, value: Value) -> None: ...

    @contextlib.contextmanager
    def at(self, node: ast.expr | ast.stmt) -> Iterator[None]:
        context = current()
        outer = context.place
        context.place = Place(self.frame.function.source, node, self.frame.caller)
        context.step()
        try:
            yield
        finally:
            context.place = outer

    @contextlib.contextmanager
    def within(self, frame: Frame) -> Iterator[None]:
        outer, self.frame = self.frame, frame
        try:
            yield
        finally:
            self.frame = outer

    def evaluate(self, node: ast.expr) -> Value:
        with self.at(node):
            value = self._evaluate(node)
            return value.refuse('this') if isinstance(value, Conflict) else value

    def condition(self, node: ast.expr) -> Value:
        """The expression's truth. The operands of `and` and `or` may then be of any types."""
        with self.at(node):
            if isinstance(node, ast.BoolOp):
                return self._short_circuit(node.op, node.values, self.condition)
            return truth(self.evaluate(node))

    def _evaluate(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self.frame.look_up(name)
            case ast.BinOp(left, op, right):
                return binary(OPERATORS[type(op)], self.evaluate(left), self.evaluate(right))
            case ast.Subscript(owner, key):
                return self.item(self.evaluate(owner), key)
            case ast.Attribute(owner, name):
                return attribute_of(self.evaluate(owner), name, self.outside)
            case ast.Call():
                return self._call(node)
            case ast.UnaryOp(ast.Not(), operand):
                return negate(self.condition(operand))
            case ast.UnaryOp(op, operand):
                return operate(OPERATORS[type(op)], self.evaluate(operand))
            case ast.BoolOp(op, operands):
                return self._short_circuit(op, operands, self.evaluate)
            case ast.Compare(first, relations, others):
                return self._chain(self.evaluate(first), list(zip(relations, others, strict=True)))
            case ast.IfExp(test, body, otherwise):
                return flow.branch(
                    self.condition(test),
                    lambda: self.evaluate(body),
                    lambda: self.evaluate(otherwise),
                )
            case ast.Tuple(items):
                return tuple(self._spread(items))
            case ast.List(items):
                return List(self._spread(items), is_literal=True)
            case ast.Slice(lower, upper, step):
                return slice(*(each and self.evaluate(each) for each in (lower, upper, step)))
            case ast.Lambda():
                return self.define(node)
            case ast.GeneratorExp(item, clauses):
                return OneShot(_Comprehension(self, item, clauses).stream())
            case ast.ListComp(item, clauses):
                return List(_Comprehension(self, item, clauses).items(), is_literal=True)
            case ast.NamedExpr(target, source) if self.frame.variables is current().variables:
                self.assign(target, result := self.evaluate(source))
                self.note_origin(target, source)
                return result
            case ast.Dict() | ast.DictComp() | ast.Set() | ast.SetComp():
                return refuse_collection(type(node).__name__)
        refuse(
            'a kernel cannot hold this kind of expression',
            'It computes with numbers, tuples and arrays.',
        )

    def _spread(self, nodes: Sequence[ast.expr]) -> list[Value]:
        values: list[Value] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                values += unrolled(self.evaluate(node.value), 'what * unpacks')
                require_few(len(values))
            else:
                values.append(self.evaluate(node))
        return values

    def _call(self, node: ast.Call) -> Value:
        callee = self.evaluate(node.func)
        if callee is print:
            refuse(
                'a kernel cannot print',
                'To debug, call its .function for one cell, as in blur.function(cw.Cell((3, 4), '
                'a.shape), a).',
            )
        arguments: list[Value] = []
        varies: list[bool] = []
        for each in node.args:
            arguments += self._spread([each])
            varies += [self.frame.varies(each)] * (len(arguments) - len(varies))
        varying: set[int | str] = {i - len(varies) for i, each in enumerate(varies) if each}
        keywords: dict[str, Value] = {}
        for keyword in node.keywords:
            value = self.evaluate(keyword.value)
            if keyword.arg is None and not isinstance(value, Keywords):
                refuse_collection('dict')
            named = {keyword.arg: value} if keyword.arg else value.by_name
            if twice := named.keys() & keywords.keys():
                refuse(f"this call is given '{min(twice)}' twice")
            keywords |= named
            varying.update(named if self.frame.varies(keyword.value) else ())
        return self.call(callee, arguments, keywords, varying)

    def note_origin(self, target: ast.expr, source: ast.expr) -> None:
        """Keeps `Frame.varying` up to date with an assignment."""
        match target, source:
            case ast.Tuple(targets), ast.Tuple(sources) if len(targets) == len(sources):
                pairs = list(zip(targets, sources, strict=True))
            case _:
                pairs = [(target, source)]
        for names, varies in [(set(bound([a])), self.frame.varies(b)) for a, b in pairs]:
            self.frame.varying = (
                self.frame.varying | names if varies else self.frame.varying - names
            )

    def define(self, node: FunctionNode) -> Function:
        spec = node.args
        positional = (spec.posonlyargs + spec.args)[::-1]
        pairs = [
            *zip(positional, spec.defaults[::-1], strict=False),
            *zip(spec.kwonlyargs, spec.kw_defaults, strict=True),
        ]
        defaults = {name.arg: self.evaluate(default) for name, default in pairs if default}
        around = self.frame.function
        return Function(around.source, node, around.owner, around.outside, defaults, self.frame)

    def _short_circuit(
        self, op: ast.boolop, operands: Sequence[ast.expr], take: Callable[[ast.expr], Value]
    ) -> Value:
        first = take(operands[0])
        if len(operands) == 1:
            return first
        arms = [lambda: self._short_circuit(op, operands[1:], take), lambda: first]
        then, otherwise = arms if isinstance(op, ast.And) else arms[::-1]
        return flow.branch(truth(first), then, otherwise)

    def _chain(self, left: Value, links: Sequence[tuple[ast.cmpop, ast.expr]]) -> Value:
        relation, node = links[0]
        right = self.evaluate(node)
        holds = related(relation, left, right)
        if len(links) == 1:
            return holds
        return flow.branch(truth(holds), lambda: self._chain(right, links[1:]), lambda: holds)

    def key(self, node: ast.expr) -> Value:
        """The indices of an array, in which a negative constant is told from other numbers."""
        match node:
            case ast.Tuple(parts) if not any(isinstance(each, ast.Starred) for each in parts):
                return tuple(self.key(each) for each in parts)
            case ast.Slice(ast.expr() as lower, ast.BinOp(start, ast.Add(), ast.Constant(1)), None):
                if ast.dump(lower) == ast.dump(start):
                    return UnitSlice(self.evaluate(node))
        value = self.evaluate(node)
        return value if self.frame.varies(node) else _from_end(value)

    def item(self, owner: Value, node: ast.expr) -> Value:
        if isinstance(owner, Tensor):
            key = self.key(node)
            parts = key if isinstance(key, tuple) else (key,)
            if any(map(is_index_array, parts)):
                return gathered(owner, parts)
            return load(subscript(owner, key))
        key = self.evaluate(node)
        if (own := by_special_method('getitem', owner, key)) is not NotImplemented:
            return own
        if isinstance(owner, tuple | List) and isinstance(key, slice):
            bounds = (key.start, key.stop, key.step)
            part = slice(
                *(each if each is None else known_int(each, "a slice's bound") for each in bounds)
            )
            return (
                List(owner.as_tuple()[part], is_literal=True)
                if isinstance(owner, List)
                else owner[part]
            )
        if isinstance(owner, tuple | List):
            index = as_index(key + 0 if is_number(key) else key)
            return owner.item(index) if isinstance(owner, List) else item_of(owner, index)
        if isinstance(owner, str | range) and isinstance(key, int):
            return compute_now(operator.getitem, owner, key)
        refuse(f'{describe(owner)} cannot be indexed')


def _from_end(index: Value) -> Value:
    if isinstance(index, tuple):
        return tuple(each if isinstance(each, tuple) else _from_end(each) for each in index)
    return FromEnd(int(index)) if isinstance(index, int | np.integer) and index < 0 else index


class _Comprehension:
    def __init__(
        self, evaluator: Evaluator, item: ast.expr, clauses: Sequence[ast.comprehension]
    ) -> None:
        self._evaluator, self._item, self._clauses = evaluator, item, clauses
        self._outermost = evaluator.evaluate(clauses[0].iter)
        around = evaluator.frame
        names = {
            each.id
            for clause in clauses
            for each in ast.walk(clause.target)
            if isinstance(each, ast.Name)
        }
        self._frame = Frame(
            around.function, frozenset(names), {}, around, around.caller, varying=names
        )

    def _items_of(self, depth: int) -> Value:
        return (
            self._inside(self._evaluator.evaluate, self._clauses[depth].iter)
            if depth
            else self._outermost
        )

    def _inside(self, action: Callable[..., Value], *arguments: Value) -> Value:
        with self._evaluator.within(self._frame):
            return action(*arguments)

    def _passes(self, depth: int, item: Value) -> Value:
        clause = self._clauses[depth]
        self._inside(self._evaluator.assign, clause.target, item)
        if not clause.ifs:
            return True
        test = ast.copy_location(ast.BoolOp(ast.And(), clause.ifs), clause.ifs[0])
        return self._inside(self._evaluator.condition, test)

    def items(self, depth: int = 0) -> tuple[Value, ...]:
        if depth == len(self._clauses):
            return (self._inside(self._evaluator.evaluate, self._item),)
        found: list[Value] = []
        for each in unrolled(self._items_of(depth), 'a list'):
            with current().inside(current().site('item')):
                passes = self._passes(depth, each)
                if isinstance(passes, Symbolic):
                    refuse(
                        'the length of this list would depend on the cell',
                        'Give the generator to sum(), min() or max(), or loop over it.',
                    )
                found += self.items(depth + 1) if passes else ()
        return tuple(found)

    def stream(self) -> Stream:
        def run(visit: Visit, carried: Live, live: Live, depth: int = 0) -> None:
            if depth == len(self._clauses):
                return visit(self._inside(self._evaluator.evaluate, self._item), None)

            def take(item: Value, _end: Join | None) -> None:
                flow.branch(
                    self._passes(depth, item),
                    lambda: run(visit, carried, live, depth + 1),
                    live=carried,
                )

            return for_each(self._items_of(depth), take, carried, live)

        return Stream(run, (self._outermost,), self.items)
