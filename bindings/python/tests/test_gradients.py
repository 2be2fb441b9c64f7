"""Derivatives of whole functions: algorithms, loops, nesting, and the ways to call for them."""

import sys
import threading

import cellwise as cw
import numpy as np
import pytest
from derivatives import check_derivatives
from support import ROOT, assert_close, numbers, run


def reals(*shape, seed=0):
    return numbers(shape, np.float64, seed + sum(shape))


@cw.kernel(boundary='clamp')
def wave(cell, now, before, speed):
    x = cell.x
    return 2 * now[x] - before[x] + 0.01 * speed[x] ** 2 * (now[x - 1] - 2 * now[x] + now[x + 1])


def test_the_forms_of_arguments_and_results():
    def loss(scale, model, name):
        value = (model['w'][0] * model['w'][1]).sum() * scale
        return value, {'name': name, 'twice': value * 2}

    model = {'w': [np.array([1.0, 2]), np.array([3, 4], np.float32)], 'nothing': None}
    (value, extras), (by_scale, by_model) = cw.value_and_grad(loss, (0, 1), True)(2.0, model, 'a')
    assert (value, extras, by_scale) == (22, {'name': 'a', 'twice': 44}, 11)
    assert by_model['nothing'] is None
    assert [(each.dtype, each.tolist()) for each in by_model['w']] == [
        (np.float64, [6, 8]),
        (np.float32, [2, 4]),
    ]
    assert isinstance(cw.grad(cw.sum)(cw.asarray([1.0], device='cpu')), cw.Array)
    assert cw.grad(lambda a: np.float64(3))(np.ones(2)).tolist() == [0, 0]


def test_numpy_arrays_mix_with_those_that_vary():
    model = cw.kernel(lambda cell, x, w: x[cell] * w[0] + w[1])
    x, y = np.array([1.0, 2]), np.array([3.0, 3])
    assert cw.grad(lambda w: cw.sum((model(x, w) - y) ** 2))(np.array([1.0, 0])).tolist() == [
        -8,
        -6,
    ]


def test_an_argument_is_apart_from_the_same_array_elsewhere():
    a = cw.asarray([2.0, 3], device='cpu')
    assert cw.grad(lambda x: (x * a).sum())(a).tolist() == [2, 3]
    assert cw.grad(lambda x: (x * cw.stop_gradient(x)).sum())(a).tolist() == [2, 3]
    assert cw.grad(lambda x: (x * x).sum())(cw.broadcast_to(a[0], 3)).tolist() == [4, 4, 4]


def test_a_pullback_serves_many_times():
    _, pullback = cw.vjp(lambda a: (a * a, a.sum()), np.array([1.0, 2]))
    assert pullback((np.array([1.0, 0]), None))[0].tolist() == [2, 0]
    assert pullback((np.array([0.0, 1]), 1.0))[0].tolist() == [1, 5]


@pytest.mark.parametrize(
    'function',
    [
        lambda a: (cw.sum(a), cw.sum(a, 0), cw.mean(a, (0, 2), keepdims=True)),
        lambda a: (cw.min(a), cw.max(a, 1), cw.max(a, -1)),
        lambda a: cw.reduce(a, lambda x, y: x * y, 2),
        lambda a: (cw.inclusive_scan(a, 1), cw.inclusive_scan(a, 2, backward=True)),
        lambda a: (cw.inclusive_scan(a.ravel()), cw.exclusive_scan(a.ravel())),
        lambda a: cw.inclusive_scan(a, 2, combine=lambda x, y: x + y + x * y / 9),
        lambda a: (cw.sort(a.ravel()), *cw.sort_by(a[0, 0], a[1, 1], descending=True)),
        lambda a: cw.compact(a, lambda x: x > 0.3)[0],
        lambda a: cw.scatter_add(np.arange(19) % 6 - 1, a[0, 0], 4),
        lambda a: (cw.fft(a), cw.ifft(cw.fft(a, [1]) * a, [2, 0])),
        lambda a: (cw.rfft(a), cw.irfft(cw.rfft(a, [1, 2]) * 2j, 19, [1, 2])),
        lambda a: cw.irfft(cw.fft(a[0, 0]), 36),
    ],
)
def test_algorithms(function):
    check_derivatives(function, reals(2, 3, 19))


def test_algorithms_in_float32(device):
    def loss(a):
        kept, _ = cw.compact(a, a > 0)
        counts = cw.histogram(a, 2, (-2, 2)).astype(np.float32)
        parts = cw.sort(a) * cw.inclusive_scan(a) + kept * a.max() + abs(cw.fft(a))
        return parts.sum() + (cw.scatter_add(cw.argsort(a) % 2, a, 2) * counts).sum()

    a = numbers(12)
    slope = cw.grad(loss)(cw.asarray(a, device=device))
    np.testing.assert_allclose(slope, cw.grad(loss)(a.astype(np.float64)), atol=1e-4)


def test_ties_share_equally():
    assert cw.grad(cw.max)(np.array([1.0, 5, 5, 5, 5])).tolist() == [0, 0.25, 0.25, 0.25, 0.25]


@pytest.mark.parametrize('rounds', [0, 3, 17, 150])
def test_repeat(rounds):
    def run(start, speed):
        speed = cw.asarray(speed, device='cpu') * 1

        def step(state, index):
            now, before = state
            return wave(now, before, speed) + 1e-3 * np.sin(now * index / 9), now

        return cw.repeat(rounds, (start, start), step)

    check_derivatives(run, reals(12), reals(12, seed=1))


def test_nested_loops_with_random_numbers_and_escaping_arrays():
    shake = cw.kernel(lambda cell, u: u[cell] * (0.99 + 0.02 * cw.random()))

    def run(a):
        drawing, kept = shake.also(random=cw.RandomStream(5)), []

        def inner(u):
            kept.append(drawing(u))
            del kept[3:]
            return np.sin(drawing(u)) * 0.1 + u * 0.9

        return cw.repeat(20, a, lambda u: cw.repeat(25, u, inner) + a), kept[2]

    check_derivatives(run, reals(5))


def test_repeat_until():
    def root(a):
        step = lambda x: x + (a - x * x) / 20  # noqa: E731
        x, rounds = cw.repeat_until(9999, a, step, lambda x: cw.Below(abs(x * x - a).max(), 1e-12))
        assert rounds.item() > 100
        return x.sum()

    a = np.array([0.5, 2.0])
    np.testing.assert_allclose(cw.grad(root)(a), 0.5 / np.sqrt(a), rtol=1e-9)


def test_pipelines_inside_and_outside():
    def loss(u, speed):
        return (cw.repeat(20, (u, u), lambda s: (wave(*s, speed), s[0]))[0] ** 2).sum()

    arrays = reals(9), reals(9, seed=1)
    wanted = cw.grad(loss, (0, 1))(*arrays)
    assert_close(cw.grad(cw.pipeline(loss), (0, 1))(*arrays), wanted)
    recorded = cw.pipeline(cw.grad(loss, (0, 1)))
    recorded(reals(9, seed=2), arrays[0])
    assert_close(recorded(*arrays), wanted)


def test_derivatives_of_derivatives():
    def layer(cell, a, w):
        y, x = cell
        state = a[y, x]
        for k in range(len(w)):
            state = np.sin(state * w[k]) + a[y - 1, k]
        return state * np.exp(a[y]).sum() if state > 0 else a[y].max() ** 2

    def sweep(cell, row):
        for i in range(1, len(row)):
            row[i] *= np.cos(row[i - 1])

    kernel, sweeping = cw.kernel(layer, boundary='clamp'), cw.kernel(sweep, slices='row')

    def loss(a, w):
        return (sweeping(kernel(a, w) / 99) ** 2).max(1).sum()

    a, w = reals(3, 20), reals(4)
    check_derivatives(cw.grad(loss, (0, 1)), a, w)
    check_derivatives(lambda a, w: cw.jvp(loss, (a, w), (a, w))[1], a, w)
    assert cw.grad(cw.grad(cw.grad(lambda x: x**5)))(2.0) == 240


def test_a_second_derivative_where_the_first_is_zero():
    assert cw.grad(cw.grad(lambda x: (np.sqrt(x) - 2) ** 2))(4.0) == 0.125


def test_nested_derivations_keep_their_variables_apart():
    assert cw.grad(lambda x: x * cw.grad(lambda y: x + y)(x))(3.0) == 1
    assert cw.grad(lambda x: cw.jvp(lambda y: x * y * y, (x,), (x,))[1])(3.0) == 54


def test_a_derivative_of_ones_own():
    rounding = cw.with_derivative(np.floor, lambda a, result, cotangent: cotangent * 2)
    scaled = cw.with_derivative(
        lambda a, k, b: (np.asarray(a) * k, b), lambda a, k, b, results, c: (c[0] * k, None, None)
    )
    a = np.array([0.5, 1.5])
    assert cw.grad(lambda a: (rounding(a) * a).sum())(a).tolist() == [1, 4]
    assert cw.jvp(rounding, (a,), (a,))[1].tolist() == [1, 3]
    assert cw.grad(lambda a: sum(scaled(a, 3, a)).sum())(a).tolist() == [3, 3]


def test_a_derivative_of_ones_own_for_nested_arguments():
    a = np.array([0.5, 1.5])
    pair = cw.with_derivative(lambda ab: ab[0] * ab[1], lambda ab, result, c: (c * 10, c * 100))
    assert cw.grad(lambda a: pair((a, a)).sum())(a).tolist() == [110, 110]
    mixed = cw.with_derivative(
        lambda a, rest: a * rest['b'] * rest['k'],
        lambda a, rest, result, c: (c, {'b': c * rest['k'], 'k': None}),
    )
    assert cw.grad(lambda a: mixed(a, {'k': 7, 'b': a}).sum())(a).tolist() == [8, 8]


def test_a_derivative_of_ones_own_is_not_run_again_in_a_long_loop():
    random = np.random.default_rng(0)
    noise = cw.with_derivative(
        lambda a: random.uniform(0.5, 1.5, a.shape), lambda a, result, cotangent: 0 * cotangent
    )
    product = cw.value_and_grad(lambda a: cw.repeat(40, a, lambda u: u * noise(u)).sum())
    value, slope = product(np.ones(1))
    assert slope[0] == pytest.approx(value, rel=1e-12)


def test_rounds_that_take_a_gradient_are_alike():
    def loss(w):
        return (w * w).sum()

    @cw.pipeline
    def fit(w):
        w, _ = cw.repeat_until(
            50, w, lambda w: w - 0.25 * cw.grad(loss)(w), lambda w: cw.Below(loss(w), 0.1)
        )
        return w * 2

    assert fit(np.ones(2)).tolist() == [0.25, 0.25]


@pytest.mark.parametrize(
    'wrap',
    [
        cw.pipeline,
        lambda slope: cw.pipeline(lambda a: cw.repeat(40, a, lambda u: u - 0.01 * slope(u))),
        lambda slope: lambda a: cw.stop_gradient(slope(a)),
        lambda slope: lambda a: cw.argsort(slope(a)),
    ],
)
def test_a_gradient_keeps_its_fault(device, wrap):
    @cw.kernel
    def positive_square(cell, a):
        assert a[cell] > 0
        return a[cell] * a[cell]

    function = wrap(cw.grad(lambda a: positive_square(a).sum()))
    assert np.asarray(function(cw.asarray([1, 2], np.float32, device))).shape == (2,)
    with pytest.raises(cw.KernelFault):
        np.asarray(function(cw.asarray([1, -2], np.float32, device)))


def test_a_fault_reaches_the_gradient(device):
    @cw.kernel(precision='single')
    def positive(cell, a):
        assert a[cell] > 0
        return a[cell]

    with pytest.raises(cw.KernelFault):
        np.asarray(cw.grad(lambda a: positive(a).sum())(cw.asarray(numbers(9), device=device)))


def on_another_thread(a):
    errors = []

    def work():
        try:
            a * 2
        except cw.Error as error:
            errors.append(error)

    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    raise errors[0]


@pytest.mark.parametrize(
    ('function', 'argument', 'message'),
    [
        (lambda a: a, np.ones(2), 'that of one float, and the function gives \\[2\\]'),
        (lambda a: (a.sum(), 1), np.ones(2), 'has_aux=True'),
        (cw.sum, np.ones(2, int), 'with respect to floats'),
        (lambda a: float(a[0]), np.ones(2), 'stop_gradient'),
        (lambda a: np.linalg.det(a), np.eye(2), 'stop_gradient'),
        (lambda a: cw.kernel(lambda cell: a[0]).over(1)().sum(), np.ones(2), 'stop_gradient'),
        (lambda a: cw.with_derivative(lambda b: a * b, None)(a).sum(), np.ones(2), 'captured'),
        (lambda a: cw.with_derivative(abs, lambda *e: e[0][1:])(a).sum(), np.ones(2), 'goes with'),
        (on_another_thread, np.ones(2), 'another thread'),
    ],
)
def test_mistakes(function, argument, message):
    with pytest.raises(cw.Error, match=message):
        cw.grad(function)(argument)


def test_derivatives_must_fit():
    with pytest.raises(cw.ArgumentError, match=r'tangent 0 is \[3\]'):
        cw.jvp(abs, (np.ones(2),), (np.ones(3),))
    with pytest.raises(cw.ArgumentError, match='arranged'):
        cw.vjp(lambda a: (a, a), np.ones(2))[1](np.ones(2))


def test_the_example_recovers_its_obstacle(tmp_path):
    run(sys.executable, ROOT / 'examples/obstacle.py', cwd=tmp_path)
    assert cw.load(tmp_path / 'obstacle.png', 'cpu').shape == (256, 512, 4)
