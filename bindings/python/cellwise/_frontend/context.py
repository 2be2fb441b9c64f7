"""The state of one attempt to lower a kernel, and how it reports a mistake."""

from __future__ import annotations

import ast
import contextlib
import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

from .. import _native
from .._errors import CompileError
from .number_types import NumberType
from .source import Source

# Anything that an expression can give.
Value = Any
# Numbers one place of the program with its helpers inlined, alike in every attempt.
Site = int
# An argument or -1 for the grid, its axis or -1 for its value, and what that is in this call.
Guard = tuple[int, int, int]
# A construct, and whether this is its second block.
Block = tuple[int, bool]

_MOST_STEPS = 500_000


class Place(NamedTuple):
    """A node of the user's code, and the call through which it is reached."""

    source: Source
    node: ast.expr | ast.stmt
    caller: Place | None

    def __str__(self) -> str:
        return f'{self.source.file}:{self.node.lineno}'

    def annotate(self, problem: str, fix: str = '') -> str:
        node = self.node
        line = self.source.lines[node.lineno - 1]
        is_short = node.end_lineno == node.lineno and node.end_col_offset is not None
        end = node.end_col_offset if is_short else len(line.rstrip().encode())
        text = _native.annotate(
            self.source.file, line, node.lineno, node.col_offset, end or 0, problem, fix
        )
        caller = self.caller
        while caller is not None:
            text += f'\n{caller}: called from here'
            caller = caller.caller
        return text


@dataclass
class Facts:
    """What earlier attempts have found out. Each only ever grows, so the attempts end."""

    sites: dict[Hashable, Site] = field(default_factory=dict)
    # Where a Python float is computed with, so that float32 will not do to carry it.
    needs_doubles: set[Site] = field(default_factory=set)
    # The type of the items of each list that is written to.
    written_lists: dict[Site, NumberType] = field(default_factory=dict)
    # The results of arithmetic on arrays that are written to, and so need memory.
    written_results: set[Site] = field(default_factory=set)


class Sharing(NamedTuple):
    """What to say if a write could tell a copy from sharing. `{}` stands for the copy's place."""

    problem: str = (
        'this writes to an array that {} has shared or computed from, '
        'and a kernel cannot keep the two apart'
    )
    fix: str = 'Assign to its elements there, as in `old[:] = new`, or take a .copy().'


class Restart(Exception):
    """The facts have changed, so this attempt is of no use."""


class Context:
    def __init__(
        self, name: str, facts: Facts, device: _native.Device, is_single: bool, place: Place
    ) -> None:
        self.builder = _native.Builder(name)
        self.copies = _native.CopyCheck()
        self.facts = facts
        self.device = device
        # Python's floats, and those that integers are promoted to, have 32 bits.
        self.is_single = is_single
        self.is_strict = False
        # A broadcast takes extents to be equal, so the code is not for a call where one is 1.
        self.matches_extents = False
        self.first_rounding: Place | None = None
        # The first `raise`, which is the error if no path gets past one.
        self.raised = ''
        self.place = place
        self.variables: dict[str, Value] = {}
        self.guards: set[Guard] = set()
        # These three are undone when a loop is lowered again.
        self.found_doubles: list[Site] = []
        self.errors: list[CompileError] = []
        self.arrivals: list[Any] = []
        self.changed_in_loop: dict[Site, list[str]] = {}
        self.homes: dict[Hashable, Any] = {}
        self.tables: dict[Hashable, Value] = {}
        self.places: list[tuple[Place, Sharing]] = []
        # An assignment has made sure that it reads no element which it has overwritten.
        self.is_overlap_checked = False
        # Calls a function of the user's, such as the key of `max`.
        self.call: Callable[[Value, list[Value], dict[str, Value]], Value]
        # Its instructions run before all others.
        self.prologue = self.builder.construct('scope', [])
        self.block: Block = (-1, False)
        self._site: Site = 0
        self._visits: Counter[Hashable] = Counter()
        self._steps = 0

    def step(self) -> None:
        """Bounds the time, which inlining and unrolling could make endless."""
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise CompileError(
                self.place.annotate(
                    f'with its helpers inlined, the kernel has more than {_MOST_STEPS} operations',
                    'Each call makes a copy of its helper: '
                    'loop over a range in place of repeated calls.',
                )
            )

    def site(self, part: Hashable = None) -> Site:
        """A new site at the current node."""
        key = (self.place.node, part)
        self._visits[key] += 1
        return self.named_site((self._site, key, self._visits[key]))

    def named_site(self, name: Hashable) -> Site:
        return self.facts.sites.setdefault(name, len(self.facts.sites) + 1)

    @contextlib.contextmanager
    def inside(self, site: Site) -> Iterator[None]:
        outer = self._site, self._visits
        self._site, self._visits = site, Counter()
        try:
            yield
        finally:
            self._site, self._visits = outer

    @contextlib.contextmanager
    def appending_to(self, block: Block) -> Iterator[None]:
        outer, self.block = self.block, block
        self.builder.enter(*block)
        try:
            yield
        finally:
            self.builder.leave()
            self.block = outer

    @contextlib.contextmanager
    def with_variables(self, variables: dict[str, Value]) -> Iterator[None]:
        outer, self.variables = self.variables, variables
        try:
            yield
        finally:
            self.variables = outer

    def remember_place(self, sharing: Sharing | None = None) -> int:
        self.places.append((self.place, sharing or Sharing()))
        return len(self.places) - 1


CURRENT: ContextVar[Context] = ContextVar('context')
current = CURRENT.get


def emit(operation: str, *operands: int) -> int:
    return current().builder.op(operation, operands)


def refuse(problem: str, fix: str = '') -> NoReturn:
    error = CompileError(current().place.annotate(problem, fix))
    error.reason = f'{problem}. {fix}' if fix else problem
    raise error


def fault(condition: int, message: str) -> None:
    """Emits a check, which makes the call a KernelFault where the condition holds."""
    builder, place = current().builder, current().place
    # The message is part of the code, which may be cached or saved, so it has no folder in it.
    where = f'{os.path.basename(place.source.file)}:{place.node.lineno}'
    builder.fault(condition, f'{where}: {message}')
