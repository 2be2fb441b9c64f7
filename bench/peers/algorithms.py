"""PyTorch's times for cellwise-algorithms: a name and milliseconds on each line.

Usage: algorithms.py COUNT BINS FFT_SIDE
"""

import statistics
import sys
import time
from collections.abc import Callable

try:
    import torch
except ImportError as error:
    sys.exit(f"{error}. Put a python3 that has PyTorch first on PATH.")

QUEUE = 20


def milliseconds(call: Callable[[], object]) -> float:
    """The time of one call in a queue, once the clocks have risen."""
    times: list[float] = []
    while len(times) < 8 or sum(times[1:]) * QUEUE < 400:
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(QUEUE):
            call()
        torch.cuda.synchronize()
        times.append((time.perf_counter() - start) * 1000 / QUEUE)
    return statistics.median(times[-5:])


def main() -> None:
    count, bins, side = map(int, sys.argv[1:])
    values = torch.rand(count, device="cuda")
    square = torch.rand(side, side, dtype=torch.complex64, device="cuda")
    calls: dict[str, Callable[[], object]] = {
        "sort": lambda: torch.sort(values, stable=True),
        "sum": values.sum,
        "argmin": values.argmin,
        "scan": lambda: values.cumsum(0),
        "histogram": lambda: torch.histc(values, bins, 0, 1),
        "fft": lambda: torch.fft.fft2(square),
        "compact": lambda: values[values > 0.5],
    }
    for name, call in calls.items():
        print(name, milliseconds(call))


if __name__ == "__main__":
    main()
