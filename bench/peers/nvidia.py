"""The benchmark's peers on an NVIDIA card: plain CUDA through CuPy, and PyTorch.

The benchmark starts this script. ../peers.hpp describes what it reads and prints.
"""

import json
import math
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypedDict

try:
    import cupy
    import torch
except ImportError as error:
    sys.exit(f"{error}. Install CuPy and PyTorch, or give --python an interpreter that has them.")


class Argument(TypedDict):
    key: int
    count: int
    size: list[int]


class Job(TypedDict):
    workload: str
    size: list[int]
    count: int
    constants: dict[str, int]
    arguments: list[Argument]
    sample: list[int]


class Answer(TypedDict):
    workload: str
    peer: str
    detail: str
    median_ms: float
    values: list[float]


Tensor = Any
Call = Callable[[], Tensor]

# The numbers of tools/support/random.hpp.
RANDOM_SOURCE = r"""
__device__ unsigned scramble(unsigned bits) {
  bits = (bits ^ (bits >> 16)) * 0x85ebca6bu;
  bits = (bits ^ (bits >> 13)) * 0xc2b2ae35u;
  return bits ^ (bits >> 16);
}
extern "C" __global__ void fill(float* out, unsigned key, unsigned count) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = (scramble(scramble(i) ^ key) >> 8) / 16777216.0f;
}
"""


def address(tensor: Tensor) -> Any:
    """A tensor as a pointer argument of a CuPy kernel."""
    return cupy.uint64(tensor.data_ptr())


def random_tensor(argument: Argument) -> Tensor:
    count = argument["count"]
    tensor = torch.empty(argument["size"][::-1], dtype=torch.float32, device="cuda")
    cupy.RawKernel(RANDOM_SOURCE, "fill")(
        (math.ceil(count / 256),),
        (256,),
        (address(tensor), cupy.uint32(argument["key"]), cupy.uint32(count)),
    )
    torch.cuda.synchronize()
    return tensor


def queue_ms(call: Call, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        call()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1000


def median_queue_ms(call: Call, calls: int, most: int, budget_ms: float) -> float:
    times: list[float] = []
    while len(times) < 3 or (len(times) < most and sum(times) < budget_ms):
        times.append(queue_ms(call, calls))
    return statistics.median_high(times)


def time_calls(call: Call) -> float:
    """As time_calls in tools/support/timing.hpp."""
    latency_ms = median_queue_ms(call, 1, 21, 100)
    calls = int(min(max(500 / latency_ms, 1), 20))
    return median_queue_ms(call, calls, 9, 600) / calls


def warm_up() -> None:
    """As kGpuWarmUpMs in tools/support/timing.hpp."""
    values = torch.zeros(1 << 26, device="cuda")
    queue_ms(lambda: values.add_(1), 1)
    spent_ms = 0.0
    while spent_ms < 1000:
        spent_ms += queue_ms(lambda: values.add_(1), 20)


def fastest(calls: list[Call]) -> Call:
    for call in calls:
        queue_ms(call, 1)
    return min(calls, key=lambda call: median_queue_ms(call, 2, 3, 0))


def plain_cuda(job: Job, inputs: list[Tensor]) -> list[Call]:
    """The kernel with each of the usual block shapes."""
    width, height = job["size"]
    sizes = {"WIDTH": width, "HEIGHT": height, "N": job["constants"].get("n", 1)}
    source = "".join(f"constexpr int {name} = {size};\n" for name, size in sizes.items())
    source += Path(__file__).with_name("plain.cu").read_text(encoding="utf-8")
    name = job["workload"].replace("-", "_")
    kernel = cupy.RawKernel(source, name, options=("--use_fast_math",))
    out = torch.zeros(job["count"], dtype=torch.float32, device="cuda")
    addresses = tuple(address(tensor) for tensor in [*inputs, out])

    def with_block(block: tuple[int, int]) -> Call:
        grid = (math.ceil(width / block[0]), math.ceil(height / block[1]))

        def call() -> Tensor:
            kernel(grid, block, addresses)
            return out

        return call

    blocks = [(128, 1), (256, 1), (512, 1)] if height == 1 else [(16, 16), (32, 8), (256, 1)]
    return [with_block(block) for block in blocks]


def convolve(image: Tensor, weights: Tensor) -> Tensor:
    padded = torch.nn.functional.pad(image[None, None], (3, 3, 3, 3), mode="replicate")
    return torch.nn.functional.conv2d(padded, weights[None, None])


TORCH_FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    "saxpy": lambda a, b: torch.add(b, a, alpha=2.5),
    "transpose": lambda a: a.t().contiguous(),
    "convolve": convolve,
    "matvec": lambda a, v: torch.mv(a, v.view(-1)),
    "matmul": torch.mm,
}


def measure(job: Job, peer: str, detail: str, calls: list[Call]) -> Answer:
    call = fastest(calls)
    median_ms = time_calls(call)
    result = call()
    torch.cuda.synchronize()
    return {
        "workload": job["workload"],
        "peer": peer,
        "detail": f"{detail}, on {torch.cuda.get_device_name()}",
        "median_ms": median_ms,
        "values": result.reshape(-1)[torch.tensor(job["sample"], device="cuda")].tolist(),
    }


def run(job: Job) -> list[Answer]:
    inputs = [random_tensor(argument) for argument in job["arguments"]]
    detail = "one thread a cell, --use_fast_math, the fastest of three block shapes"
    answers = [measure(job, "CUDA", detail, plain_cuda(job, inputs))]
    if job["workload"] in TORCH_FUNCTIONS:
        function = TORCH_FUNCTIONS[job["workload"]]
        detail = f"{torch.__version__}, float32 with TF32 off"
        answers.append(measure(job, "PyTorch", detail, [lambda: function(*inputs)]))
    return answers


def main() -> None:
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    jobs: list[Job] = json.load(sys.stdin)
    warm_up()
    json.dump([answer for job in jobs for answer in run(job)], sys.stdout)


if __name__ == "__main__":
    main()
