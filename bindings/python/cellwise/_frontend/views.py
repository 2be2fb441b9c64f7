"""Indexing and slicing of arrays."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .context import Value, refuse
from .number_types import INT
from .operators import operate
from .scalars import (
    Complex,
    Scalar,
    cast,
    describe,
    is_number,
    known_int,
    negate,
    reject_if,
    select,
    type_of,
)
from .tensors import (
    Computed,
    Indices,
    Tensor,
    UnitExtent,
    as_tensor,
    computed,
    is_sequence,
    map_elements,
    sampled,
)


@dataclass(frozen=True)
class FromEnd:
    """A negative constant."""

    index: int


@dataclass(frozen=True)
class UnitSlice:
    """A slice that is written as `i : i + 1`."""

    bounds: slice


class Walk(NamedTuple):
    """How a view moves along one axis of its base."""

    start: Value
    # The view's axis that moves it, if any does.
    axis: int | None = None
    step: int = 1


class View(Tensor):
    def __init__(self, base: Tensor, shape: Sequence[Value], walks: Sequence[Walk]) -> None:
        self.base, self.walks = base, walks
        self.type, self.shape, self.identity = base.type, tuple(shape), base.identity
        self.boundary = base.boundary

    def locate(self, indices: Indices) -> list[Value]:
        return [
            walk.start if walk.axis is None else _offset(walk.start, walk.step, indices[walk.axis])
            for walk in self.walks
        ]

    def read(self, indices: Indices) -> Value:
        return self.base.read(self.locate(indices))

    def write(self, indices: Indices, value: Value) -> None:
        self.base.write(self.locate(indices), value)

    def confine(self, axis: int, index: Value) -> Value:
        """Outside a slice lie other elements of the base, so the boundary rule applies here."""
        moved = [(i, walk) for i, walk in enumerate(self.walks) if walk.axis == axis]
        if not moved:
            return index
        base_axis, walk = moved[0]
        extent = self.shape[axis]
        if len(moved) == 1 and extent is self.base.shape[base_axis] and walk.step == 1:
            return self.base.confine(base_axis, index)
        if self.boundary in ('clamp', 'wrap'):
            return by_boundary_rule(self.boundary, index, extent)
        is_inside = (index >= 0) & (index < extent)
        if isinstance(self.base, Computed):
            reject_if(negate(is_inside), 'the index is out of range')
        return select(is_inside, index, -(2**31))

    def values(self) -> Iterator[Value]:
        yield from (self.base, *self.shape, *(walk.start for walk in self.walks))


class Part(Tensor):
    """The real or the imaginary parts of an array, which share its memory."""

    def __init__(self, whole: Tensor, name: str) -> None:
        self.whole, self._name = whole, name
        self.type, self.shape = whole.type.part, whole.shape
        self.identity, self.boundary = whole.identity, whole.boundary

    def read(self, indices: Indices) -> Value:
        return getattr(self.whole.read(indices), self._name)

    def write(self, indices: Indices, value: Value) -> None:
        old = self.whole.read(indices)
        parts = {'real': old.real, 'imag': old.imag, self._name: cast(value, self.type)}
        self.whole.write(indices, Complex(self.whole.type, parts['real'], parts['imag']))

    def confine(self, axis: int, index: Value) -> Value:
        return self.whole.confine(axis, index)

    def values(self) -> Iterator[Value]:
        yield self.whole


def part_of(value: Value, name: str) -> Value:
    """`value.real` or `value.imag`."""
    type = value.type if isinstance(value, Tensor) else type_of(value)
    if type.kind == 'c':
        return Part(value, name) if isinstance(value, Tensor) else getattr(value, name)
    return value if name == 'real' else map_elements(lambda _: cast(0, type), value)


def by_boundary_rule(rule: str | None, index: Value, extent: Value) -> Value:
    if rule == 'clamp':
        return operate('max', operate('min', index, extent - 1), 0)
    return operate('mod', index, extent) if rule == 'wrap' else index


def _offset(start: Value, step: int, index: Value) -> Value:
    scaled = index if step == 1 else index * step
    return scaled if not isinstance(start, Scalar) and start == 0 else start + scaled


def _view(array: Tensor, shape: Sequence[Value], walks: Sequence[Walk]) -> View:
    if not isinstance(array, View):
        return View(array, shape, walks)
    return View(
        array.base,
        shape,
        [
            outer
            if outer.axis is None
            else Walk(
                _offset(outer.start, outer.step, walks[outer.axis].start),
                walks[outer.axis].axis,
                outer.step * walks[outer.axis].step,
            )
            for outer in array.walks
        ],
    )


def transposed(array: Tensor) -> View:
    rank = len(array.shape)
    return _view(array, array.shape[::-1], [Walk(0, rank - 1 - axis) for axis in range(rank)])


def diagonal(matrix: Tensor) -> View:
    return _view(matrix, [operate('min', *matrix.shape)], [Walk(0, 0), Walk(0, 0)])


def row_of(array: Tensor, index: Value) -> Value:
    """For an index that is known to be inside."""
    if len(array.shape) == 1:
        return array.read([index])
    rest = array.shape[1:]
    return _view(array, rest, [Walk(index), *(Walk(0, axis) for axis in range(len(rest)))])


def as_index(value: Value) -> Value:
    if isinstance(value, Tensor) or is_sequence(value):
        refuse(
            'an array cannot be an index here',
            'Loop over it, and index with each element.',
        )
    if not is_number(value) or not type_of(value).is_integer:
        refuse(
            f'an index is an integer, and this is {describe(value)}',
            'Write int(...), and divide with //.',
        )
    return cast(value, INT)


def _sliced(part: slice, extent: Value) -> tuple[Value, Value, int]:
    """The first index, the length and the step, as Python finds them."""
    step = 1 if part.step is None else known_int(part.step, 'the step of a slice')
    if step == 0:
        refuse('the step of a slice cannot be 0')
    low, high = (0, extent) if step > 0 else (-1, extent - 1)

    def bound(given: Value, default: Value) -> Value:
        if given is None:
            return default
        given = as_index(given)
        return select(given < 0, operate('max', given + extent, low), operate('min', given, high))

    if part.start is None and part.stop is None and abs(step) == 1:
        return (0 if step > 0 else high), extent, step
    start = bound(part.start, low if step > 0 else high)
    stop = bound(part.stop, high if step > 0 else low)
    span = operate('max', stop - start if step > 0 else start - stop, 0)
    return start, span if abs(step) == 1 else (span + (abs(step) - 1)) // abs(step), step


def subscript(array: Tensor, key: Value) -> View:
    """`array[key]`, as a view even where it is one element."""
    parts = list(key) if isinstance(key, tuple) else [key]
    rank = len(array.shape)
    given = sum(part is not None and part is not Ellipsis for part in parts)
    if given > rank:
        refuse(
            f'this array has {rank} {"axis" if rank == 1 else "axes"}, and is given {given} indices'
        )
    rest = next((i for i, part in enumerate(parts) if part is Ellipsis), len(parts))
    parts[rest : rest + 1] = [slice(None)] * (rank - given)

    shape: list[Value] = []
    walks: list[Walk] = []
    for part in parts:
        axis = len(walks)
        if part is None:
            shape.append(1)
        elif isinstance(part, slice | UnitSlice):
            bounds = part.bounds if isinstance(part, UnitSlice) else part
            start, length, step = _sliced(bounds, array.shape[axis])
            if isinstance(part, UnitSlice) and sampled(length) is None:
                length = UnitExtent(INT, length.code)
            walks.append(Walk(start, len(shape), step))
            shape.append(length)
        elif isinstance(part, FromEnd):
            walks.append(Walk(array.confine(axis, array.shape[axis] + part.index)))
        else:
            walks.append(Walk(array.resolve(axis, as_index(part))))
    return _view(array, shape, walks)


def load(place: View) -> Value:
    return place if place.shape else place.read([])


def is_index_array(part: Value) -> bool:
    return isinstance(part, Tensor) or is_sequence(part)


def gathered(array: Tensor, parts: Sequence[Value]) -> Tensor:
    """`array[parts]`, where one of the parts is an array of integers."""
    positions = [i for i, part in enumerate(parts) if is_index_array(part)]
    at = positions[0]
    places = as_tensor(parts[at])
    if not places.type.is_integer:
        refuse(
            f'an index array holds integers, and this one holds {places.type}',
            'In place of a mask, write np.where(mask, a, 0), or loop.',
        )
    is_kept = [isinstance(part, slice | UnitSlice) for part in parts]
    joined = [i for i, kept in enumerate(is_kept) if not kept]
    # NumPy moves the gathered axes to the front where a slice parts them from an integer.
    is_simple = len(positions) == 1 and joined[-1] - joined[0] < len(joined)
    if not is_simple or any(part is None or part is Ellipsis for part in parts):
        refuse(
            'inside a kernel, an index array stands alone, next to integers or among slices',
            'Index in steps, as in a[i][:, columns], or loop.',
        )
    source = subscript(array, (*parts[:at], slice(None), *parts[at + 1 :]))
    axis, rank = sum(is_kept[:at]), len(places.shape)

    def element(indices: Indices) -> Value:
        index = source.resolve(axis, as_index(places.read(indices[axis : axis + rank])))
        return source.read([*indices[:axis], index, *indices[axis + rank :]])

    shape = source.shape[:axis] + places.shape + source.shape[axis + 1 :]
    return computed(shape, element, [source, places])
