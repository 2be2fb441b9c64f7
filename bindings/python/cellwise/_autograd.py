"""Makes a call with PyTorch's tensors a node of their autograd. It is imported after PyTorch."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch

from . import _native
from ._array import Array, asarray, where_it_lies
from ._device import Device
from ._dlpack import given_away, gpu_of
from ._native import Handle
from ._pytorch import varies
from ._trees import filled, leaves_of, mapped, tuple_of

OnHandles = Callable[[list[Handle]], Sequence[Handle]]

# Stands where a tensor that varies was given.
_VARIABLE = object()


def replaced(value: Any, change: Callable[[Any], Any]) -> Any:
    """With each item of nested tuples changed. A list is an array to a kernel."""
    if not isinstance(value, tuple):
        return change(value)
    return tuple_of(type(value), [replaced(each, change) for each in value])


class _Work:
    """What a node does: a function of handles, and once it has run, its pullback."""

    pullback: _native.Pullback

    def __init__(self, function: OnHandles, count: int, device: Device, is_on_gpu: bool) -> None:
        """The first `count` of the node's tensors vary. The others are only watched for changes."""
        self.function = function
        self.count = count
        self.device = device
        self.is_on_gpu = is_on_gpu

    def handles(self, tensors: Iterable[torch.Tensor]) -> list[Handle]:
        return [asarray(each.detach(), device=self.device)._handle for each in tensors]

    def derivatives(self, tensors: Iterable[torch.Tensor | None]) -> list[Handle | None]:
        return [None if each is None else self.handles([each])[0] for each in tensors]

    def tensors(self, handles: Iterable[Handle]) -> tuple[torch.Tensor, ...]:
        return tuple(torch.from_dlpack(given_away(each, self.is_on_gpu)) for each in handles)

    def pull_back(self, inputs: Sequence[torch.Tensor], cotangents: Sequence[Any]) -> Any:
        """As a node itself, for a derivative of the derivative."""
        count, again = len(inputs), self.pullback.run_again
        are_given = [each is not None for each in cotangents]

        def function(handles: list[Handle]) -> list[Handle]:
            given = iter(handles[count:])
            _, pullback = _native.vjp(again, handles[:count])
            return pullback.pull([next(given) if each else None for each in are_given])

        given = [each for each in cotangents if each is not None]
        work = _Work(function, count + len(given), self.device, self.is_on_gpu)
        return _Node.apply(work, *inputs, *given)


class _Node(torch.autograd.Function):
    @staticmethod
    def forward(work: _Work, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        results, work.pullback = _native.vjp(work.function, work.handles(inputs[: work.count]))
        return work.tensors(results)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.work, *tensors = inputs
        ctx.save_for_backward(*tensors)
        ctx.save_for_forward(*tensors)
        ctx.set_materialize_grads(False)
        ctx.are_floats = [each.is_floating_point() or each.is_complex() for each in output]
        ctx.mark_non_differentiable(
            *(each for each, is_float in zip(output, ctx.are_floats, strict=True) if not is_float)
        )

    @staticmethod
    def backward(ctx: Any, *cotangents: torch.Tensor | None) -> Any:
        # Asking for them has PyTorch check that nobody has changed them since.
        work, saved = ctx.work, ctx.saved_tensors
        if torch.is_grad_enabled():
            pulled = work.pull_back(saved[: work.count], cotangents)
        else:
            pulled = work.tensors(work.pullback.pull(work.derivatives(cotangents)))
        return None, *pulled, *[None] * (len(saved) - work.count)

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: torch.Tensor | None) -> Any:
        work = ctx.work
        inputs = work.handles(ctx.saved_tensors[: work.count])
        pushed = _native.jvp(
            work.pullback.run_again, inputs, work.derivatives(tangents[: work.count])
        )[1]
        return tuple(
            each if is_float else None
            for each, is_float in zip(work.tensors(pushed), ctx.are_floats, strict=True)
        )


def call(
    function: Callable[..., Any],
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
    device: _native.Device | None = None,
) -> Any:
    """The function gets the tensors that vary as Arrays. Its results all become tensors."""
    given = (*arguments, *keywords.values())
    inputs: list[torch.Tensor] = []
    constants: list[torch.Tensor] = []
    nearby = [Device(device)] if device else []

    def sort_out(value: Any) -> Any:
        if isinstance(value, Array):
            nearby.append(value.device)
        elif (gpu := gpu_of(value)) is not None:
            nearby.append(Device(_native.Device.for_gpu(gpu)))
        if not isinstance(value, torch.Tensor):
            return value
        if not varies(value):
            constants.append(value)
            return value
        inputs.append(value)
        return _VARIABLE

    pattern = replaced(given, sort_out)
    arrangement = []

    def on_handles(handles: list[Handle]) -> list[Handle]:
        arrays = map(Array, handles)
        values = replaced(pattern, lambda each: next(arrays) if each is _VARIABLE else each)
        count = len(arguments)
        # A tensor that the function has captured must be refused, and not taken for a constant.
        with torch.enable_grad():
            results = function(*values[:count], **dict(zip(keywords, values[count:], strict=True)))
        arrangement.append(mapped(id, results))
        return [where_it_lies(each, Array(handles[0]))._handle for each in leaves_of(results)]

    chosen = nearby[0] if nearby else Device(_native.Device.for_host())
    work = _Work(on_handles, len(inputs), chosen, inputs[0].is_cuda)
    results = _Node.apply(work, *inputs, *constants)
    return filled(arrangement[0], results)
