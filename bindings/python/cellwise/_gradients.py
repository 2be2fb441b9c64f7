"""Derivatives of functions that call kernels and algorithms."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from . import _native
from ._array import Array, like, where_it_lies
from ._errors import ArgumentError
from ._native import Handle
from ._pytorch import in_autograd
from ._trees import filled, leaves_like, leaves_of, mapped

# Stands where an Array was given.
_ARRAY = object()


def _as_array(value: Any, near: Array | None) -> Array:
    if type(value) in (float, complex) and near is not None and not near._handle.device.has_64_bits:
        value = np.float32(value) if type(value) is float else np.complex64(value)
    return where_it_lies(value, near)


def _given_back(handles: list[Handle], models: Sequence[Any]) -> list[Any]:
    """Each as an array of its model's kind. A number gets a NumPy scalar."""
    results = [like(*pair) for pair in zip(handles, models, strict=True)]
    return [
        each[()] if isinstance(each, np.ndarray) and not each.ndim else each for each in results
    ]


class _Traced:
    """A function of one tree of arrays, as a function of their handles."""

    def __init__(self, function: Callable[[Any], Any], variables: Any, others: Any = ()) -> None:
        self._function = function
        self._arrangement = mapped(id, variables)
        self.leaves = leaves_of(variables)
        if not self.leaves:
            raise ArgumentError('a derivative is with respect to an array, and there is none')
        everything = (*self.leaves, *leaves_of(others))
        near = next((each for each in everything if isinstance(each, Array)), None)
        self.arguments = [_as_array(each, near) for each in self.leaves]
        self.results: Any = None

    @property
    def handles(self) -> list[Handle]:
        return [each._handle for each in self.arguments]

    def __call__(self, handles: list[Handle]) -> list[Handle]:
        results = self._function(self.variables(map(Array, handles)))
        self.results = mapped(id, results)
        return [_as_array(each, self.arguments[0])._handle for each in leaves_of(results)]

    def variables(self, leaves: Any) -> Any:
        return filled(self._arrangement, leaves)

    def of_variables(self, handles: list[Handle]) -> Any:
        return self.variables(_given_back(handles, self.leaves))

    def of_results(self, handles: list[Handle]) -> Any:
        return filled(self.results, _given_back(handles, [self.leaves[0]] * len(handles)))

    def derivatives(self, tree: Any, model: Any, what: str) -> list[Handle | None]:
        leaves = leaves_like(tree, model)
        if leaves is None:
            raise ArgumentError(f'the {what} must be arranged as the values that they go with')
        near = self.arguments[0]
        return [None if each is None else _as_array(each, near)._handle for each in leaves]


def value_and_grad(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """A function that gives the one float that `function` does, and its gradient.

    The gradient is with respect to the arguments at `argnums`, each of which is an array, or
    tuples, lists and dictionaries of arrays. With `has_aux`, `function` returns a pair that begins
    with the float.
    """
    positions = (argnums,) if isinstance(argnums, int) else tuple(argnums)

    @functools.wraps(function, updated=())
    def both(*arguments: Any, **keywords: Any) -> Any:
        count = len(arguments)
        if not all(-count <= each < count for each in positions):
            raise ArgumentError(
                f'argnums is {argnums}, and {count} arguments are given by position'
            )
        if len({each % count for each in positions}) < len(positions):
            raise ArgumentError(f'argnums names an argument twice: {argnums}')
        extras: list[Any] = []

        def varying(variables: Any) -> Any:
            changed = list(arguments)
            for position, each in zip(positions, variables, strict=True):
                changed[position] = each
            value = function(*changed, **keywords)
            if has_aux:
                value, arrays = _split_off_extras(value, extras)
            if isinstance(value, tuple | list | dict) or value is None:
                raise ArgumentError(
                    'a gradient is that of one float, and the function gives '
                    f'{type(value).__name__}; to return more with it, pass has_aux=True'
                )
            return (value, arrays if has_aux else [])

        traced = _Traced(varying, tuple(arguments[each] for each in positions), arguments)
        results, gradients = _native.value_and_grad(traced, traced.handles)
        value, arrays = traced.of_results(results)
        slopes = traced.of_variables(gradients)
        if has_aux:
            value = (value, _with_arrays(extras[0], arrays))
        return value, slopes[0] if isinstance(argnums, int) else slopes

    return both


def _split_off_extras(returned: Any, extras: list[Any]) -> tuple[Any, list[Array]]:
    if not isinstance(returned, tuple | list) or len(returned) != 2:
        raise ArgumentError('with has_aux, the function returns a pair: its value and the rest')
    extras.append(returned[1])
    return returned[0], _arrays_in(returned[1])


def _arrays_in(tree: Any) -> list[Array]:
    return [each for each in leaves_of(tree) if isinstance(each, Array)]


def _with_arrays(tree: Any, arrays: Iterable[Any]) -> Any:
    remaining = iter(arrays)
    return mapped(lambda each: next(remaining) if isinstance(each, Array) else each, tree)


def grad(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """As `value_and_grad`, without the value. With `has_aux` it gives the gradient and the rest."""
    both = value_and_grad(function, argnums, has_aux)

    @functools.wraps(function, updated=())
    def slope(*arguments: Any, **keywords: Any) -> Any:
        value, gradient = both(*arguments, **keywords)
        return (gradient, value[1]) if has_aux else gradient

    return slope


def vjp(function: Callable[..., Any], *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """Gives `function(*primals)` and its pullback, and with `has_aux` then the rest of its result.

    The pullback takes a cotangent like the result, and gives a tuple with one for each argument.
    """
    extras: list[Any] = []

    def varying(variables: Any) -> Any:
        returned = function(*variables)
        return _split_off_extras(returned, extras) if has_aux else (returned, [])

    traced = _Traced(varying, primals)
    handles, native = _native.vjp(traced, traced.handles)
    results, arrays = traced.of_results(handles)

    def pullback(cotangents: Any) -> Any:
        given = traced.derivatives((cotangents, None), traced.results, 'cotangents')
        return traced.of_variables(native.pull(given))

    return (results, pullback, _with_arrays(extras[0], arrays)) if has_aux else (results, pullback)


def jvp(
    function: Callable[..., Any], primals: Sequence[Any], tangents: Sequence[Any]
) -> tuple[Any, Any]:
    """Gives `function(*primals)`, and its rate of change if theirs are `tangents`."""
    if not isinstance(primals, tuple | list) or not isinstance(tangents, tuple | list):
        raise ArgumentError('jvp takes a tuple of arguments, and a tuple of their tangents')
    traced = _Traced(lambda variables: function(*variables), primals)
    given = traced.derivatives(tangents, primals, 'tangents')
    results, pushed = _native.jvp(traced, traced.handles, given)
    return traced.of_results(results), traced.of_results(pushed)


def stop_gradient(value: Any) -> Any:
    """The same array, or tree of arrays, which every derivative takes for a constant."""

    def stopped(each: Any) -> Any:
        if isinstance(each, Array):
            return Array(_native.stop_gradient(each._handle))
        return each.detach() if getattr(each, 'requires_grad', False) else each

    return mapped(stopped, value)


def with_derivative(
    function: Callable[..., Any], backward: Callable[..., Any]
) -> Callable[..., Any]:
    """A function whose derivative is `backward`'s business.

    That gets the arguments, the result and the result's cotangent. It gives the cotangent of the
    only argument, or a tuple with one for each, where None stands for zeros.
    """

    @in_autograd
    @functools.wraps(function, updated=())
    def call(*arguments: Any) -> Any:
        places = [i for i, each in enumerate(arguments) if _arrays_in(each)]
        if not places:
            return function(*arguments)
        # The derivative outlives the call, and must not keep its arrays alive.
        patterns = [
            _with_arrays(each, itertools.repeat(_ARRAY)) if i in places else each
            for i, each in enumerate(arguments)
        ]
        varying = [patterns[i] for i in places]

        def restored(arrays: Sequence[Array]) -> list[Any]:
            remaining = iter(arrays)
            trees = iter(mapped(lambda each: next(remaining) if each is _ARRAY else each, varying))
            return [next(trees) if i in places else each for i, each in enumerate(patterns)]

        traced = _Traced(lambda arrays: function(*restored(arrays)), _arrays_in(arguments))

        def pull(*handles: list[Handle]) -> list[Handle | None]:
            inputs, results, cotangents = ([Array(each) for each in part] for part in handles)
            given = backward(
                *restored(inputs),
                filled(traced.results, results),
                filled(traced.results, cotangents),
            )
            if len(patterns) == 1 and (
                isinstance(patterns[0], tuple | list) or not isinstance(given, tuple)
            ):
                given = (given,)
            if not isinstance(given, tuple) or len(given) != len(patterns):
                raise ArgumentError(
                    f'the derivative must give a tuple of {len(patterns)} cotangents, one for '
                    'each argument'
                )
            found = traced.derivatives([given[i] for i in places], varying, 'cotangents')
            pairs = zip(found, leaves_of(varying), strict=True)
            return [each for each, leaf in pairs if leaf is _ARRAY]

        return traced.of_results(_native.with_derivative(traced, pull, traced.handles))

    return call
