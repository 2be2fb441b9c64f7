"""plain.cu on an NVIDIA card, compiled and launched through CuPy."""

import functools
import math
from collections.abc import Iterator

from protocol import Array, Job, Peer, Way, inputs_of, requirements

with requirements():
    import cupy

LINE_BLOCKS = [(64, 1), (128, 1), (256, 1), (512, 1)]
GRID_BLOCKS = [(16, 16), (32, 8), (128, 2), (256, 1)]
MOST_BLOCKS_ALONG_Y = 65535


def ways_for(job: Job) -> Iterator[Way]:
    module = cupy.RawModule(code=job["plain"], options=("--use_fast_math", "-std=c++17"))
    extents = cupy.zeros(3, "int32")
    module.get_function("count_threads")((1,), (1,), (extents,))
    width, height, depth = extents.tolist()

    kernel = module.get_function("run")
    out = cupy.zeros(job["count"], "float32")
    arrays = (*map(cupy.asarray, inputs_of(job)), out)

    def launch(grid: tuple[int, int, int], block: tuple[int, int]) -> Array:
        kernel(grid, block, arrays)
        return out

    for block in LINE_BLOCKS if height == 1 else GRID_BLOCKS:
        grid = (math.ceil(width / block[0]), math.ceil(height / block[1]), depth)
        fits = math.prod(block) <= kernel.max_threads_per_block
        if fits and grid[1] <= MOST_BLOCKS_ALONG_Y:
            yield Way(f"{block[0]}x{block[1]}", functools.partial(launch, grid, block))


Peer(
    "plain kernels with --use_fast_math, in the fastest of four block shapes",
    ways_for,
    wait=cupy.cuda.runtime.deviceSynchronize,
    sample=lambda out, positions: out[cupy.asarray(positions)],
).serve()
