"""Each way of writing a kernel has the derivative that finite differences find."""

import math

import cellwise as cw
import numpy as np
import pytest
from derivatives import check_derivatives
from support import assert_close, numbers


def reals(*shape, seed=0):
    return numbers(shape, np.float64, seed + sum(shape))


def check(function, *arrays, shape=None, **settings):
    kernel = cw.kernel(function, **settings)
    return check_derivatives(kernel if shape is None else kernel.over(shape), *arrays)


def gradient_of(function, a, **settings):
    return cw.grad(lambda x: cw.sum(cw.kernel(function, **settings)(x)))(np.array(a))


def test_every_function():
    unary = """sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan sinh
    cosh tanh arcsinh arctanh abs negative square floor"""
    functions = [getattr(np, name) for name in unary.split()]
    functions += [lambda x: np.arccosh(x + 1), lambda x: 1 / math.sqrt(x), math.erf]
    check(lambda cell, a: [f(a[cell]) for f in functions], abs(reals(20)) * 0.4 + 0.1)

    binary = """add subtract multiply divide fmod remainder hypot arctan2 minimum maximum copysign
    logaddexp"""
    pairs = [getattr(np, name) for name in binary.split()] + [lambda x, y: abs(x) ** y]
    check(lambda cell, a, b: [f(a[cell], b[cell]) for f in pairs], reals(20), reals(20, seed=1))


@pytest.mark.parametrize('boundary', ['zero', 'clamp', 'wrap'])
def test_footprints_under_each_rule(boundary):
    def reads(cell, a):
        y, x = cell
        near = a[y - 1, x] * a[y, x + 2] + a[x, y] * a[y + x, x] + a[2 * y - 3, 3 - 2 * x]
        return near + a[y // 2, x // 3] * a[0, 9] + a[y, (x * x) % 5] + a[y, y] * a[y - 20, x + 30]

    def window(cell, a, w):
        y, x = cell
        total = 0.0
        for j in range(len(w)):
            for i in range(w.shape[1]):
                total += a[2 * y + j - 2, x - 2 * i + 1] * w[j, i]
        return total

    check(reads, reals(5, 7), shape=(6, 9), boundary=boundary)
    check(window, reals(9, 8), reals(3, 4), shape=(5, 11), boundary=boundary)


@pytest.mark.parametrize('boundary', ['clamp', 'wrap'])
def test_an_index_with_no_known_bound_needs_no_margin(boundary):
    def walk(cell, a):
        y, x = cell
        total, i = 0.0, 0
        while i < 6 and (i < 2 or x < y):
            i += 1
            total += a[y, x] * a[i, x + 1]
        return total

    check(walk, reals(5, 7), boundary=boundary)


def test_written_out_boundaries():
    def edges(cell, a):
        y, x = cell
        h, w = cell.shape
        periodic = a[(y - 1) % h, (x + 3) % w] * a[(y + 1) % h, x]
        return periodic + a[max(y - 1, 0), min(x + 1, w - 1)] * a[min(max(y + x - 4, 0), h - 1), 0]

    check(edges, reals(6, 8))
    check(edges, reals(5, 3))


def test_flat_indices():
    def flat(cell, a):
        y, x = cell
        return a[y * cell.shape[1] + x] * a[3 * x + y + 1] + a[20 - 2 * y - 5 * x]

    check(flat, reals(24), shape=(4, 6))
    check(lambda cell, a: a[cell.x // 6, cell.x % 6] ** 2, reals(4, 6), shape=24)


def test_loops_whose_bounds_depend_on_the_cell():
    def bounds(cell, a, b):
        x = cell.x
        total = 0.0
        for k in range(x + 1):
            total += a[k] * b[x - k]
        for k in range(x, len(a)):
            total += math.sin(a[k]) * b[x]
        for k in range(max(x - 3, 0), min(x + 4, len(a)), 2):
            for j in range(k):
                total += a[j] * b[k]
        return total

    check(bounds, reals(23), reals(23, seed=1))


def test_branches_and_early_exits():
    def exits(cell, a, b):
        total = 1.0
        for k in range(len(b)):
            if b[k] > 1.8:
                continue
            if a[cell] * b[k] > 2.5:
                return total * total
            if total > 3:
                break
            total += math.exp(b[k]) * a[cell] / 5 if k % 2 else math.cos(total)
        else:
            total *= b[0]
        return total

    check(exits, reals(50), reals(12))


@pytest.mark.parametrize('steps', [0, 1, 7, 300, 70_000])
def test_a_long_recurrence_is_not_cut_short(steps):
    def swing(cell, start, stiffness):
        angle, speed = start[cell], 0.0
        for _ in range(steps):
            speed -= stiffness[0] * math.sin(angle) * 1e-4
            angle += speed * 1e-4
        return angle, speed

    check(swing, reals(5), abs(reals(1)))


def test_while_and_nested_recurrences():
    def newton(cell, a):
        root = a[cell]
        while abs(root * root - a[cell]) > 1e-13:
            root = (root + a[cell] / root) / 2
        return root

    def nested(cell, a):
        x = a[cell]
        for i in range(cell.x + 40):
            y = 0.3
            for _ in range(i % 7):
                y = math.sin(x + y)
            x = 0.9 * x + 0.1 * y * a[i % 5]
        return x

    a = abs(reals(9)) + 0.1
    assert_close(gradient_of(newton, a), 0.5 / np.sqrt(a))
    check(nested, reals(9))


def test_products_minima_and_maxima():
    def joins(cell, a):
        row = a[cell.x]
        product, least, nearest = 1.0, row[0] * 0.5, math.inf
        for each in row:
            product *= each
            least = np.minimum(least, each)
            nearest = np.minimum(nearest, (each - row[1] - 0.3) ** 2)
        return product, least, nearest, row.max(), max(abs(each) for each in row)

    check(joins, reals(4, 11), shape=4)
    check(
        lambda cell, a: a[2 * cell.y : 2 * cell.y + 2, 5 * cell.x : 5 * cell.x + 5].max(),
        reals(6, 10),
        shape=(3, 2),
    )


def test_local_arrays():
    def network(cell, x, w):
        hidden = np.zeros(80)
        for i in range(80):
            hidden[i] = math.tanh(x[cell] * w[i % 9] + hidden[i - 1])
        for i in range(200):
            hidden[(i * 7 + cell.x) % 80] *= hidden[i % 80] * 0.1 + 1
        return hidden[cell.x] + hidden.sum()

    def median(cell, a):
        window = np.empty(5)
        for i in range(5):
            j = i
            while j > 0 and window[j - 1] > a[cell.x + i]:
                window[j] = window[j - 1]
                j -= 1
            window[j] = a[cell.x + i]
        return window[2]

    check(network, reals(6), reals(9))
    check(median, reals(14), shape=10)


def test_what_many_cells_share():
    def layer(cell, x, w, bias):
        y, column = cell
        row = (x[y] - x[y].mean()) / x[y].std()
        weights = np.exp(row - row.max())
        return math.tanh((weights * w[:, column]).sum() / weights.sum() + bias[column])

    def causal(cell, q, v):
        y, x = cell
        total = weighted = 0.0
        for j in range(y + 1):
            weight = math.exp(np.dot(q[y], q[j]) / 30)
            total += weight
            weighted += weight * v[j, x]
        return weighted / total if x != 2 else 0.0

    check(layer, reals(5, 40), reals(40, 6), reals(6), shape=(5, 6))
    check(causal, reals(7, 20), reals(7, 5), shape=(7, 5))


@pytest.mark.parametrize('start', [0.0, 3.0])
def test_a_sum_of_shifted_exponentials(start):
    def shifted(cell, a, shifts):
        result = 0.0
        for shift in shifts:
            shift *= a[cell]
            total = start
            for each in a:
                total += math.exp(each - shift)
            result += math.log(total) * shift
        return result

    check(shifted, reals(40), reals(20, seed=1))


def test_a_state_with_no_derivative():
    def hops(cell, a):
        at, total = cell.x, 0.0
        while at % 7 != 3:
            at = (at * 5 + 1) % 32
            if a[at] > 5:
                break
            total += a[at] * a[cell]
        return total

    check(hops, reals(32))


def test_indices_from_data():
    def sample(cell, image, places):
        at = places[cell] * 2 + 4
        left = math.floor(at)
        return image[left] * (left + 1 - at) + image[left + 1] * (at - left)

    check(lambda cell, places, image: sample(cell, image, places), reals(3000), reals(9))


def test_grids_of_any_rank_and_outputs_of_any_form():
    def outer(cell, a, b):
        p, q, r, s, t = cell
        return [a[p, r, t] * b[q, s], b[s, q]], a[0, 0, t] ** 2, p + q

    check(outer, reals(2, 3, 4), reals(3, 3), shape=(2, 3, 3, 2, 4))
    check(outer, reals(2, 3, 4), reals(3, 3), shape=(2, 3, 3, 2, 4), planar=True)
    check(lambda cell, a: (a * a).sum(), reals(9), shape=())
    check(lambda cell, a, b: a[cell] * b[0], reals(0, 3), reals(2))
    check(lambda cell, a, b: a[cell] * a[cell] + b[cell.x], reals(3), reals(0))


def test_complex_numbers():
    z = numbers(9, np.complex128)
    check(lambda cell, z, a: z[cell] * z[cell.x - 1] / (a[cell] + 3j) + abs(z[cell]), z, reals(9))


def test_views_and_arrays_that_serve_as_numbers():
    mix = cw.kernel(lambda cell, a, b, k: a[cell] * b[cell] * k)

    def through_views(a, b):
        a, b = cw.asarray(a, device='cpu'), cw.asarray(b, device='cpu')
        repeated = cw.broadcast_to(b[::-2, None], (3, 4))
        return mix(a.T[1:4, ::-1], repeated, b[1]), a[2].reshape(5, 1), mix(a, a, a.sum())

    check_derivatives(through_views, reals(4, 5), reals(6))


def test_random_numbers_are_the_same_on_the_way_back():
    dropout = cw.kernel(lambda cell, a: a[cell] * a[cell.x + 1] if cw.random() < 0.5 else 0.0)
    check_derivatives(dropout.also(seed=3), reals(40))

    scale = cw.kernel(lambda cell, a: a[cell] * cw.random())
    for drawing in (scale, scale.also(random=cw.RandomStream(1))):
        values, pullback = cw.vjp(drawing, np.ones((3, 2, 2, 5)))
        assert_close(pullback(np.ones_like(values))[0], values)


@pytest.mark.parametrize('join', ['sum', 'min', 'max'])
def test_accumulators(join):
    def deposit(cell, x, grid):
        at = math.floor(x[cell] * 2 + 3)
        if join == 'sum':
            grid[at] += math.sin(x[cell])
        elif join == 'min':
            grid[at] = min(grid[at], math.sin(9 * x[cell]))
        else:
            grid[at] = max(grid[at], math.sin(9 * x[cell]))
        return x[cell] ** 2

    check(deposit, reals(30), reals(6), accumulators={'grid': join})


def test_own_slices():
    def thomas(cell, d, upper, b):
        for i in range(len(d)):
            pivot = b[cell.x, i] + 5 + (upper[i - 1] if i else 0.0)
            upper[i] = -1 / pivot
            d[i] = (d[i] + (d[i - 1] if i else 0.0)) / pivot
        for i in range(len(d) - 2, -1, -1):
            d[i] -= upper[i] * d[i + 1]

    def relax(cell, column, rate):
        while abs(column[0] - column[1]) > 0.05:
            for i in range(len(column) - 1):
                flow = (column[i + 1] - column[i]) * rate[0]
                column[i] += flow
                column[i + 1] -= flow
        return column[2] ** 2

    check(thomas, reals(5, 30), reals(5, 30), reals(5, 30, seed=1), slices=('d', 'upper'))
    check(relax, reals(4, 6), np.array([0.2]), slices={'column': 0})


def test_a_region():
    root = cw.kernel(lambda cell, a: math.sqrt(a[cell] * a[cell.y, cell.x - 1]))

    def interior(a, b):
        result = cw.asarray(b, device='cpu') * b
        return root.into(result, np.s_[1:3, 1:])(a)

    a = abs(reals(4, 5))
    a[0] = -1
    check_derivatives(interior, a, reals(4, 5, seed=1))


def test_sizes_and_integers_may_change():
    def shifted(cell, a, w, by):
        y, x = cell
        h, width = cell.shape
        return a[(y + by) % h, x] * a[y, min(x + 1, width - 1)] + np.dot(a[y], w) ** 2

    kernel = cw.kernel(shifted)
    for n in range(2, 14):
        for by in (1, -n, 5):
            check_derivatives(
                lambda a, w, by=by: kernel(a, w, by), reals(n, 50 - 3 * n), reals(50 - 3 * n)
            )


def test_kinks():
    assert gradient_of(lambda cell, a: abs(a[cell]), [-1.0, 0, 2]).tolist() == [-1, 0, 1]
    assert gradient_of(lambda cell, a: np.maximum(a[cell], 0), [-1.0, 0, 2]).tolist() == [0, 0.5, 1]
    assert gradient_of(lambda cell, a: a[cell] if a[cell] > 0 else 0.0, [0.0, 2]).tolist() == [0, 1]
    assert gradient_of(lambda cell, a: math.hypot(a[cell], 0), [0.0, -2]).tolist() == [0, -1]
    assert gradient_of(lambda cell, a: math.sqrt(a[cell]), [0.0, 4]).tolist() == [math.inf, 0.25]
    assert gradient_of(lambda cell, a: a[cell] ** a[0], [2.0, 0])[1] == 0
    assert gradient_of(lambda cell, a: a.max(), [3.0, 1, 3, 3, 0, 0]).tolist() == [2, 0, 2, 2, 0, 0]


def test_both_modes_share_a_tie_with_the_start_of_a_loop():
    def best(cell, a):
        top = a[0, 0]
        for row in a[1:]:
            for each in row:
                if each < 5:
                    top = max(top, each)
        return top

    kernel, a = cw.kernel(best).over(1), np.array([[2.0, 2], [2, 1], [7, 2], [2, 0]])
    [slope] = check_derivatives(kernel, a, is_smooth=False)
    assert (slope / slope.sum()).tolist() == [[0.25, 0], [0.25, 0], [0, 0.25], [0.25, 0]]
    check_derivatives(cw.kernel(lambda cell, a: a.max()).over(1), np.ones(3), is_smooth=False)


def test_smooth_functions_at_special_points():
    """Their formulas have cases there, which a derivative must not fall into."""

    def formulas(cell, zero, one):
        x, u, v = zero[0], one[0], one[1]
        root, turned = np.sqrt(complex(4 * u, x)), np.sqrt(complex(x, v))
        return [
            u**v, u ** (v + 1.5), (2 * u) ** x, x ** (int(v + 0.5) + 1), math.pow(u, 2 * v),
            np.sin(x % (2 * math.pi)), np.sin(x % (-2 * math.pi)), math.erfc(x), math.erf(x),
            np.logaddexp(x, 0.0), np.logaddexp(u, v), math.hypot(x, u), np.var(one),
            root.real, root.imag, turned.real, turned.imag,
            (complex(x, x) ** int(v + 0.5)).real, (complex(x, x) ** int(v + 1.5)).imag,
        ]  # fmt: skip

    kernel, points = cw.kernel(formulas).over(1), (np.zeros(1), np.ones(2))
    weights = reals(1, 19)
    check_derivatives(kernel, *points)
    check_derivatives(cw.grad(lambda *each: (kernel(*each) * weights).sum(), (0, 1)), *points)
    assert [cw.grad(lambda x, p: x**p)(1.0, p) for p in (2, 2.0, 5, 0.5)] == [2, 2, 5, 0.5]
    assert cw.jvp(lambda a: 1 / (1 + np.exp(-a)), (-1000.0,), (1.0,))[1] == 0


def test_an_untaken_branch_brings_no_nan():
    def guarded(cell, a):
        x = a[cell]
        root, ratio = math.sqrt(x), math.sin(x) / x
        total = 0.0
        for k in range(len(a)):
            total += x * math.log(a[k]) if a[k] > 0 else 0.0
        return (x * root if x > 0 else 0.0) + (ratio if x != 0 else 1.0) + np.where(x > 0, total, x)

    a = np.array([-1.0, 0.0, 4.0])
    kernel = cw.kernel(guarded)
    assert np.isfinite(gradient_of(guarded, a)).all()
    assert np.isfinite(cw.jvp(kernel, (a,), (np.ones(3),))[1]).all()

    def unless_missing(cell, x, w):
        total = np.dot(x[cell.x], w)
        return total**2 if cell.x != 1 else 0.0

    x = reals(3, 60)
    x[1] = np.nan
    rows = cw.kernel(unless_missing).over(3)
    assert np.isfinite(cw.grad(lambda w: cw.sum(rows(x, w)))(reals(60))).all()

    pick = cw.kernel(lambda cell, a, b: b[cell] if a[cell] > 0 else 0.0)
    assert cw.grad(lambda a: pick(a, a * np.sqrt(a)).sum())(a).tolist() == [0, 0, 3]


def test_16_bit_floats():
    square = cw.kernel(lambda cell, a: np.float16(a[cell] * 3) * a[cell], dtype='float16')
    a = np.array([0.5, -2, 0], np.float16)
    slope = cw.grad(lambda a: cw.sum(square(a)))(a)
    assert (slope.dtype, slope.tolist()) == (np.float16, [3, -12, 0])


def test_every_device(any_device):
    def layer(cell, a, w):
        y, x = cell
        total = 0.0
        for k in range(3):
            total += a[y, x + k - 1] * w[k, 0]
        for k in range(len(w)):
            total += w[k, 1] / (1 + (x - w[k, 2]) ** 2 + w[k, 0] ** 2)
        return total / (9 + total * total)

    kernel = cw.kernel(layer, precision='single')
    arrays = numbers((5, 6)), numbers((40, 3))
    slope = cw.grad(lambda a, w: kernel(a, w).sum(), (0, 1))
    assert_close(slope(*(cw.asarray(each, device=any_device) for each in arrays)), slope(*arrays))
