"""Sums, extremes and products over the elements of an array or the items of a loop."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import numpy as np

from ..._errors import spelled
from .. import flow
from ..complex_numbers import squared_size
from ..context import Value, current, refuse
from ..iteration import Range, Stream, flattened, fold, indexed, taken, unrolled
from ..lists import List
from ..number_types import BOOL, FLOAT, INT64, INTP, NUMPY_BOOL, UINT64
from ..operators import extreme, is_nan, operate
from ..scalars import Symbolic, cast, common_type, known_int, negate, reject_if, select, type_of
from ..slots import ABSENT, Identity
from ..tensors import Indices, Tensor, as_tensor, computed, map_elements, require_equal_extents
from ..views import subscript
from .number_functions import on_floats
from .registry import Handler, implements

Step = Callable[[Value, Value], Value]


@implements(sum)
def _sum(items: Value, /, start: Value = 0) -> Value:
    return fold(items, start, functools.partial(operate, 'add'))


@implements(math.prod)
def _prod(items: Value, /, *, start: Value = 1) -> Value:
    return fold(items, start, functools.partial(operate, 'mul'))


@implements(any)
def _any(items: Value, /) -> Value:
    return fold(items, False, lambda found, each: found | cast(each, BOOL))


@implements(all)
def _all(items: Value, /) -> Value:
    return fold(items, True, lambda holds, each: holds & cast(each, BOOL))


def _best(name: str, items: Value, better: Step, start: Value = None) -> Value:
    def step(best: Value, each: Value) -> Value:
        return each if isinstance(best, Identity) else better(best, each)

    return fold(items, Identity(name) if start is None else start, step)


def _best_of_stream(name: str, items: Value) -> tuple[Value, Value]:
    """Whether there are no items, and the best. A NaN wins only if it comes first."""

    def step(state: tuple[Value, Value, Value], each: Value) -> Value:
        is_empty, starts_with_nan, best = state
        if type_of(each).kind == 'f':
            starts_with_nan = starts_with_nan | (is_empty & is_nan(each))
        return (
            False,
            starts_with_nan,
            each if isinstance(best, Identity) else extreme(name, best, each),
        )

    is_empty, starts_with_nan, best = fold(items, (True, False, Identity(name)), step)
    if starts_with_nan is False:
        return is_empty, best
    return is_empty, select(starts_with_nan, math.nan, best)


def _best_by_key(name: str, items: Value, key: Value) -> tuple[Value, Value]:
    def step(state: tuple[Value, Value, Value], each: Value) -> Value:
        is_empty, best_rank, best = state
        rank = current().call(key, [each], {})
        if best is ABSENT:
            return False, rank, each
        wins = is_empty | operate('lt' if name == 'min' else 'gt', rank, best_rank)
        return (False, *flow.branch(wins, lambda: (rank, each), lambda: (best_rank, best)))

    is_empty, _, best = fold(items, (True, ABSENT, ABSENT), step)
    return is_empty, best


def _register_extreme(name: str, builtin: Value) -> None:
    @implements(builtin)
    def handler(*operands: Value, key: Value = None, default: Value = ABSENT) -> Value:
        items = taken(operands[0]) if len(operands) == 1 else operands
        if key is None and default is ABSENT and not isinstance(items, Stream):
            sequence = indexed(items)
            reject_if(sequence.length == 0, f'{name} is given no items')
            # A NaN wins only if it comes first, so a loop starts from that item.
            first = None if isinstance(items, tuple | List) else sequence.item(0)
            return _best(name, items, functools.partial(extreme, name), first)
        is_empty, best = (
            _best_of_stream(name, items) if key is None else _best_by_key(name, items, key)
        )
        if default is not ABSENT:
            return flow.branch(is_empty, lambda: default, lambda: best)
        reject_if(is_empty, f'{name} is given no items')
        return best


_register_extreme('min', min)
_register_extreme('max', max)


def axes_named(array: Tensor, axis: Value) -> set[int]:
    """By NumPy's `axis`, where None stands for all."""
    rank = len(array.shape)
    named = range(rank) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    axes = [known_int(each, 'the axis') for each in named]
    found = {each % rank for each in axes if -rank <= each < rank}
    if len(found) < len(axes):
        refuse(f'this array does not have the axes {spelled(tuple(axes))}, each once')
    return found


def _reduced(whole: Callable[[Tensor], Value], given: Value, axis: Value, keepdims: Value) -> Value:
    """Applies a reduction of a whole array along some axes."""
    array = as_tensor(given)
    rank = len(array.shape)
    gone = axes_named(array, axis)
    if len(gone) == rank and not keepdims:
        return whole(array)
    kept = [each for each in range(rank) if keepdims or each not in gone]

    def element(indices: Indices) -> Value:
        key = tuple(slice(None) if i in gone else indices[kept.index(i)] for i in range(rank))
        return whole(subscript(array, key))

    shape = [1 if each in gone else array.shape[each] for each in kept]
    if keepdims and len(gone) == rank:
        number = whole(array)
        return computed(shape, lambda _: number, [number])
    return computed(shape, element, [array])


def reduction(*functions: Value) -> Callable[[Callable[[Tensor], Value]], Handler]:
    """Registers a reduction of a whole array for NumPy's, which may also take axes."""

    def register(whole: Callable[[Tensor], Value]) -> Handler:
        @implements(*functions)
        def handler(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
            return _reduced(whole, a, axis, keepdims)

        return handler

    return register


def size_of(array: Tensor) -> Value:
    return math.prod(array.shape)


def _accumulated(array: Tensor, start: int, name: str) -> Value:
    type = array.type if array.type.kind in 'fc' else UINT64 if array.type.kind == 'u' else INT64
    return fold(flattened(array), cast(start, type), functools.partial(operate, name))


def _best_element(name: str, array: Tensor) -> Value:
    reject_if(size_of(array) == 0, f'{name} is given no items')
    return _best(name, flattened(array), functools.partial(operate, name))


total = reduction(np.sum)(lambda array: _accumulated(array, 0, 'add'))
reduction(np.prod)(lambda array: _accumulated(array, 1, 'mul'))
has_any = reduction(np.any)(lambda array: cast(_any(flattened(array)), NUMPY_BOOL))
reduction(np.all)(lambda array: cast(_all(flattened(array)), NUMPY_BOOL))
reduction(np.min, np.amin)(functools.partial(_best_element, 'min'))
reduction(np.max, np.amax)(functools.partial(_best_element, 'max'))
reduction(np.count_nonzero)(
    lambda array: cast(
        fold(flattened(array), 0, lambda count, each: count + cast(each, BOOL)), INTP
    )
)


@reduction(np.mean)
def mean(array: Tensor) -> Value:
    # The sum of narrower integers is exact, and that of these could wrap.
    if array.type.is_integer and array.type.bits == 64:
        array = as_tensor(array, common_type(array.type, FLOAT))
    return total(array) / size_of(array)


@implements(np.var)
def _variance(a: Value, axis: Value = None, *, ddof: Value = 0, keepdims: Value = False) -> Value:
    def whole(array: Value) -> Value:
        squares = map_elements(squared_size, array - mean(array))
        return total(squares) / extreme('max', size_of(array) - ddof, 0)

    return _reduced(whole, a, axis, keepdims)


@implements(np.std)
def _deviation(a: Value, axis: Value = None, *, ddof: Value = 0, keepdims: Value = False) -> Value:
    variance = _variance(a, axis, ddof=ddof, keepdims=keepdims)
    return map_elements(functools.partial(on_floats, 'sqrt'), variance)


@implements(np.linalg.norm)
def _norm(x: Value, ord: Value = None, axis: Value = None, keepdims: Value = False) -> Value:
    def whole(array: Value) -> Value:
        is_known = not isinstance(ord, Symbolic) and ord in (1, 2, math.inf)
        if ord is not None and not (is_known and len(array.shape) == 1):
            refuse(
                'in a kernel, the ord of a norm is the constant 1, 2 or np.inf, for a vector',
                'To name an axis, write axis=.',
            )
        if array.type.kind not in 'fc':
            array = as_tensor(array, common_type(array.type, FLOAT))
        if ord == 1:
            return total(abs(array))
        if ord == math.inf:
            zero = cast(0, array.type.part)
            return fold(flattened(abs(array)), zero, functools.partial(operate, 'max'))
        return on_floats('sqrt', total(map_elements(squared_size, array)))

    return _reduced(whole, x, axis, keepdims)


def _position_of_best(name: str, array: Tensor) -> Value:
    def step(state: tuple[Value, Value, Value], each: Value) -> Value:
        best, found, position = state
        wins = operate('lt' if name == 'min' else 'gt', each, best) | (
            is_nan(each) & negate(is_nan(best))
        )
        return select(wins, each, best), select(wins, position, found), position + 1

    reject_if(size_of(array) == 0, f'arg{name} is given no items')
    return cast(fold(flattened(array), (Identity(name).of(array.type), 0, 0), step)[1], INTP)


reduction(np.argmin)(functools.partial(_position_of_best, 'min'))
reduction(np.argmax)(functools.partial(_position_of_best, 'max'))


@implements(np.dot, np.matmul)
def matmul(a: Value, b: Value, /) -> Value:
    left, right = as_tensor(a), as_tensor(b)
    if not {len(left.shape), len(right.shape)} <= {1, 2}:
        refuse('inside a kernel, a product takes arrays of 1 or 2 axes')
    length = require_equal_extents(left.shape[-1], right.shape[0])
    zero = cast(0, common_type(left.type, right.type))
    shape = left.shape[:-1] + right.shape[1:]
    rows = len(left.shape) - 1

    def element(indices: Indices) -> Value:
        return fold(
            Range(length),
            zero,
            lambda sum, k: sum + left.read([*indices[:rows], k]) * right.read([k, *indices[rows:]]),
        )

    return computed(shape, element, [left, right]) if shape else element([])


@implements(np.cross)
def _cross(a: Value, b: Value, /) -> Value:
    u, v = unrolled(a, 'a vector'), unrolled(b, 'a vector')
    if len(u) != 3 or len(v) != 3:
        refuse('a cross product takes two vectors of 3 numbers')
    return as_tensor(tuple(u[i - 2] * v[i - 1] - u[i - 1] * v[i - 2] for i in range(3)))
