"""The algorithms and pipelines, against NumPy."""

import cellwise as cw
import numpy as np
import pytest
from support import assert_close, numbers


@pytest.mark.parametrize('axis', [None, 0, -1, (0, 2), ()])
def test_reductions(device, axis):
    a = numbers((3, 40, 5))
    u = cw.asarray(a, device=device)
    for name in (
        'sum',
        'mean',
        'min',
        'max',
        *['argmin', 'argmax'] * (not isinstance(axis, tuple)),
    ):
        for keepdims in (False, True):
            assert_close(
                getattr(cw, name)(u, axis, keepdims=keepdims),
                np.asarray(getattr(np, name)(a, axis, keepdims=keepdims)),
            )


@pytest.mark.parametrize('dtype', ['bool', 'uint8', 'int32', 'float64', 'complex64'])
def test_sums_have_numpys_types(dtype):
    a = numbers(3000, dtype)
    for got, wanted in [
        (cw.sum(a), a.sum()),
        (cw.mean(a), a.mean()),
        (cw.inclusive_scan(a[:99]), a[:99].cumsum()),
    ]:
        assert type(got) is np.ndarray and got.dtype == wanted.dtype
        assert_close(got, np.asarray(wanted))


def test_functions_that_join(device):
    a = abs(numbers((4, 30))) + 0.5
    u = cw.asarray(a, device=device)
    assert_close(cw.reduce(u, lambda x, y: x * y, 0), a.prod(0))
    assert_close(cw.inclusive_scan(u, 1, combine=max), np.maximum.accumulate(a, 1))
    assert_close(cw.inclusive_scan(u, 0, backward=True), a[::-1].cumsum(0)[::-1])
    assert_close(cw.exclusive_scan(u), (a.cumsum() - a.ravel()).reshape(a.shape))
    whole = numbers(50, np.int32)
    assert cw.reduce(
        cw.asarray(whole, device=device), np.bitwise_xor
    ).item() == np.bitwise_xor.reduce(whole)


def test_a_reduction_serves_as_a_number(device):
    a = numbers(9)
    u = cw.asarray(a, device=device)
    shifted = cw.kernel(lambda cell, a, top, where: a[cell] - top + a[where])
    assert_close(shifted(u, cw.max(u), cw.argmin(u)), a - a.max() + a.min())


@pytest.mark.parametrize('dtype', ['float32', 'int32', 'float64', 'int64'])
def test_selecting_counting_and_sorting(dtype):
    a = numbers(500, dtype)
    for keep in (a > 0, lambda x: x > 0):
        kept, count = cw.compact(a, keep)
        assert_close(kept[:count], a[a > 0])
    assert_close(cw.histogram(a, 8, (-2, 2)), np.histogram(a, 8, (-2, 2))[0])
    indices = np.arange(500) % 7
    assert_close(cw.bincount(indices, 5), np.bincount(indices)[:5])
    assert_close(cw.scatter_add(indices, a, 7), np.bincount(indices, a))
    order = np.argsort(a, kind='stable')
    assert_close(
        (cw.sort(a), cw.argsort(a), cw.sort(a, descending=True)), (a[order], order, a[order][::-1])
    )
    assert_close(cw.sort_by(a, indices), (a[order], indices[order]))


def test_fourier_transforms():
    a = numbers((6, 10), np.float64)
    assert_close(cw.fft(a), np.fft.fftn(a))
    assert_close(cw.ifft(cw.fft(a, 0), 0), a + 0j)
    assert_close(cw.rfft(a), np.fft.rfftn(a))
    assert_close(cw.irfft(cw.rfft(a), 10), a)


square = cw.kernel(lambda cell, a: a[cell] ** 2)
halve = cw.kernel(lambda cell, a: a[cell] * 0.5)


def test_a_pipeline_fuses_and_replays(device):
    recorded = []

    @cw.pipeline
    def energy(a, scale, *, offsets):
        recorded.append(type(scale))
        scaled = square(a) * scale + offsets[0]
        return scaled > 1, (cw.sum(scaled),)

    a = numbers(100)
    u = cw.asarray(a, device=device)
    for scale in (2, 2, 0.5):
        flags, (total,) = energy(u, scale, offsets=(u, 1))
        assert flags.dtype == bool
        assert_close((flags, total), (a**2 * scale + a > 1, np.asarray(np.sum(a**2 * scale + a))))
    assert recorded == [int, float]
    assert len(cw.pipeline(lambda a: halve(square(a)) + 1).listing(u).splitlines()) == 1


def test_a_pipeline_gives_numpy_for_numpy():
    a = numbers(9)
    result = cw.pipeline(lambda a: square(a[::2]) + square(np.ones(5, np.float32)))(a)
    assert type(result) is np.ndarray
    assert_close(result, a[::2] ** 2 + 1)
    with pytest.raises(cw.Error, match='pipeline'):
        cw.pipeline(lambda a: a * float(a[0]))(a)
    with pytest.raises(ZeroDivisionError):
        cw.pipeline(lambda a: 1 / 0)(a)


@pytest.mark.parametrize('wrap', [lambda function: function, cw.pipeline])
def test_loops(wrap):
    a = np.array([8.0, 3.0])
    assert wrap(lambda a: cw.repeat(3, a, halve))(a).tolist() == [1, 0.375]
    swapped = wrap(lambda a: cw.repeat(3, (a, a), lambda pair, index: (pair[1] + index, pair[0])))(
        a
    )
    assert [each.tolist() for each in swapped] == [[10, 5], [9, 4]]

    def small(state):
        return cw.Below(cw.max(state), 1.5)

    last, rounds = wrap(lambda a: cw.repeat_until(50, a, halve, small))(a)
    assert (last.tolist(), rounds) == ([1, 0.375], 3)
    last, rounds = wrap(
        lambda a: cw.repeat_until(2, a, lambda state: (halve(state), small(state)))
    )(a)
    assert (last.tolist(), rounds) == ([2, 0.75], 2)


def test_a_step_keeps_its_index_in_a_copy_of_its_kernel():
    step = cw.kernel(lambda cell, a, index: a[cell] + index)
    for each in (step, step.over(2), step.on('cpu'), step.also(math='strict')):
        assert cw.repeat(4, np.zeros(2), each).tolist() == [6, 6]


def test_a_pipelines_results_keep_their_types():
    a = np.array([-1, 2], np.float32)
    by_flag = cw.pipeline(lambda a, tests: a > 0 if tests else a * 2)
    assert [by_flag(a, each).dtype for each in (True, False, True)] == [bool, np.float32, bool]
    by_number = cw.pipeline(lambda a, n: a > 0 if n else a * 2)
    assert by_number(a, 1).dtype == bool
    with pytest.raises(cw.ArgumentError, match='in the same places'):
        by_number(a, 0)
    assert by_number(a, 1).dtype == bool


def test_booleans_add_up_to_counts():
    counts = cw.scatter_add(np.array([0, 0, 1, 0]), np.array([True, True, False, True]), 2)
    assert (counts.dtype.kind, counts.tolist()) == ('i', [3, 0])


add = cw.kernel(lambda cell, a, b: a[cell] + b[cell])


def test_a_pipeline_takes_a_host_array_as_it_is_at_each_use(device):
    shift = np.zeros(4, np.float32)

    @cw.pipeline
    def shifted(a):
        for i in range(3):
            shift[:] = i
            a = add(a, shift[::2])
        return a

    start = cw.zeros(2, np.float32, device)
    assert shifted(start).tolist() == [3, 3]
    shift[:] = 100
    assert shifted(start).tolist() == [3, 3]


def test_a_pipeline_writes_only_into_its_own_arrays():
    outside, ones = cw.zeros(2, np.float64, 'cpu'), np.ones(2)
    with pytest.raises(cw.ArgumentError, match='from outside'):
        cw.pipeline(lambda a: add.into(outside)(outside, a))(ones)
    assert outside.tolist() == [0, 0]
    own = cw.pipeline(lambda a: add.into(cw.zeros(2, a.dtype, a.device), np.s_[1:])(a, a))
    assert own(ones).tolist() == [0, 2]
    assert cw.pipeline(lambda a: add.into(a, np.s_[1:])(a, a))(ones).tolist() == [1, 2]


def test_a_number_in_a_pipeline_may_change_its_type():
    warm_up = cw.pipeline(lambda a, step: a * min(1, step / 100))
    assert [warm_up(np.ones(1), step)[0] for step in (50, 100, 25, 200)] == [0.5, 1, 0.25, 1]


def test_a_kernel_that_can_be_interrupted_fuses_into_a_reduction():
    energy, a = cw.pipeline(lambda a: (a * a).sum()), numbers(4096, np.float64)
    assert energy.listing(a).startswith('apply + sum')
    assert_close(energy(a), np.asarray(a @ a))
