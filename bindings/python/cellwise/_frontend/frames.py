"""Functions, and the variables of one call."""

from __future__ import annotations

import ast
import functools
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from types import FunctionType
from typing import Any

import numpy as np

from .. import _native
from .._trees import tuple_of
from .context import Place, Value, current, refuse
from .flow import Join
from .lists import List
from .liveness import Liveness
from .parameters import Table
from .scalars import negate, reject_if
from .slots import ABSENT, UNBOUND, Conflict, MaybeBound
from .snapshot import Missing, Snapshot, Unreadable
from .source import FunctionNode, Source

liveness_of = functools.lru_cache(maxsize=256)(Liveness)


@dataclass(frozen=True)
class Globals:
    """What lies outside the kernel."""

    snapshot: Snapshot
    boundary: str
    # That of the functions among the call's arguments.
    passed: Snapshot

    def seen_by(self, callee: Any) -> Globals:
        return replace(self, snapshot=self.passed) if self.passed.starts_from(callee) else self

    def adopt(self, value: Any) -> Value:
        """A value of Python's, as the kernel sees it."""
        if isinstance(value, np.ndarray):
            tables = current().tables
            if id(value) not in tables:
                tables[id(value)] = Table(value, self.boundary)
            return tables[id(value)]
        if isinstance(value, Unreadable):
            refuse(value.reason)
        if isinstance(value, list):
            return List([self.adopt(each) for each in value])
        if isinstance(value, tuple) and not all(isinstance(each, int | float) for each in value):
            return tuple_of(type(value), map(self.adopt, value))
        if isinstance(value, Mapping | set):
            refuse_collection(type(value).__name__)
        return value


def refuse_collection(kind: str) -> Value:
    refuse(
        f'a kernel cannot hold a {"set" if "set" in kind.lower() else "dictionary"}',
        'Use separate variables or a tuple, or an array that an integer indexes.',
    )


@dataclass(eq=False)
class Keywords:
    """What `**keywords` has collected, which a function can only pass on."""

    by_name: dict[str, Value]
    noun = 'dictionary'

    def values(self) -> Iterator[Value]:
        return iter(self.by_name.values())

    def __len__(self) -> int:
        return len(self.by_name)


@dataclass(eq=False)
class Function:
    """A function whose text is known, which is inlined at each call."""

    source: Source
    node: FunctionNode
    # The outermost function around it, whose globals and closure it sees.
    owner: FunctionType
    outside: Globals
    defaults: dict[str, Value]
    enclosing: Frame | None = None
    noun = 'function'

    @property
    def name(self) -> str:
        return getattr(self.node, 'name', 'lambda')

    def values(self) -> Iterator[Value]:
        return iter(self.defaults.values())

    def parameters_given(
        self, count: int, keywords: Iterable[str], some: Container[int | str]
    ) -> set[str]:
        """Those that get some of a call's arguments, named or counted from the end."""
        spec = self.node.args
        positional = [each.arg for each in spec.posonlyargs + spec.args]
        names = positional + [each.arg for each in spec.kwonlyargs]
        positional += [spec.vararg.arg] * count if spec.vararg else []
        return {positional[i] for i in range(count) if i - count in some} | {
            spec.kwarg.arg if spec.kwarg and name not in names else name
            for name in keywords
            if name in some
        }

    def bind(self, arguments: list[Value], keywords: dict[str, Value]) -> dict[str, Value]:
        spec = self.node.args
        positional = [each.arg for each in spec.posonlyargs + spec.args]
        names = positional + [each.arg for each in spec.kwonlyargs]
        if len(arguments) > len(positional) and not spec.vararg:
            takes = ', '.join(positional) or 'nothing'
            raise TypeError(f"'{self.name}' takes {takes}, and is given {len(arguments)} arguments")
        variables = dict(zip(positional, arguments, strict=False))
        if spec.vararg:
            variables[spec.vararg.arg] = tuple(arguments[len(positional) :])
        if spec.kwarg:
            variables[spec.kwarg.arg] = Keywords(
                {name: each for name, each in keywords.items() if name not in names}
            )
            keywords = {name: each for name, each in keywords.items() if name in names}
        for name in keywords:
            if name in variables or name not in names:
                raise TypeError(
                    f"'{self.name}' "
                    + (
                        f"is given '{name}' twice"
                        if name in variables
                        else f"has no parameter '{name}'"
                    )
                )
        variables = self.defaults | variables | keywords
        if missing := [name for name in names if name not in variables]:
            raise TypeError(f"'{self.name}' needs a value for '{missing[0]}'")
        return variables


@dataclass
class Loop:
    """Where `break` and `continue` go."""

    end: Join | None
    next: Join | None


@dataclass(eq=False)
class Frame:
    """One inlined call, or one comprehension."""

    function: Function
    locals: frozenset[str]
    variables: dict[str, Value]
    enclosing: Frame | None
    caller: Place | None
    end: Join | None = None
    loops: list[Loop] = field(default_factory=list)
    # The variables that follow from the cell or from a loop, even where they are constants here.
    varying: set[str] = field(default_factory=set)

    def _holder_of(self, name: str) -> Frame | None:
        frame: Frame | None = self
        while frame is not None and name not in frame.locals:
            frame = frame.enclosing
        return frame

    def varies(self, node: ast.AST) -> bool:
        names = (each.id for each in ast.walk(node) if isinstance(each, ast.Name))
        return any((frame := self._holder_of(name)) and name in frame.varying for name in names)

    def look_up(self, name: str) -> Value:
        if frame := self._holder_of(name):
            return _usable(name, frame.variables.get(name, UNBOUND))
        owner, outside = self.function.owner, self.function.outside
        try:
            return outside.adopt(outside.snapshot.name(owner, name))
        except Missing:
            known = [*self.locals, *owner.__globals__]
            refuse(f"the name '{name}' is not defined", _native.suggest(name, sorted(known), ''))


def _usable(name: str, value: Value) -> Value:
    if isinstance(value, MaybeBound):
        reject_if(
            value.value is ABSENT or negate(value.is_bound),
            f"'{name}' is read before it is assigned",
        )
        value = value.value
    return value.refuse(f"'{name}'") if isinstance(value, Conflict) else value
