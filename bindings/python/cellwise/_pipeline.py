"""Several calls that are recorded once and replayed together, and loops of them."""

from __future__ import annotations

import functools
import inspect
import itertools
import threading
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from . import _native
from ._array import Array, like, where_it_lies
from ._errors import ArgumentError
from ._kernel import Kernel
from ._operands import Flattened, flatten, rebuild
from ._pytorch import in_autograd
from ._settings import as_integer


class _Calls(threading.local):
    """A recording is made on the thread of its call, and takes its numbers from here."""

    current: Flattened


class _Recordings:
    """For one structure of arguments, and their types."""

    def __init__(self, function: Callable[..., Any], are_arrays: list[bool]) -> None:
        # `record` must not lead back to the native pipeline that holds it, or neither is freed.
        calls, structures = _Calls(), list[Hashable]()

        def record(handles: list[_native.Handle]) -> list[_native.Handle]:
            arrays = map(Array, handles)
            call = calls.current
            arguments, keywords = call.rebuild(
                [
                    next(arrays) if is_array else each
                    for is_array, each in zip(are_arrays, call.operands, strict=True)
                ]
            )
            results: list[Any] = []
            structure = flatten(function(*arguments, **keywords), results)
            if not structures:
                structures.append(structure)
            if structure != structures[0]:
                raise ArgumentError(
                    "a pipeline's function must return its arrays in the same arrangement each time"
                )
            if not results or not all(isinstance(each, Array) for each in results):
                raise ArgumentError(
                    "a pipeline's function returns an array that it has computed, "
                    'or a tuple of those'
                )
            return [each._handle for each in results]

        self.calls, self.structures = calls, structures
        self.native = _native.Pipeline(record)


class Pipeline:
    """A function whose kernels are fused and replayed. `cw.pipeline` makes one."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self._recordings: dict[Hashable, _Recordings] = {}

    def _apply(
        self, method: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> tuple[Any, _Recordings]:
        call = Flattened(arguments, keywords)
        types = tuple(each[:2] for each in _native.describe(call.operands, None)[1])
        # A flag may well choose what the function returns.
        key = (call.key, types, *(each for each in call.operands if type(each) is bool))
        if key not in self._recordings:
            self._recordings[key] = _Recordings(
                self.function, [form == 'array' for form, _ in types]
            )
        recordings = self._recordings[key]
        recordings.calls.current = call
        try:
            return method(recordings.native, call.operands), recordings
        finally:
            recordings.calls.__dict__.clear()

    @in_autograd
    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        results, recordings = self._apply(_native.Pipeline.call, arguments, keywords)
        return rebuild(recordings.structures[0], iter(results))

    def listing(self, /, *arguments: Any, **keywords: Any) -> str:
        """One line for each launch that a call with these arguments makes, and for each loop."""
        return str(self._apply(_native.Pipeline.listing, arguments, keywords)[0])

    def __reduce__(self) -> str:
        return self.function.__qualname__


def pipeline(function: Callable[..., Any]) -> Pipeline:
    """The function runs when the shapes, types or numbers of its arguments are new.

    The arrays that it is given, and those that it computes, have no contents to read.
    """
    made = Pipeline(function)
    functools.update_wrapper(made, function, updated=())
    return made


class Below(NamedTuple):
    """Ends a loop once `value`, an array of one number, is less than `bound`."""

    value: Any
    bound: float


class _Loop:
    def __init__(self, state: Any, step: Callable[..., Any]) -> None:
        self._given: list[Any] = []
        self._structure = flatten(state, self._given)
        if not self._given:
            raise ArgumentError("a loop's state is an array, or a tuple of arrays")
        self._near = next((each for each in self._given if isinstance(each, Array)), None)
        self.start = self.handles_of(state)
        self._step = step
        self._indices = itertools.count() if _takes_index(step) else None

    def handles_of(self, state: Any) -> list[_native.Handle]:
        arrays: list[Any] = []
        if flatten(state, arrays) != self._structure:
            raise ArgumentError("a loop's step must return a state like the one that it is given")
        return [where_it_lies(each, self._near)._handle for each in arrays]

    def state_of(self, handles: list[_native.Handle]) -> Any:
        return rebuild(self._structure, map(Array, handles))

    def step(self, handles: list[_native.Handle]) -> Any:
        state = self.state_of(handles)
        return (
            self._step(state) if self._indices is None else self._step(state, next(self._indices))
        )

    def finished(self, handles: list[_native.Handle]) -> list[Any]:
        model = self._given[0]
        return [like(each, model) for each in handles]

    def condition(self, stop: Any) -> tuple[_native.Handle, float]:
        if not isinstance(stop, Below):
            raise ArgumentError('repeat_until needs a cw.Below(value, bound) to test')
        return where_it_lies(stop.value, self._near)._handle, float(stop.bound)

    def result(self, arrays: list[Any]) -> Any:
        return rebuild(self._structure, iter(arrays))


def _takes_index(step: Callable[..., Any]) -> bool:
    """Whether it needs a second argument. A kernel's function also takes its cell."""
    function = getattr(step, 'function', step) if isinstance(step, Kernel) else step
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return False
    needed = sum(
        each.default is each.empty
        and each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
        for each in parameters
    )
    return needed - (function is not step) == 2


@in_autograd
def repeat(rounds: int, state: Any, step: Callable[..., Any]) -> Any:
    """Repeats `state = step(state)` or `step(state, index)`, which must keep shapes and types."""
    rounds = as_integer(rounds, 'the number of rounds', 32)
    loop = _Loop(state, step)
    last = _native.repeat(
        rounds, loop.start, lambda before: (loop.handles_of(loop.step(before)), None), None
    )
    return loop.result(loop.finished(last))


@in_autograd
def repeat_until(
    most_rounds: int,
    state: Any,
    step: Callable[..., Any],
    test: Callable[[Any], Below] | None = None,
) -> tuple[Any, Any]:
    """Gives the last state, and how many rounds ran.

    `test` gives the `Below` for a state, before each round. Without it, `step` returns a pair of
    the next state and a `Below`.
    """
    most_rounds = as_integer(most_rounds, 'the number of rounds', 32)
    if test is None and most_rounds < 1:
        raise ArgumentError('repeat_until needs at least one round')
    loop = _Loop(state, step)

    def one_round(
        before: list[_native.Handle],
    ) -> tuple[list[_native.Handle], tuple[_native.Handle, float]]:
        after = loop.step(before)
        if test is None and not (isinstance(after, tuple) and len(after) == 2):
            raise ArgumentError('without a test, the step returns the next state and a cw.Below')
        after, stop = after if test is None else (after, test(after))
        return loop.handles_of(after), loop.condition(stop)

    first = None if test is None else loop.condition(test(loop.state_of(loop.start)))
    *last, count = _native.repeat(most_rounds, loop.start, one_round, first)
    *arrays, rounds = loop.finished([*last, count.reshaped([])])
    return loop.result(arrays), rounds
