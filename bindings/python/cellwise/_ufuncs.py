"""NumPy's universal functions on Arrays, which is also how their operators work."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from . import _elementwise
from ._array import Array, broadcast_to, where_it_lies
from ._errors import ArgumentError, CompileError, NoContents


def _as_operands(values: Sequence[Any]) -> list[Any]:
    near = next(each for each in values if isinstance(each, Array))
    return [
        each if isinstance(each, int | float | complex | np.generic) else where_it_lies(each, near)
        for each in values
    ]


def _common_shape(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise ArgumentError(
            f'the shapes {" and ".join(map(str, shapes))} cannot be broadcast together'
        ) from None


@functools.cache
def _to_the(exponent: int) -> Any:
    """As a constant, an exponent becomes a few products."""
    return lambda base: base**exponent


def _narrow_float_among(operands: Sequence[Any]) -> str | None:
    """The float of 16 bits that NumPy would compute in. Only types of 8 bits leave it so."""
    names = {
        each.dtype.name for each in operands if hasattr(each, 'dtype') and each.dtype.itemsize > 1
    }
    return names.pop() if names in ({'float16'}, {'bfloat16'}) else None


def elementwise(function: Any, *values: Any) -> Array:
    operands = _as_operands(values)
    narrow = _narrow_float_among(operands[1:] if function is np.where else operands)
    if narrow == 'float16':
        # The kernel computes in float32, where 0.1 is not the 0.1 that the array holds.
        operands = [
            float(np.float16(each)) if type(each) in (int, float) else each for each in operands
        ]
    if function is np.power and type(values[1]) in (int, float) and values[1] in (-1, 2, 3, 4):
        if operands[0].dtype.kind in 'fc':
            function = _to_the(int(operands.pop()))
    arrays = [each for each in operands if isinstance(each, Array)]
    shape = _common_shape(*(each.shape for each in arrays))
    spread = [
        broadcast_to(each, shape)
        if isinstance(each, Array) and each.shape not in ((), shape)
        else each
        for each in operands
    ]
    try:
        result: Array = _elementwise.apply.over(shape)(function, *spread)
    except CompileError as error:
        # Only the package's own line would be shown.
        if not error.reason or not str(error).startswith(_elementwise.__file__):
            raise
        raise ArgumentError(f'{getattr(function, "__name__", function)}: {error.reason}') from None
    return converted(result, narrow) if narrow and result._handle.dtype == 'float32' else result


def converted(array: Array, dtype: str) -> Array:
    result: Array = _elementwise.copy.also(dtype=dtype)(array)
    return result


def matmul(*values: Any) -> Array:
    left, right = (
        where_it_lies(each, next(x for x in values if isinstance(x, Array))) for each in values
    )
    a = left[None] if left.ndim == 1 else left
    b = right[:, None] if right.ndim == 1 else right
    if min(a.ndim, b.ndim) == 0 or a.shape[-1] != b.shape[-2]:
        raise ArgumentError(
            f'arrays of the shapes {left.shape} and {right.shape} cannot be multiplied as matrices'
        )
    batch = _common_shape(a.shape[:-2], b.shape[:-2])
    product: Array = _elementwise.matmul.over((*batch, a.shape[-2], b.shape[-1]))(
        broadcast_to(a, batch + a.shape[-2:]), broadcast_to(b, batch + b.shape[-2:])
    )
    return Array(product._handle.reshaped(batch + left.shape[-2:-1] + right.shape[1:][-1:]))


def apply_ufunc(
    ufunc: np.ufunc, method: str, operands: Sequence[Any], keywords: dict[str, Any]
) -> Any:
    """What no kernel can do is left to NumPy, on the host."""
    from ._frontend.library import is_known_function

    has_none = any(each is None for each in operands)
    if has_none and ufunc not in (np.equal, np.not_equal):
        raise ArgumentError(f'{ufunc.__name__} takes arrays and numbers, and not None')
    if method == '__call__' and not keywords and not has_none and is_known_function(ufunc):
        return matmul(*operands) if ufunc is np.matmul else elementwise(ufunc, *operands)
    if any(
        isinstance(each, Array)
        for each in keywords.get('out', operands[:1] if method == 'at' else ())
    ):
        raise ArgumentError('NumPy cannot write to an Array; use the result')
    with reading_for(ufunc):
        return getattr(ufunc, method)(
            *map(on_host, operands), **{name: on_host(each) for name, each in keywords.items()}
        )


def on_host(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, Array) else value


@contextlib.contextmanager
def reading_for(function: Any) -> Iterator[None]:
    try:
        yield
    except NoContents:
        raise NoContents(
            f'np.{function.__name__} runs on the host, and an array inside a pipeline has no '
            'contents to read; write it as a kernel, or call it on the result of the pipeline'
        ) from None
