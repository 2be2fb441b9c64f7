"""Times value and gradient together, against the value alone and against PyTorch.

Each gradient is that of all float arguments, for a random cotangent, and is checked first.
"""

import argparse
import functools
import json
import resource
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cellwise as cw
import numpy as np
from python_kernels import KERNELS, Array

RANDOM = np.random.default_rng(0)


def arguments_of(case: dict[str, Any]) -> dict[str, Array]:
    arrays = {name: RANDOM.random(size[::-1], np.float32) for name, size in case['args'].items()}
    if 'starts' in arrays:
        rows, entries = len(arrays['starts']) - 1, len(arrays['columns'])
        ends = np.cumsum(RANDOM.integers(8, 48, rows))
        arrays['starts'] = np.insert(ends * entries // ends[-1], 0, 0).astype(np.int32)
        near = np.repeat(np.arange(rows), np.diff(arrays['starts']))
        arrays['columns'] = (
            (near + RANDOM.integers(-2000, 2000, entries)).clip(0, rows - 1).astype(np.int32)
        )
    return arrays


def milliseconds(call: Callable[[], object], wait: Callable[[], object]) -> float:
    """The median of calls for a fifth of a second, after as long a warm-up."""
    for _ in range(2):
        times: list[float] = []
        while len(times) < 5 or sum(times) < 200:
            start = time.perf_counter()
            call()
            wait()
            times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def check_against_forward_mode(
    function: Callable[..., Array],
    floats: list[Array],
    cotangent: Array,
    gradients: tuple[Array, ...],
) -> None:
    tangents = [
        cw.asarray(RANDOM.random(each.shape, np.float32), device=each.device) for each in floats
    ]
    terms = cw.jvp(function, floats, tangents)[1] * cotangent
    pushed = float(terms.sum())
    pulled = sum(float((g * t).sum()) for g, t in zip(gradients, tangents, strict=True))
    if not abs(pushed - pulled) <= 1e-3 * float(abs(terms).sum()):
        raise SystemExit(f'forward mode gives {pushed}, and reverse mode {pulled}')


def time_pytorch(
    name: str, floats: list[Array], cotangent: Array, gradients: tuple[Array, ...]
) -> float | None:
    try:
        import torch
    except ImportError:
        return None
    functions: dict[str, Callable[..., Array]] = {
        'matmul': torch.mm,
        'softmax': lambda a: a.softmax(1),
        'conv-layer': lambda a, weights: torch.conv2d(a[None], weights, padding=1)[0].relu(),
    }
    is_on_host = str(cotangent.device).startswith('cpu')
    if name not in functions or not (is_on_host or torch.cuda.is_available()):
        return None
    torch.backends.cudnn.allow_tf32 = False
    seed, *leaves = (
        torch.tensor(np.asarray(each), device='cpu' if is_on_host else 'cuda')
        for each in (cotangent, *floats)
    )
    for each in leaves:
        each.requires_grad_()

    def both() -> Any:
        return torch.autograd.grad(functions[name](*leaves), leaves, seed)

    for theirs, ours in zip(both(), gradients, strict=True):
        error = (torch.from_dlpack(ours).to(theirs.device) - theirs).abs().max()
        if not error <= 1e-3 * theirs.abs().max():
            raise SystemExit(f"the gradient of {name} differs from PyTorch's by {error}")
    return milliseconds(both, (lambda: None) if is_on_host else torch.cuda.synchronize)


def measure(name: str, case: dict[str, Any], device: cw.Device) -> float:
    """Prints a row, and gives the ratio to the value alone."""
    kernel = cw.kernel(KERNELS[name]).over(case['size'][::-1])
    arrays = [cw.asarray(each, device=device, copy=True) for each in arguments_of(case).values()]
    floats = [each for each in arrays if each.dtype == np.float32]
    function = functools.partial(kernel, *arrays[: len(arrays) - len(floats)])
    cotangent = cw.asarray(
        RANDOM.random(function(*floats).shape, np.float32), device=device, copy=True
    )

    def both() -> Any:
        return cw.vjp(function, *floats)[1](cotangent)

    check_against_forward_mode(function, floats, cotangent, both())
    alone, together = (
        milliseconds(lambda: function(*floats), device.finish),
        milliseconds(both, device.finish),
    )
    theirs = time_pytorch(name, floats, cotangent, both())
    beside = '' if theirs is None else f'{theirs:10.2f} {theirs / together:6.2f}'
    print(f'{name:20} {alone:9.2f} {together:9.2f} {together / alone:6.2f} {beside}', flush=True)
    return together / alone


def wave(cell: Any, now: Array, before: Array, speed: Array) -> Array:
    y, x = cell
    around = now[y - 1, x] + now[y + 1, x] + now[y, x - 1] + now[y, x + 1]
    return 2 * now[cell] - before[cell] + speed[cell] ** 2 * (around - 4 * now[cell])


def states_held(device: cw.Device, steps: int = 1000, side: int = 1024) -> float:
    """How much a long simulation's gradient raises the process's peak memory, in grids."""
    advance = cw.kernel(wave, boundary='zero')
    start = cw.asarray(RANDOM.random((side, side), np.float32), device=device, copy=True)

    def energy(speed: Array) -> Array:
        last, _ = cw.repeat(steps, (start, start), lambda two: (advance(*two, speed), two[0]))
        return (last**2).sum()

    def peak_bytes() -> int:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024

    speed = start / 2
    before = peak_bytes()
    np.asarray(cw.grad(energy)(speed))
    return (peak_bytes() - before) / (4 * side * side)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('names', nargs='*', help='only these kernels')
    parser.add_argument('--device', default='auto')
    options = parser.parse_args()
    device = cw.Device(options.device)
    gpus = [each.name for each in cw.devices() if each.hardware and each.name != 'cpu']
    sizes = 'gpu' if device.name in gpus else 'cpu'

    if sizes == 'cpu' and not options.names:
        print(f'1,000 steps of a wave hold {states_held(device):.0f} grids at once')
    print(f'{"ms on " + str(device):20}     value      both  ratio    PyTorch  ratio')
    ratios = []
    for folder in ('workloads', 'everyday'):
        cases = json.loads((Path(__file__).parents[1] / folder / f'{folder}.json').read_text())
        for name, case in cases.items():
            if case[sizes]['args'] and name in (options.names or cases):
                ratios.append(measure(name, case[sizes], device))
    print(f'{"Geometric mean":40} {statistics.geometric_mean(ratios):6.2f}')


main()
