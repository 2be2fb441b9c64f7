"""Assigns to many elements at once, as if the whole value had been computed first."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from .context import Value, current, refuse
from .scalars import Scalar, negate, reject_if
from .tensors import (
    Computed,
    Indices,
    Local,
    Tensor,
    as_tensor,
    broadcast,
    can_be_local,
    copy_of,
    for_each_index,
    is_sequence,
    require_equal_extents,
    sampled,
)
from .views import Part, View, Walk, by_boundary_rule, subscript


class _Source(NamedTuple):
    """An array that the value is computed from."""

    array: Tensor
    # Each element of the value reads only the element at its own position.
    is_in_step: bool


def store(place: View, value: Value, write: Callable[[Indices, Value], None] | None = None) -> None:
    """`place[...] = value`, through `write` if that is given."""
    write = write or place.write
    if is_sequence(value):
        value = as_tensor(value)
    if not isinstance(value, Tensor):
        for_each_index(place.shape, lambda indices: write(indices, value))
        return
    if len(value.shape) > len(place.shape):
        refuse('the value has more axes than the place that it is assigned to')
    value = _kept_apart(place, value)
    shape, elements = broadcast(value, onto=place.shape)
    for own, common in zip(place.shape, shape, strict=True):
        require_equal_extents(own, common)
    for source in _sources(value):
        if isinstance(source.array, Computed):
            source.array.dependence.note_use()
    current().is_overlap_checked = True
    try:
        for_each_index(shape, lambda indices: write(indices, elements(indices)[0]))
    finally:
        current().is_overlap_checked = False


def _sources(array: Tensor, is_in_step: bool = True) -> Iterator[_Source]:
    current().step()
    base = array
    while isinstance(base, View | Part):
        base = base.base if isinstance(base, View) else base.whole
    if base is not array or not isinstance(base, Computed):
        yield _Source(array, is_in_step)
    if isinstance(base, Computed):
        yield _Source(base, False)
        for each in base.sources:
            if isinstance(each, Tensor):
                yield from _sources(each, is_in_step and base is array and base.is_elementwise)


def _kept_apart(place: View, value: Tensor) -> Tensor:
    """The value, or a copy of it, such that no element is read after it has been overwritten."""
    shared = [
        (subscript(array, ...), is_in_step)
        for array, is_in_step in _sources(value)
        if place.identity is not None and array.identity == place.identity
    ]
    is_safe = _all(_is_harmless(place, *each) for each in shared)
    if not isinstance(is_safe, Scalar) and is_safe:
        return value
    # A copy of an own slice needs code for each shape, so a check is better where it should pass.
    prefers_check = (
        not isinstance(place.base, Local)
        and not isinstance(value, View)
        and all(_seems_harmless(place, *each) for each in shared)
    )
    if can_be_local(value.shape) and not prefers_check:
        return copy_of(value)
    is_filled = _all(extent > 0 for extent in place.shape)
    reject_if(
        is_filled & negate(is_safe),
        'this assignment overwrites elements that it has yet to read; loop over the elements',
    )
    return value


def _all(conditions: Iterable[Value]) -> Value:
    return functools.reduce(operator.and_, conditions, True)


def _is_harmless(place: View, view: View, is_in_step: bool) -> Value:
    """Whether it is the place itself, element for element, or lies apart from it."""
    if view.base is not place.base:
        return False
    is_same: Value = (
        is_in_step
        and _moves_alike(place, view)
        and _all(
            a is b or a == b
            for a, b in [
                *zip(place.shape, view.shape, strict=True),
                *(
                    (own.start, other.start)
                    for own, other in zip(place.walks, view.walks, strict=True)
                ),
            ]
        )
    )
    if not isinstance(is_same, Scalar) and is_same:
        return True
    is_apart: Value = False
    for (low, high), (other_low, other_high) in zip(_bounds(place), _bounds(view), strict=True):
        is_apart = is_apart | (high < other_low) | (other_high < low)
    return is_same | is_apart


def _seems_harmless(place: View, view: View, is_in_step: bool) -> bool:
    """Whether it is in another row, or starts where the place does, as far as this call tells."""
    if view.base is not place.base:
        return False
    pairs = list(zip(place.walks, view.walks, strict=True))
    return any(
        own.axis is None and other.axis is None and not _starts_alike(own, other)
        for own, other in pairs
    ) or (
        is_in_step
        and _moves_alike(place, view)
        and all(_starts_alike(*pair) for pair in pairs)
        and list(map(sampled, place.shape)) == list(map(sampled, view.shape))
    )


def _starts_alike(a: Walk, b: Walk) -> bool:
    return a.start is b.start or (
        sampled(a.start) is not None and sampled(a.start) == sampled(b.start)
    )


def _moves_alike(place: View, view: View) -> bool:
    return len(view.shape) == len(place.shape) and [each[1:] for each in place.walks] == [
        each[1:] for each in view.walks
    ]


def _bounds(view: View) -> Iterator[tuple[Value, Value]]:
    """The least and the greatest index along each axis of its base."""
    for walk, extent in zip(view.walks, view.base.shape, strict=True):
        if walk.axis is None:
            index = by_boundary_rule(view.boundary, walk.start, extent)
            yield index, index
        else:
            last = walk.start + walk.step * (view.shape[walk.axis] - 1)
            yield (walk.start, last) if walk.step > 0 else (last, walk.start)
