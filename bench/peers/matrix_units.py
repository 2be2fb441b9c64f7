"""Times plain loops on floats of 16 bits beside PyTorch, on an NVIDIA GPU, and checks them."""

import argparse
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import cellwise as cw
import torch
from torch.nn import functional

from algorithms import milliseconds


def matmul(cell: Any, a: Any, b: Any) -> Any:
    row, column = cell
    total = 0.0
    for k in range(a.shape[1]):
        total += a[row, k] * b[k, column]
    return total


def linear(cell: Any, a: Any, weights: Any, bias: Any) -> Any:
    row, column = cell
    total = 0.0
    for k in range(a.shape[1]):
        total += a[row, k] * weights[column, k]
    return max(total + bias[column], 0.0)


def batched(cell: Any, a: Any, b: Any) -> Any:
    batch, row, column = cell
    total = 0.0
    for k in range(a.shape[2]):
        total += a[batch, row, k] * b[batch, k, column]
    return total


def convolution(cell: Any, images: Any, weights: Any) -> Any:
    image, channel, y, x = cell
    total = 0.0
    for c in range(images.shape[1]):
        for j in range(3):
            for i in range(3):
                total += images[image, c, y + j - 1, x + i - 1] * weights[channel, c, j, i]
    return total


def attention(cell: Any, q: Any, keys: Any, values: Any) -> Any:
    head, row, column = cell
    total = 0.0
    weighted = 0.0
    for j in range(keys.shape[1]):
        score = 0.0
        for k in range(q.shape[2]):
            score += q[head, row, k] * keys[head, j, k]
        weight = math.exp(score / 8)
        total += weight
        weighted += weight * values[head, j, column]
    return weighted / total


class Case(NamedTuple):
    function: Callable[..., Any]
    shapes: list[tuple[int, ...]]
    peer: Callable[..., torch.Tensor]
    dtype: str = 'bfloat16'
    math: Any = 'default'


def attend(*heads: torch.Tensor) -> torch.Tensor:
    q, keys, values = (each[None] for each in heads)
    return functional.scaled_dot_product_attention(q, keys, values)[0]


SQUARE = (4096, 4096)
CASES = {
    'matmul': Case(matmul, [SQUARE] * 2, torch.mm),
    'matmul-float16': Case(matmul, [SQUARE] * 2, torch.mm, 'float16'),
    'matmul-4000': Case(matmul, [(4000, 4000)] * 2, torch.mm),
    'matmul-4001': Case(matmul, [(4001, 4001)] * 2, torch.mm),
    'matmul-fast-float32': Case(matmul, [SQUARE] * 2, torch.mm, 'float32', 'fast'),
    'linear': Case(linear, [SQUARE, SQUARE, (4096,)], lambda *a: functional.linear(*a).relu()),
    'batched': Case(batched, [(64, 1024, 1024)] * 2, torch.bmm),
    'convolution': Case(
        convolution,
        [(8, 128, 256, 256), (128, 128, 3, 3)],
        lambda images, weights: torch.conv2d(images, weights, padding=1),
    ),
    'attention': Case(attention, [(16, 4096, 64)] * 3, attend),
}


def measure(name: str, case: Case, schedule: str) -> None:
    tensors = [
        torch.randn(shape, device='cuda', dtype=getattr(torch, case.dtype)) for shape in case.shapes
    ]
    torch.backends.cuda.matmul.allow_tf32 = False
    exact = case.peer(*(each.float() for each in tensors))
    torch.backends.cuda.matmul.allow_tf32 = case.math == 'fast'
    kernel = cw.kernel(case.function, boundary='zero', dtype=case.dtype, math=case.math)
    kernel = kernel.over(exact.shape).also(schedule=schedule)
    arrays = [cw.asarray(each) for each in tensors]

    def error_of(result: torch.Tensor) -> float:
        return float((result.float() - exact).norm() / exact.norm())

    error, allowed = error_of(kernel(*tensors)), error_of(case.peer(*tensors))
    if not error <= 1.5 * allowed:
        raise SystemExit(f"{name} is off by {error:.1e}, and PyTorch's by {allowed:.1e}")
    ours, theirs = milliseconds(lambda: kernel(*arrays)), milliseconds(lambda: case.peer(*tensors))
    print(
        f'{name:20} {ours:8.3f} {theirs:8.3f} {theirs / ours:6.2f} {error:8.1e} {allowed:8.1e}',
        flush=True,
    )


def time_small_calls() -> None:
    add = cw.kernel(lambda cell, a, b: a[cell] + b[cell])
    tensor = torch.ones(16, device='cuda')
    for kind, array in [('cw.Array', cw.asarray(tensor, copy=True)), ('tensor', tensor)]:

        def calls(count: int, array: Any = array) -> None:
            for _ in range(count):
                add(array, array)

        one, many = milliseconds(lambda: calls(1)), milliseconds(lambda: calls(1001))
        print(f'One more queued call with a {kind}: {many - one:.1f} µs')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('names', nargs='*', help=f'only these of {", ".join(CASES)}')
    parser.add_argument('--schedule', action='append', help="in place of the cost model's choice")
    options = parser.parse_args()
    print(f'{"":20}       ms  PyTorch  ratio    error  PyTorch')
    for name in options.names or CASES:
        for schedule in options.schedule or ['']:
            measure(name, CASES[name], schedule)
    if not options.names:
        time_small_calls()


if __name__ == '__main__':
    main()
