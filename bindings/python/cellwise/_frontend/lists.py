"""Tuples and lists, whose lengths are known when the kernel is compiled."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .._trees import tuple_of
from .context import Restart, Sharing, Value, current, refuse
from .scalars import Scalar, Symbolic, describe, is_number, joined_type
from .tensors import Dependence, Local

_PICKED = Sharing(
    'this writes to a list that {} may have picked by its index, and that is read afterwards',
    'Pick the row again after the write, or use an array, such as np.zeros((3, 3)).',
)

_MOST_ITEMS = 16384


def require_few(count: int) -> None:
    """A few lines that each double a list could otherwise fill the memory."""
    if count > _MOST_ITEMS:
        refuse(f'a list holds at most {_MOST_ITEMS} items')


class List:
    """As good as a tuple until the kernel is seen to write to it, and then a local array."""

    noun = 'list'

    def __init__(
        self, items: Sequence[Value], is_literal: bool = False, stands_for: Sequence[Value] = ()
    ) -> None:
        """`stands_for` has the lists of which the cell has picked one, if this is its copy."""
        self._items = tuple(items)
        originals = [each for each in stands_for if isinstance(each, List)]
        self._arrays: list[Local] = [array for each in originals for array in each._arrays]
        self._dependence = Dependence(self._arrays, _PICKED)
        self._site = current().site('list') if is_literal else None
        self._array: Local | None = None
        if self._site in current().facts.written_lists:
            self._array = Local(current().facts.written_lists[self._site], [len(items)])
            self._arrays.append(self._array)
            for index, item in enumerate(items):
                self._array.initialise([index], item)

    @property
    def is_written(self) -> bool:
        return bool(self._arrays)

    def __len__(self) -> int:
        return len(self._items)

    def as_tuple(self) -> tuple[Value, ...]:
        self._dependence.note_use()
        array = self._array
        return self._items if array is None else tuple(array.read([i]) for i in range(len(self)))

    def values(self) -> Iterator[Value]:
        return iter(self._items if self._array is None else ())

    def item(self, index: Value) -> Value:
        if self._array is None:
            return item_of(self.as_tuple(), index)
        return self._array.read([self._array.resolve(0, _checked(index, len(self)))])

    def set_item(self, index: Value, value: Value) -> None:
        if self._site is None or not all(map(is_number, [value, *self._items])):
            refuse(
                'a kernel can write only numbers, to a list of numbers that it has just made',
                'Use an array, such as np.zeros((3, 3)).',
            )
        array = self._array
        type = joined_type(
            [*self._items, value] if array is None else [Scalar(array.type, -1), value]
        )
        if array is None or type != array.type:
            current().facts.written_lists[self._site] = type
            raise Restart
        array.write([array.resolve(0, _checked(index, len(self)))], value)


def _checked(index: Value, length: int) -> Value:
    if length == 0 or not (isinstance(index, Scalar) or -length <= index < length):
        refuse(f'the index is out of range of these {length} items')
    return index


def item_of(items: Sequence[Value], index: Value) -> Value:
    """`items[index]`. Where the index depends on the cell, the items must be alike."""
    if not isinstance(_checked(index, len(items)), Scalar):
        return items[index]
    if all(map(is_number, items)):
        table = _as_table(items)
        return table.read([table.resolve(0, index)])
    rows = [each.as_tuple() if isinstance(each, List) else each for each in items]
    if not all(isinstance(row, tuple) and len(row) == len(rows[0]) for row in rows):
        refuse(
            f'an index that is known only when the kernel runs cannot pick {describe(items[0])}',
            'Loop over the items themselves, as in `for each in items`.',
        )
    picked = [item_of(column, index) for column in zip(*rows, strict=True)]
    return (
        List(picked, stands_for=items)
        if isinstance(items[0], List)
        else tuple_of(type(items[0]), picked)
    )


def _as_table(numbers: Sequence[Value]) -> Local:
    context = current()

    def make(site: int | None = None) -> Local:
        table = Local(joined_type(numbers), [len(numbers)], site)
        for index, number in enumerate(numbers):
            table.initialise([index], number)
        return table

    if any(isinstance(each, Symbolic) for each in numbers):
        return make()
    key = repr(tuple(numbers))
    if key not in context.tables:
        with context.appending_to((context.prologue, False)):
            context.tables[key] = make(context.named_site(key))
    table: Local = context.tables[key]
    return table
