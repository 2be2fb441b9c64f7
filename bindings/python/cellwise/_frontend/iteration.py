"""What a loop can run over."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from . import flow
from .context import Sharing, Value, current, refuse
from .flow import Join, Live
from .lists import List, item_of
from .number_types import INT
from .operators import operate
from .scalars import Scalar, code_of, describe, known_int, reject_if
from .tensors import Local, Tensor
from .views import as_index, row_of

# Takes an item, and the end of the innermost loop of the IR around it, if there is one.
Visit = Callable[[Value, Join | None], None]

_EXHAUSTED = Sharing(
    'this uses up the iterator from {}, and the kernel may use that again',
    'Make it again for each use, or keep its items with list(...).',
)


class Range:
    noun = 'range'

    def __init__(self, *bounds: Value) -> None:
        if not 1 <= len(bounds) <= 3:
            refuse('range takes 1 to 3 integers')
        given = [as_index(each) for each in bounds]
        self.start: Value = given[0] if len(given) > 1 else 0
        self.stop: Value = given[1] if len(given) > 1 else given[0]
        self.step: Value = given[2] if len(given) > 2 else 1
        reject_if(self.step == 0, 'the step of a range cannot be 0')

    def values(self) -> Iterator[Value]:
        return iter((self.start, self.stop, self.step))

    def holds(self, counter: Value) -> Value:
        if not isinstance(self.step, Scalar):
            return counter < self.stop if self.step > 0 else counter > self.stop
        step: Value = self.step
        return ((step > 0) & (counter < self.stop)) | ((step < 0) & (counter > self.stop))

    def length(self) -> Value:
        return operate('max', -((self.start - self.stop) // self.step), 0)


@dataclass(eq=False)
class Indexed:
    """Items that are computed from their positions, such as those of `enumerate` or `zip`."""

    length: Value
    item: Callable[[Value], Value]
    sources: tuple[Value, ...]
    noun = 'iterator'

    def values(self) -> Iterator[Value]:
        return iter((self.length, *self.sources))


@dataclass(eq=False)
class Stream:
    """Items that only a loop of its own can give, such as those of a generator expression."""

    run: Callable[[Visit, Live, Live], None]
    sources: tuple[Value, ...]
    unroll: Callable[[], tuple[Value, ...]] | None = None
    noun = 'generator'

    def values(self) -> Iterator[Value]:
        return iter(self.sources)


class OneShot:
    """An iterator, whose items are gone once they have been taken."""

    noun = 'iterator'

    def __init__(self, items: Value) -> None:
        context = current()
        self._items = items
        # Each use reads one of these and then writes the other, so the copy check finds a second.
        self._read, self._written = context.copies.allocate(), context.copies.allocate()
        context.copies.copy(self._written, self._read, context.remember_place(_EXHAUSTED))

    def take(self) -> Value:
        context = current()
        context.copies.read(self._read)
        context.copies.write(self._written, context.remember_place())
        return self._items

    def values(self) -> Iterator[Value]:
        yield self._items


def taken(items: Value) -> Value:
    """The items in a form that the front end may look at more than once."""
    return items.take() if isinstance(items, OneShot) else items


def indexed(items: Value) -> Indexed:
    items = taken(items)
    if isinstance(items, Indexed):
        return items
    if isinstance(items, range):
        items = Range(items.start, items.stop, items.step)
    if isinstance(items, Range):
        return Indexed(items.length(), lambda i: items.start + i * items.step, (items,))
    if isinstance(items, Tensor) and items.shape:
        if isinstance(base := getattr(items, 'base', items), Local):
            base.owner = None
        return Indexed(items.shape[0], functools.partial(row_of, items), (items,))
    if isinstance(items, List):
        return Indexed(len(items), items.item, (items,))
    if isinstance(items, tuple):
        return Indexed(len(items), functools.partial(item_of, tuple(items)), items)
    refuse(
        f'{describe(items)} has no items that a kernel can take by position',
        'Use a range, a tuple or an array.',
    )


def unrolled(items: Value, why: str) -> tuple[Value, ...]:
    """All of the items, whose number must be known."""
    items = taken(items)
    if isinstance(items, tuple):
        return tuple(items)
    if isinstance(items, Stream) and items.unroll is not None:
        return items.unroll()
    sequence = indexed(items)
    found = []
    for position in range(known_int(sequence.length, f'the length of {why}')):
        current().step()
        found.append(sequence.item(position))
    return tuple(found)


def for_each(items: Value, visit: Visit, carried: Live, live: Live) -> None:
    """Tuples and lists are written out, since their items may be of any kind."""
    context, items = current(), taken(items)
    if isinstance(items, Stream):
        items.run(visit, carried, live)
    elif isinstance(items, tuple | List):
        for position in range(len(items)):
            with context.inside(context.site('item')):
                visit(indexed(items).item(position), None)
    elif isinstance(items, Range):
        _count(items, visit, carried, live)
    else:
        sequence = indexed(items)
        _count(
            Range(sequence.length),
            lambda position, end: visit(sequence.item(position), end),
            carried,
            live,
        )


def _count(bounds: Range, visit: Visit, carried: Live, live: Live) -> None:
    builder = current().builder
    variable = builder.variable('number')
    builder.set(variable, code_of(bounds.start))

    def iteration(end: Join) -> None:
        counter: Value = Scalar(INT, builder.get(variable))
        flow.leave_unless(bounds.holds(counter), end)
        visit(counter, end)
        builder.set(variable, code_of(counter + bounds.step))

    flow.loop(iteration, carried, live)


def flattened(array: Tensor) -> Stream:
    """The elements in row-major order."""

    def run(visit: Visit, carried: Live, live: Live, outer: tuple[Value, ...] = ()) -> None:
        if len(outer) == len(array.shape):
            return visit(array.read(outer), None)
        extent = array.shape[len(outer)]
        return for_each(
            Range(extent), lambda i, _: run(visit, carried, live, (*outer, i)), carried, live
        )

    return Stream(run, (array,))


def product(factors: tuple[Value, ...]) -> Stream:
    """A tuple for each choice of one item from each factor, as in nested loops."""

    def run(visit: Visit, carried: Live, live: Live, outer: tuple[Value, ...] = ()) -> None:
        if len(outer) == len(factors):
            return visit(outer, None)
        return for_each(
            factors[len(outer)],
            lambda item, _: run(visit, carried, live, (*outer, item)),
            carried,
            live if not outer else carried,
        )

    def unroll() -> tuple[Value, ...]:
        found = []
        for each in itertools.product(*(unrolled(each, 'a factor') for each in factors)):
            current().step()
            found.append(each)
        return tuple(found)

    return Stream(run, factors, unroll)


def counted(items: Stream, start: Value) -> Stream:
    """`enumerate`, for items that have no positions."""

    def run(visit: Visit, carried: Live, live: Live) -> None:
        builder = current().builder
        count = builder.variable('number')
        builder.set(count, code_of(start))

        def take(item: Value, end: Join | None) -> None:
            position: Value = Scalar(INT, builder.get(count))
            builder.set(count, code_of(position + 1))
            visit((position, item), end)

        items.run(take, carried, live)

    def unroll() -> tuple[Value, ...]:
        return tuple((start + i, each) for i, each in enumerate(unrolled(items, 'a list')))

    return Stream(run, (items, start), unroll)


def fold(items: Value, start: Value, step: Callable[[Value, Value], Value]) -> Value:
    variables = {'state': start}

    def visit(item: Value, _end: Join | None) -> None:
        variables['state'] = step(variables['state'], item)

    with current().with_variables(variables):
        for_each(items, visit, None, None)
    return variables['state']
