"""Under torch.compile, a kernel's call is a custom operator, which the graph holds whole."""

import ast
import contextlib
from typing import Any

import torch

from ._array import Array, broadcast_to, zeros
from ._autograd import replaced
from ._gradients import vjp
from ._kernel import Kernel
from ._pipeline import pipeline
from ._pytorch import kernels

# An operator takes only tensors and lists of numbers. A call's arguments are a literal in which
# these stand for the next of those.
_TENSOR, _INTEGER, _REAL = b't', b'i', b'r'


def _function(
    key: str, pattern: str, integers: list[int], reals: list[float], seed: torch.Tensor | None
) -> Any:
    """The call as a function of its tensors, which gives a tuple."""

    def function(*arrays: Any) -> tuple[Any, ...]:
        sources: dict[bytes, Any] = {
            _TENSOR: iter(arrays),
            _INTEGER: iter(integers),
            _REAL: iter(reals),
        }
        grid, arguments, keywords = replaced(
            ast.literal_eval(pattern),
            lambda each: next(sources[each]) if isinstance(each, bytes) else each,
        )
        kernel = kernels[key] if grid is None else kernels[key].over(grid)
        if seed is not None and kernel._settings.get('seed') is None:
            kernel = kernel.also(seed=int(seed))
        results = kernel(*arguments, **dict(keywords))
        return results if isinstance(results, tuple) else (results,)

    return function


def _is_float(tensor: torch.Tensor) -> bool:
    return bool(tensor.is_floating_point() or tensor.is_complex())


@torch.library.custom_op('cellwise::call', mutates_args=())
def _call(
    tensors: list[torch.Tensor],
    seed: torch.Tensor,
    key: str,
    pattern: str,
    integers: list[int],
    reals: list[float],
) -> list[torch.Tensor]:
    results = _function(key, pattern, integers, reals, seed)(*(each.detach() for each in tensors))
    return [torch.from_dlpack(each) for each in results]


@torch.library.custom_op('cellwise::pull', mutates_args=())
def _pull(
    tensors: list[torch.Tensor],
    cotangents: list[torch.Tensor],
    wanted: list[int],
    seed: torch.Tensor,
    key: str,
    pattern: str,
    integers: list[int],
    reals: list[float],
) -> list[torch.Tensor]:
    """`cotangents` goes with the results of floats, and `wanted` lists some of the tensors."""
    given: list[Any] = [each.detach() for each in tensors]

    def varying(*arrays: Array) -> list[Any]:
        changed = dict(zip(wanted, arrays, strict=True))
        results = _function(key, pattern, integers, reals, seed)(
            *(changed.get(*each) for each in enumerate(given))
        )
        return [
            each
            for each in results
            if any(word in str(each.dtype) for word in ('float', 'complex'))
        ]

    _, pullback = vjp(varying, *(given[each] for each in wanted))
    return list(pullback([each.detach() for each in cotangents]))


class _Recorded(Exception):
    """Ends a recording, of which only the results' shapes and types were wanted."""


@_call.register_fake
def _(
    tensors: Any, seed: Any, key: str, pattern: str, integers: Any, reals: Any
) -> list[torch.Tensor]:
    results: list[Array] = []

    def record(*arrays: Array) -> None:
        results.extend(_function(key, pattern, [*map(int, integers)], reals, None)(*arrays))
        raise _Recorded

    device = kernels[key]._device or ('cuda' if tensors[0].is_cuda else 'cpu')
    stand_ins = [
        broadcast_to(
            zeros((), str(each.dtype).removeprefix('torch.'), device), [*map(int, each.shape)]
        )
        for each in tensors
    ]
    with contextlib.suppress(_Recorded):
        pipeline(record)(*stand_ins)
    return [
        tensors[0].new_empty(each.shape, dtype=getattr(torch, each._handle.dtype))
        for each in results
    ]


@_pull.register_fake
def _(tensors: Any, cotangents: Any, wanted: list[int], *rest: Any) -> list[torch.Tensor]:
    return [tensors[each].new_empty(tensors[each].shape) for each in wanted]


def _remember(ctx: Any, inputs: tuple[Any, ...], output: list[torch.Tensor]) -> None:
    tensors, seed, *ctx.rest = inputs
    ctx.save_for_backward(seed, *tensors)
    ctx.wanted = [i for i, each in enumerate(tensors) if each.requires_grad]
    ctx.floats = [i for i, each in enumerate(output) if _is_float(each)]


def _backward(ctx: Any, cotangents: list[torch.Tensor]) -> tuple[Any, ...]:
    seed, *tensors = ctx.saved_tensors
    pulled = _pull(tensors, [cotangents[each] for each in ctx.floats], ctx.wanted, seed, *ctx.rest)
    found = dict(zip(ctx.wanted, pulled, strict=True))
    # PyTorch wants an empty list back for an empty list.
    rest: list[Any] = [[] if each == [] else None for each in ctx.rest]
    return [found.get(i) for i in range(len(tensors))], None, *rest


_call.register_autograd(_backward, setup_context=_remember)


def _fits(value: Any) -> bool:
    if type(value) is tuple:
        return all(_fits(each) for each in value)
    return (
        value is None or isinstance(value, torch.Tensor) or type(value) in (bool, int, float, str)
    )


@torch.compiler.disable
def _outside_graph(kernel: Kernel, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    return kernel(*arguments, **keywords)


def _pattern_of(value: Any, lists: dict[bytes, list[Any]]) -> Any:
    if type(value) is tuple:
        return tuple([_pattern_of(each, lists) for each in value])
    if value is None or type(value) in (bool, str):
        return value
    kind = _TENSOR if isinstance(value, torch.Tensor) else _INTEGER if type(value) is int else _REAL
    lists[kind].append(value)
    return kind


def call(kernel: Kernel, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """PyTorch traces this. What an operator cannot take ends the graph, and runs outside it."""
    given = (kernel._grid, arguments, tuple(keywords.items()))
    has_tensor = any(isinstance(each, torch.Tensor) for each in (*arguments, *keywords.values()))
    if not has_tensor or not _fits(given) or kernel._targets or kernel._settings.get('random'):
        return _outside_graph(kernel, arguments, keywords)
    lists: dict[bytes, list[Any]] = {_TENSOR: [], _INTEGER: [], _REAL: []}
    pattern = repr(_pattern_of(given, lists))
    seed = torch.randint(2**62, ())
    results = _call(lists[_TENSOR], seed, kernel._key, pattern, lists[_INTEGER], lists[_REAL])
    return results[0] if len(results) == 1 else tuple(results)
