"""Arrays inside a kernel: what they all can do, and those that the kernel makes."""

from __future__ import annotations

import functools
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence

from .. import _native
from .._errors import spelled
from .context import Restart, Sharing, Site, Value, current, emit, refuse
from .number_types import INT, INT64, NumberType
from .scalars import (
    Carrier,
    Scalar,
    Symbolic,
    cast,
    code_of,
    common_type,
    describe,
    is_number,
    known_int,
    reject_if,
    select,
    type_of,
)

Indices = Sequence[Value]

# Up to this many elements are written out without a loop, and so can stay in registers.
_LONGEST_UNROLLED = 16
# An axis this short, such as a colour's, is worth code of its own for each length.
_LONGEST_SPECIALISED = 4


class Tensor(Symbolic, ABC):
    noun = 'array'
    # Each extent is an int or a Scalar.
    shape: tuple[Value, ...]
    # The number by which the copy check knows its memory, if the kernel can write that.
    identity: int | None = None
    # The rule for reads outside it. With none, any negative index counts from the end.
    boundary: str | None = None

    @abstractmethod
    def read(self, indices: Indices) -> Value: ...

    @abstractmethod
    def write(self, indices: Indices, value: Value) -> None: ...

    def resolve(self, axis: int, index: Value) -> Value:
        """What an index other than a negative constant stands for."""
        if self.boundary is None and (isinstance(index, Scalar) or index < 0):
            index = select(index < 0, index + self.shape[axis], index)
        return self.confine(axis, index)

    def confine(self, axis: int, index: Value) -> Value:
        """What to read for a position that may be outside."""
        return index

    def values(self) -> Iterator[Value]:
        """The Scalars that it depends on."""
        yield from self.shape

    def note_read(self) -> None:
        if self.identity is not None:
            current().copies.read(self.identity)

    def note_write(self) -> None:
        assert self.identity is not None
        current().copies.write(self.identity, current().remember_place())

    def known_shape(self, why: str) -> tuple[int, ...]:
        return tuple(known_int(extent, f'the shape of {why}') for extent in self.shape)


def index_code(index: Value) -> int:
    if isinstance(index, Scalar):
        return emit('number_to_index', code_of(index))
    return current().builder.integer('int32', max(-(2**31), min(index, 2**31 - 1)))


class Local(Tensor):
    """An array that belongs to one cell."""

    def __init__(self, type: NumberType, shape: Sequence[int], site: Site | None = None) -> None:
        context = current()
        if min(shape, default=0) < 0:
            refuse('an array cannot have a negative extent')
        if math.prod(max(extent, 1) for extent in shape) > _native.MOST_LOCAL_NUMBERS:
            refuse(
                f'a local array holds at most {_native.MOST_LOCAL_NUMBERS} numbers, '
                f'and this has the shape {spelled(tuple(shape))}',
                'Loop over the elements, or give each cell an own slice.',
            )
        self.type, self.shape = type, tuple(shape)
        self.identity = context.copies.allocate()
        # The only variables that can name it, or None if something else may hold it.
        self.owner: dict[str, Value] | None = context.variables
        self._carrier = Carrier(type, site or context.site('local'))
        extents = [max(extent, 1) for extent in shape] or [1]
        self._parts = [
            context.builder.local(self._carrier.storage, extents)
            for _ in range(self._carrier.components)
        ]

    def read(self, indices: Indices) -> Value:
        self.note_read()
        codes = [index_code(each) for each in indices or [0]]
        return self._carrier.unpack(
            [current().builder.get_local(part, codes) for part in self._parts]
        )

    def write(self, indices: Indices, value: Value) -> None:
        self.note_write()
        self.initialise(indices, value)

    def initialise(self, indices: Indices, value: Value) -> None:
        """A write that no other name for the array could observe."""
        codes = [index_code(each) for each in indices or [0]]
        for part, code in zip(self._parts, self._carrier.pack(value), strict=True):
            current().builder.set_local(part, codes, code)

    def fill(self, element: Callable[[Indices], Value]) -> Local:
        for_each_index(self.shape, lambda indices: self.initialise(indices, element(indices)))
        return self


class Dependence:
    """Of a value on arrays, which must not be written between its making and its last use."""

    def __init__(self, sources: Iterable[Value], sharing: Sharing | None = None) -> None:
        context = current()
        # One stand-in for each, since the check would take arrays that are linked for one.
        self._stand_ins: list[int] = []
        for source in sources:
            if isinstance(source, Tensor) and source.identity is not None:
                self._stand_ins.append(context.copies.allocate())
                context.copies.copy(
                    source.identity, self._stand_ins[-1], context.remember_place(sharing)
                )

    def note_use(self) -> None:
        for each in self._stand_ins:
            current().copies.read(each)


class Computed(Tensor):
    """The result of arithmetic on arrays. Each element is computed where it is read."""

    def __init__(
        self,
        shape: Sequence[Value],
        element: Callable[[Indices], Value],
        sources: Sequence[Value],
        site: Site,
        is_elementwise: bool,
    ) -> None:
        context = current()
        self.shape, self._element, self.sources = tuple(shape), element, sources
        self._site, self.is_elementwise = site, is_elementwise
        # Only an element can tell the type, and its code is thrown away.
        scratch = context.builder.construct('scope', [])
        with context.appending_to((scratch, False)):
            self.type = type_of(element([Scalar(INT, code_of(0))] * len(shape)))
        context.builder.remove(scratch, False)
        self.identity = context.copies.allocate()
        # Reading later sees what has been written since, where a true copy would not.
        self.dependence = Dependence(sources)

    def read(self, indices: Indices) -> Value:
        self.note_read()
        if not current().is_overlap_checked:
            self.dependence.note_use()
        current().step()
        return cast(self._element(indices), self.type)

    def write(self, indices: Indices, value: Value) -> None:
        if not can_be_local(self.shape):
            refuse(
                'this result of arithmetic has no memory to write, '
                'since its shape is too large or is not known when compiling',
                'Make a new result, as with `w = w / total` in place of `w /= total`.',
            )
        current().facts.written_results.add(self._site)
        raise Restart

    def confine(self, axis: int, index: Value) -> Value:
        reject_if((index < 0) | (index >= self.shape[axis]), 'the index is out of range')
        return index

    def values(self) -> Iterator[Value]:
        yield from self.shape
        yield from self.sources


def for_each_index(shape: Sequence[Value], visit: Callable[[Indices], None]) -> None:
    """In row-major order. `visit` may change arrays, but no variable."""
    if is_known(shape) and math.prod(shape) <= _LONGEST_UNROLLED:
        for indices in itertools.product(*map(range, shape)):
            visit(indices)
        return
    context = current()
    loop = context.builder.construct('for', [index_code(shape[0])])
    context.copies.enter_loop()
    try:
        with context.appending_to((loop, False)):
            first = Scalar(INT, emit('to_number', loop))
            for_each_index(shape[1:], lambda rest: visit([first, *rest]))
    finally:
        context.copies.leave_loop()


def is_known(shape: Sequence[Value]) -> bool:
    return not any(isinstance(extent, Scalar) for extent in shape)


def sampled(number: Value) -> int | None:
    """What an integer is in the call that is being compiled, if that can be told."""
    if isinstance(number, Scalar):
        return number.sample.value if number.sample else None
    return int(number)


def can_be_local(shape: Sequence[Value]) -> bool:
    extents = [each for each in map(sampled, shape) if each is not None]
    return len(extents) == len(shape) and math.prod(extents) <= _native.MOST_LOCAL_NUMBERS


def strong(type: NumberType) -> NumberType:
    """The type of an array that holds such numbers."""
    if type.is_exact:
        return INT64
    if not type.is_weak:
        return type
    return common_type(type, NumberType('bool'))


def copy_of(array: Tensor, type: NumberType | None = None) -> Local:
    return Local(type or strong(array.type), array.known_shape('an array that is copied')).fill(
        array.read
    )


def computed(
    shape: Sequence[Value],
    element: Callable[[Indices], Value],
    sources: Sequence[Value],
    is_elementwise: bool = False,
) -> Tensor:
    """A small result is computed at once, and so is one that is written to."""
    if not is_known(shape) or not 0 < math.prod(shape) <= _LONGEST_UNROLLED:
        site = current().site('result')
        result = Computed(shape, element, sources, site, is_elementwise)
        return copy_of(result) if site in current().facts.written_results else result
    elements = {indices: element(indices) for indices in itertools.product(*map(range, shape))}
    type = strong(common_type(*map(type_of, elements.values())))
    return Local(type, shape).fill(lambda indices: elements[tuple(indices)])


def is_sequence(value: Value) -> bool:
    return isinstance(value, tuple | range) or hasattr(value, 'as_tuple')


def as_tensor(value: Value, type: NumberType | None = None) -> Tensor:
    """What `np.asarray` gives."""
    if isinstance(value, Tensor):
        return (
            value
            if type in (None, value.type)
            else map_elements(lambda each: cast(each, type or value.type), value)
        )
    shape, numbers = _flattened(value)
    array = Local(type or strong(common_type(*map(type_of, numbers or [0.0]))), shape)
    for indices, number in zip(itertools.product(*map(range, shape)), numbers, strict=True):
        array.initialise(indices, number)
    return array


def _flattened(value: Value) -> tuple[tuple[int, ...], list[Value]]:
    if isinstance(value, Tensor):
        shape = value.known_shape('an array in a list')
        return shape, [value.read(indices) for indices in itertools.product(*map(range, shape))]
    if not is_sequence(value):
        if not is_number(value):
            refuse(f'an array holds numbers, and this is {describe(value)}')
        return (), [value]
    rows = [
        _flattened(each)
        for each in (value if isinstance(value, tuple | range) else value.as_tuple())
    ]
    if len({shape for shape, _ in rows}) > 1:
        refuse('the rows of an array must have one length')
    return (len(rows), *(rows[0][0] if rows else ())), [
        each for _, numbers in rows for each in numbers
    ]


def settled(extent: Value) -> Value:
    """The extent as an int, where it is short enough to specialise for."""
    if isinstance(extent, Scalar) and extent.sample and extent.sample.value <= _LONGEST_SPECIALISED:
        return known_int(extent, 'an extent')
    return extent


def require_equal_extents(a: Value, b: Value, advice: str = '') -> Value:
    """Gives the better known of the two."""
    if a is not b:
        reject_if(a != b, 'the shapes of these arrays do not match' + advice)
    return b if isinstance(a, Scalar) else a


class UnitExtent(Scalar):
    """The length of a slice such as `i : i + 1`, which is 1 unless that lies outside."""


def _broadcast_axis(extents: Sequence[Value]) -> tuple[Value, list[bool]]:
    """The common extent, and for each of the extents whether its one element is repeated."""
    is_one = [not isinstance(each, Scalar) and each == 1 for each in extents]
    is_unit = [
        one or isinstance(each, UnitExtent) for one, each in zip(is_one, extents, strict=True)
    ]
    repeats = is_one if all(is_unit) else is_unit
    others = [each for each, repeated in zip(extents, repeats, strict=True) if not repeated]
    for each, repeated in zip(extents, repeats, strict=True):
        if repeated:
            require_equal_extents(each, 1)
    if any(each is not others[0] for each in others) and not is_known(others):
        current().matches_extents = True
    advice = '' if is_known(others) else '; to repeat one element, index it in place of slicing'
    common = functools.reduce(lambda a, b: require_equal_extents(a, b, advice), others or [1])
    return common, repeats


def broadcast(
    *operands: Value, onto: Sequence[Value] = ()
) -> tuple[list[Value], Callable[[Indices], list[Value]]]:
    """The common shape, and a function that gives each operand's element at indices into that."""
    given = [onto, *(each.shape if isinstance(each, Tensor) else () for each in operands)]
    shapes = [[settled(each) for each in shape] for shape in given]
    rank = max(map(len, shapes))
    padded = [[1] * (rank - len(own)) + own for own in shapes]
    axes = [_broadcast_axis(extents) for extents in zip(*padded, strict=True)]

    def element(position: int, indices: Indices) -> Value:
        operand = operands[position]
        if not isinstance(operand, Tensor):
            return operand
        own = range(-len(operand.shape), 0)
        return operand.read([0 if axes[i][1][position + 1] else indices[i] for i in own])

    return [extent for extent, _ in axes], lambda indices: [
        element(position, indices) for position in range(len(operands))
    ]


def map_elements(function: Callable[..., Value], *operands: Value) -> Value:
    """The function of numbers, for each element where an operand is an array."""
    if not any(isinstance(each, Tensor) for each in operands):
        return function(*operands)
    shape, elements = broadcast(*operands)
    return computed(shape, lambda indices: function(*elements(indices)), operands, True)
