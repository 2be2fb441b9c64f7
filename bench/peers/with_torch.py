"""The kernels in PyTorch, on the CPU or on an NVIDIA card."""

import warnings
from collections.abc import Callable, Iterator

from protocol import DEVICE, Array, Job, Peer, Way, inputs_of, requirements

with requirements():
    import torch
    from torch.nn import functional


def convolve(image: Array, weights: Array) -> Array:
    padded = functional.pad(image[None, None], (3, 3, 3, 3), mode="replicate")
    return functional.conv2d(padded, weights[None, None])


def attention(queries: Array, keys: Array, values: Array, causal: bool) -> Array:
    batched = (array.view(1, -1, *array.shape[-2:]) for array in (queries, keys, values))
    return functional.scaled_dot_product_attention(*batched, is_causal=causal)


def batch_norm(batch: Array) -> Array:
    return functional.batch_norm(batch.flatten(1), None, None, training=True)


def stretch_contrast(slices: Array) -> Array:
    rows = slices.flatten(1)
    darkest, brightest = rows.aminmax(dim=1, keepdim=True)
    return (rows - darkest).div_(brightest - darkest)


def depthwise_conv(image: Array, filters: Array) -> Array:
    return functional.conv2d(image[None], filters[:, None], padding=2, groups=len(filters))


def banded(band: Array, b: Array) -> Array:
    windows = functional.pad(b, (0, 0, 16, 16)).unfold(0, 33, 1)
    return torch.bmm(band[:, None], windows.transpose(1, 2))


def lattice_dye(dye: Array, wind: Array) -> Array:
    incoming = torch.stack([
        dye[0],
        torch.cat([dye[2, :, :1], dye[1, :, :-1]], 1),
        torch.cat([dye[2, :, 1:], dye[1, :, -1:]], 1),
        torch.cat([dye[4, :1], dye[3, :-1]]),
        torch.cat([dye[4, 1:], dye[3, -1:]]),
    ])
    drift = torch.stack([torch.zeros_like(wind[0]), wind[0], -wind[0], wind[1], -wind[1]])
    settled = drift.mul_(3).add_(1).mul_(incoming.sum(0) / 6)
    settled[0] *= 2
    return incoming.lerp_(settled, 0.8)


def lattice_collide(sites: Array) -> Array:
    steps = torch.arange(-1.0, 2.0, device=DEVICE)
    directions = torch.stack([steps.repeat(3), steps.repeat_interleave(3)])
    weights = (2 / 3 - directions.abs() / 2).prod(0)
    density = sites.sum(-1, keepdim=True)
    velocity = sites @ directions.T / density
    along = 3 * velocity @ directions
    speed = velocity.square().sum(-1, keepdim=True)
    return sites.lerp(weights * density * (1 + along + 0.5 * along * along - 1.5 * speed), 1.25)


def seven_point(u: Array) -> Array:
    out = -6 * u
    for axis, extent in enumerate(u.shape):
        out.narrow(axis, 1, extent - 1).add_(u.narrow(axis, 0, extent - 1))
        out.narrow(axis, 0, extent - 1).add_(u.narrow(axis, 1, extent - 1))
    return out


FUNCTIONS: dict[str, Callable[..., Array]] = {
    "saxpy": lambda a, b: torch.add(b, a, alpha=2.5),
    "transpose": lambda a: a.t().contiguous(),
    "convolve": convolve,
    "matvec": torch.mv,
    "matmul": torch.mm,

    "softmax": lambda a: a.softmax(1),
    "standardise-columns": lambda a: (a - a.mean(0)) / a.std(0, correction=0),
    "running-total": lambda a: a.cumsum(1),
    "attention": lambda q, k, v: attention(q, k, v, causal=False),
    "conv-layer": lambda a, weights: functional.conv2d(a[None], weights, padding=1).relu_(),
    "triangular": lambda a, b: a.tril() @ b,
    "sparse": torch.matmul,

    "layer-norm": lambda a, gain, bias: functional.layer_norm(a, gain.shape, gain, bias),
    "rms-norm": lambda a, gain: functional.rms_norm(a, gain.shape, gain, 1e-6),
    "log-softmax": lambda a: a.log_softmax(0),
    "batch-norm": batch_norm,
    "stretch-contrast": stretch_contrast,
    "reward-to-go": lambda a: a.flip(1).cumsum(1).flip(1),
    "drawdown": lambda a: a.cummax(1).values.sub_(a),
    "optical-depth": lambda a: a.cumsum(0).sub_(a).mul_(0.01),
    "batched-matmul": torch.bmm,
    "causal-attention": lambda q, k, v: attention(q, k, v, causal=True),
    "depthwise-conv": depthwise_conv,
    "audio-conv": lambda a, filters: functional.conv1d(a[None], filters),
    "strided-conv": lambda a, w, bias: functional.conv2d(a[None], w, bias, stride=2, padding=1),
    "banded": banded,
    "correlate-samples": lambda noise, cholesky: noise @ cholesky.tril(),
    "graph-layer": torch.matmul,
    "ellpack": lambda columns, values, v: v[columns].mul_(values).sum(0),
    "trimmed-mean": lambda frames: frames.sort(0).values[2:6].mean(0),
    "top-three": lambda scores: scores.topk(3).values,
    "lattice-dye": lattice_dye,
    "lattice-collide": lattice_collide,
    "enlarge": lambda a: functional.interpolate(a[None, None], scale_factor=2),
    "seven-point": seven_point,
    "nearest": lambda points, centres: torch.cdist(points, centres).argmin(1),
    "cosine-similarity": lambda a, b: functional.normalize(a) @ functional.normalize(b).T,
    "covariance": lambda samples: samples.T.cov(),
}
# Their first three arguments are made into one sparse matrix before the timing starts.
SPARSE = {"sparse", "graph-layer"}


def ways_for(job: Job) -> Iterator[Way]:
    inputs = [torch.from_numpy(array).to(DEVICE) for array in inputs_of(job)]
    if job["case"] in SPARSE:
        rows = len(inputs[3])
        inputs[:3] = [torch.sparse_csr_tensor(*inputs[:3], size=(rows, rows))]
    function = FUNCTIONS[job["case"]]
    yield Way("", lambda: function(*inputs))


if DEVICE == "cuda":
    with requirements():
        if not torch.cuda.is_available():
            raise ImportError("this PyTorch cannot use CUDA")
warnings.filterwarnings("ignore", "Sparse")
torch.backends.cuda.matmul.allow_tf32 = False
torch.backends.cudnn.allow_tf32 = False
torch.backends.cudnn.benchmark = True
PLACE = torch.cuda.get_device_name() if DEVICE == "cuda" else f"{torch.get_num_threads()} threads"
Peer(
    f"{torch.__version__}, float32 with TF32 off, on {PLACE}",
    ways_for,
    FUNCTIONS,
    wait=torch.cuda.synchronize if DEVICE == "cuda" else lambda: None,
    sample=lambda out, positions: out.reshape(-1)[torch.tensor(positions, device=DEVICE)],
).serve()
