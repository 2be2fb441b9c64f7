"""The kernels in Taichi, on fields. It runs each outermost loop in parallel."""

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import Any

from protocol import CORES, Array, Job, Peer, Way, inputs_of, output_for, requirements

# Taichi would ask its makers' server for a newer version.
os.environ["TI_SKIP_VERSION_CHECK"] = "ON"
with requirements():
    import taichi as ti

# A kernel is compiled for its fields, and so for their sizes.
Field: Any = ti.template()


def saxpy(a: Field, b: Field, out: Field) -> None:
    for x in range(out.shape[0]):
        out[x] = 2.5 * a[x] + b[x]


def transpose(a: Field, out: Field) -> None:
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            out[y, x] = a[x, y]


def jacobi(u: Field, source: Field, out: Field) -> None:
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            if x == 0 or y == 0 or x == out.shape[1] - 1 or y == out.shape[0] - 1:
                out[y, x] = u[y, x]
            else:
                around = u[y, x - 1] + u[y, x + 1] + u[y - 1, x] + u[y + 1, x]
                out[y, x] = 0.25 * (around + source[y, x])


def convolve(image: Field, weights: Field, out: Field) -> None:
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            total = 0.0
            for j, i in ti.static(ti.ndrange(7, 7)):
                row = ti.min(ti.max(y + j - 3, 0), out.shape[0] - 1)
                column = ti.min(ti.max(x + i - 3, 0), out.shape[1] - 1)
                total += image[row, column] * weights[j, i]
            out[y, x] = total


def matvec(a: Field, v: Field, out: Field) -> None:
    for x in out:
        total = 0.0
        for i in range(v.shape[0]):
            total += a[x, i] * v[i]
        out[x] = total


def matmul(a: Field, b: Field, out: Field) -> None:
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            out[y, x] = 0
        for k in range(b.shape[0]):
            factor = a[y, k]
            for x in range(out.shape[1]):
                # On a field, += would be atomic.
                out[y, x] = out[y, x] + factor * b[k, x]


def nbody(bodies: Field, out: Field) -> None:
    for body in range(out.shape[0]):
        total = ti.Vector([0.0, 0.0, 0.0])
        for i in range(out.shape[0]):
            offset = ti.Vector([bodies[i, k] - bodies[body, k] for k in ti.static(range(3))])
            inverse = ti.rsqrt(offset.norm_sqr() + 0.01)
            total += offset * (bodies[i, 3] * inverse * inverse * inverse)
        for k in ti.static(range(3)):
            out[body, k] = total[k]


def mandelbrot(out: Field) -> None:
    for y, x in out:
        cr = x / out.shape[1] * 3 - 2
        ci = y / out.shape[0] * 3 - 1.5
        zr, zi, steps = 0.0, 0.0, 0
        while steps < 256 and zr * zr + zi * zi <= 4:
            zr, zi = zr * zr - zi * zi + cr, 2 * zr * zi + ci
            steps += 1
        out[y, x] = steps


def option_price(spots: Field, terms: Field, out: Field) -> None:
    for x in out:
        spot = 50 + 100 * spots[x]
        years = 0.25 + 2 * terms[x]
        spread = 0.3 * ti.sqrt(years)
        d = (ti.log(spot / 100) + 0.065 * years) / spread - ti.Vector([0.0, spread])
        cdf = 1 / (1 + ti.exp(-1.5976 * d - 0.070566 * d * d * d))
        out[x] = spot * cdf[0] - 100 * ti.exp(-0.02 * years) * cdf[1]


def softmax(a: Field, out: Field) -> None:
    for y in range(out.shape[0]):
        top = a[y, 0]
        for x in range(out.shape[1]):
            top = ti.max(top, a[y, x])
        total = 0.0
        for x in range(out.shape[1]):
            out[y, x] = ti.exp(a[y, x] - top)
            total += out[y, x]
        for x in range(out.shape[1]):
            out[y, x] = out[y, x] / total


def standardise_columns(a: Field, out: Field) -> None:
    for x in range(out.shape[1]):
        total, squares = 0.0, 0.0
        for y in range(out.shape[0]):
            total += a[y, x]
            squares += a[y, x] * a[y, x]
        mean = total / out.shape[0]
        scale = ti.rsqrt(squares / out.shape[0] - mean * mean)
        for y in range(out.shape[0]):
            out[y, x] = (a[y, x] - mean) * scale


def running_total(a: Field, out: Field) -> None:
    for y in range(out.shape[0]):
        total = 0.0
        for x in range(out.shape[1]):
            total += a[y, x]
            out[y, x] = total


def attention(q: Field, keys: Field, values: Field, out: Field) -> None:
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            out[y, x] = 0
        total = 0.0
        for j in range(keys.shape[0]):
            score = 0.0
            for k in range(out.shape[1]):
                score += q[y, k] * keys[j, k]
            weight = ti.exp(score / 8)
            total += weight
            for x in range(out.shape[1]):
                out[y, x] = out[y, x] + weight * values[j, x]
        for x in range(out.shape[1]):
            out[y, x] = out[y, x] / total


def conv_layer(image: Field, weights: Field, out: Field) -> None:
    for z, y, x in out:
        total = 0.0
        for c in range(image.shape[0]):
            for j, i in ti.static(ti.ndrange(3, 3)):
                if 0 <= y + j - 1 < out.shape[1] and 0 <= x + i - 1 < out.shape[2]:
                    total += image[c, y + j - 1, x + i - 1] * weights[z, c, j, i]
        out[z, y, x] = ti.max(total, 0)


def triangular(a: Field, b: Field, out: Field) -> None:
    ti.loop_config(block_dim=8)
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            out[y, x] = 0
        for k in range(y + 1):
            factor = a[y, k]
            for x in range(out.shape[1]):
                out[y, x] = out[y, x] + factor * b[k, x]


def sparse(starts: Field, columns: Field, values: Field, v: Field, out: Field) -> None:
    for x in out:
        total = 0.0
        for k in range(starts[x], starts[x + 1]):
            total += values[k] * v[columns[k]]
        out[x] = total


def median(a: Field, out: Field) -> None:
    for y, x in out:
        window = ti.Vector.zero(float, 9)
        for i in range(9):
            row, column, v = y + i // 3 - 1, x + i % 3 - 1, 0.0
            if 0 <= row < out.shape[0] and 0 <= column < out.shape[1]:
                v = a[row, column]
            j = i
            while j > 0 and window[j - 1] > v:
                window[j] = window[j - 1]
                j -= 1
            window[j] = v
        out[y, x] = window[4]


EX = [0, 1, 0, -1, 0, 1, -1, -1, 1]
EY = [0, 0, 1, 0, -1, 1, 1, -1, -1]
SHARE = [4 / 9] + [1 / 9] * 4 + [1 / 36] * 4


def fluid(f: Field, out: Field) -> None:
    for y, x in ti.ndrange(out.shape[1], out.shape[2]):
        arriving = ti.Vector.zero(float, 9)
        for q in ti.static(range(9)):
            arriving[q] = f[q, (y - EY[q]) % out.shape[1], (x - EX[q]) % out.shape[2]]
        mass = arriving.sum()
        u, v = arriving.dot(ti.Vector(EX)) / mass, arriving.dot(ti.Vector(EY)) / mass
        for q in ti.static(range(9)):
            along = EX[q] * u + EY[q] * v
            settled = 1 + 3 * along + 4.5 * along * along - 1.5 * (u * u + v * v)
            out[q, y, x] = arriving[q] + 1.2 * (SHARE[q] * mass * settled - arriving[q])


FUNCTIONS: list[Callable[..., None]] = [
    saxpy, transpose, jacobi, convolve, matvec, matmul, nbody, mandelbrot, option_price,
    softmax, standardise_columns, running_total, attention, conv_layer, triangular, sparse,
    median, fluid,
]
KERNELS = {function.__name__.replace("_", "-"): function for function in FUNCTIONS}


def field_of(array: Array) -> Array:
    field = ti.field(ti.i32 if array.dtype == "int32" else ti.f32, array.shape)
    field.from_numpy(array)
    return field


def ways_for(job: Job) -> Iterator[Way]:
    # Starting anew frees the fields of the job before.
    with contextlib.redirect_stdout(None):
        ti.init(arch=ti.cpu, cpu_max_num_threads=CORES, offline_cache=False, unrolling_limit=0)
    function = KERNELS[job["case"]]
    # Taichi fails on `-> None`, and takes this for no results.
    function.__annotations__["return"] = ()
    kernel = ti.kernel(function)
    fields = [field_of(array) for array in (*inputs_of(job), output_for(job))]

    def call() -> Array:
        kernel(*fields)
        return fields[-1]

    yield Way("", call)


Peer(
    f"{'.'.join(map(str, ti.__version__))}, on {CORES} threads",
    ways_for,
    KERNELS,
    wait=ti.sync,
    sample=lambda out, positions: out.to_numpy().reshape(-1)[positions],
).serve()
