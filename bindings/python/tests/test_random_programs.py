"""A random series of calls must give the interpreter's numbers on a group, and in a pipeline.

The numbers are small integers, so every order of summing them gives the same result.
"""

import random

import cellwise as cw
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

RULES = ['zero', 'clamp', 'wrap']
EXTENTS = [1, 2, 3, 5, 8, 13, 24, 41]


@cw.kernel(dtype='int32')
def blend(cell, a, b, scale, down, across):
    y, x = cell
    return (a[y * scale + down, x] + 2 * b[y - 1, x + across] + 3 * b[y + 1, x] + y) % 17


@cw.kernel(dtype='int32')
def stencil(cell, a, b):
    y, x = cell
    return (a[y - 1, x] + 2 * a[y + 2, x - 1] + 3 * b[y, x + 1]) % 17


@cw.kernel(dtype='int32')
def product(cell, a, b):
    return sum(a[cell.y, k] * b[k, cell.x] for k in range(min(cell.y + 1, len(b)))) % 17


@cw.kernel(dtype='int32')
def look_up(cell, a, b):
    return b[a[cell] - 3, cell.x] + sum(a[cell.y, k] for k in range(a.shape[1])) % 5


@cw.kernel(accumulators='b')
def scatter(cell, a, b):
    b[(cell.y + a[cell]) % b.shape[0], cell.x % b.shape[1]] += a[cell] % 3


@cw.kernel(slices={'column': 0})
def downwards(cell, column):
    for i in range(1, len(column)):
        column[i] = (column[i] + column[i - 1]) % 17


@cw.kernel(slices={'row': 1})
def along(cell, row, b):
    for i in range(1, len(row)):
        row[i] = (row[i] + row[i - 1] + b[cell.x - 1, i]) % 17


def shape_of(dice):
    return dice.choice(EXTENTS), dice.choice(EXTENTS)


def span_of(dice, extent):
    begin = dice.randrange(extent)
    return slice(begin, dice.randint(begin + 1, extent))


def step(dice, a, b):
    """One more array with two axes."""

    def ruled(kernel):
        return kernel.also(boundary={'a': dice.choice(RULES), 'b': dice.choice(RULES)})

    def sized(kernel):
        return ruled(kernel).over(dice.choice([a.shape, b.shape, shape_of(dice)]))

    def region():
        target = b.astype(np.int32).copy()
        ruled(stencil).into(target, tuple(span_of(dice, each) for each in b.shape))(a, b)
        return target

    axis = dice.randrange(2)
    numbers = dice.choice([1, 1, 1, -1, 0, 2]), dice.randint(-9, 9), dice.randint(-2, 2)
    return dice.choice(
        [
            lambda: sized(blend)(a, b, *numbers),
            lambda: sized(stencil)(a, b),
            lambda: ruled(stencil)(a, a),
            lambda: sized(product)(a, b),
            lambda: ruled(look_up)(a, b),
            lambda: scatter(a, b.astype(np.int32)) % 17,
            lambda: downwards(a),
            lambda: along.also(boundary={'b': dice.choice(RULES)})(a, b),
            region,
            lambda: a.astype(dice.choice([np.int8, np.int16])),
            lambda: a.T,
            lambda: a[span_of(dice, a.shape[0]), :: dice.choice([1, -1, 2])],
            lambda: a[:: dice.choice([-1, 2, -3])],
            lambda: a.reshape(a.shape[::-1]),
            lambda: cw.broadcast_to(a[-1], (dice.choice(EXTENTS), a.shape[1])),
            lambda: (a + cw.max(a, axis=axis, keepdims=True)) % 17,
            lambda: (cw.inclusive_scan(a, axis=axis) % 17).astype(np.int32),
        ]
    )()


def program(seed, *arrays):
    dice = random.Random(seed)
    arrays = list(arrays)
    for _ in range(dice.randint(2, 8)):
        arrays.append(step(dice, dice.choice(arrays[-2:]), dice.choice(arrays)))
    return arrays[-1], dice.choice(arrays)


def expect_agreement(run, device, seed):
    dice = random.Random(-seed)
    shapes = [shape_of(dice)] * 2 + [shape_of(dice)]
    numbers = np.random.default_rng(seed)
    # The second call replays a pipeline.
    for _ in range(2):
        inputs = [numbers.integers(17, size=shape, dtype=np.int32) for shape in shapes]
        wanted = program(seed, *(cw.asarray(each, device='reference') for each in inputs))
        found = run(*(cw.asarray(each, device=device) for each in inputs))
        for one, other in zip(found, wanted, strict=True):
            np.testing.assert_array_equal(one, other)


seeds = st.integers(0, 2**32)


@pytest.mark.parametrize('members', [2, 3, 5])
@given(seed=seeds)
def test_a_group_agrees_with_one_device(members, seed):
    group = cw.Device('+'.join(['reference'] * members))
    expect_agreement(lambda *arrays: program(seed, *arrays), group, seed)


@given(seed=seeds)
def test_a_pipeline_agrees_with_separate_calls(device, seed):
    expect_agreement(cw.pipeline(lambda *arrays: program(seed, *arrays)), device, seed)
