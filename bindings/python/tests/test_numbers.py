"""Operators and functions mean what they do on NumPy's scalars."""

import cmath
import itertools
import math
import operator

import cellwise as cw
import numpy as np
import pytest
from support import assert_close, by_python, check, numbers

INTEGERS = 'int8 uint8 int16 uint16 int32 uint32 int64 uint64'.split()
ARITHMETIC = [
    operator.add,
    operator.sub,
    operator.mul,
    operator.truediv,
    operator.floordiv,
    operator.mod,
]
BITWISE = [operator.and_, operator.or_, operator.xor, operator.lshift, operator.rshift]
COMPARISONS = [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]


def edges(dtype):
    if np.dtype(dtype).kind == 'f':
        return np.array([0, -0.0, 1, -1, 0.3, 2.5, -7.5, 1e9, np.inf, -np.inf, np.nan], dtype)
    if np.dtype(dtype).kind == 'b':
        return np.array([False, True])
    limits = np.iinfo(dtype)
    wanted = [0, 1, -1, 2, 7, -7, 31, 32, 64, 100, limits.min, limits.max, limits.max // 3]
    return np.array([each for each in wanted if limits.min <= each <= limits.max], dtype)


def each_pair(cell, functions, a, b):
    return tuple(function(a[cell.y], b[cell.x]) for function in functions)


def check_pairs(functions, a, b):
    shape = (len(a), len(b))
    got = cw.kernel(each_pair, math='strict').on('reference').over(shape)(tuple(functions), a, b)
    wanted = by_python(each_pair, shape, functions, a, b)
    for function, ours, theirs in zip(functions, got, wanted, strict=True):
        assert ours.dtype == theirs.dtype, function
        np.testing.assert_array_equal(ours, theirs, err_msg=str(function))


@pytest.mark.parametrize('first', [*INTEGERS, 'float32', 'float64', 'bool'])
def test_operators_on_every_pair_of_types(first):
    for second in [*INTEGERS, 'float32', 'float64']:
        is_whole = np.result_type(first, second).kind in 'iu'
        check_pairs(ARITHMETIC + COMPARISONS + BITWISE * is_whole, edges(first), edges(second))


def test_booleans():
    check_pairs(
        [operator.add, operator.mul, operator.truediv, *BITWISE[:3], *COMPARISONS],
        edges(bool),
        edges(bool),
    )
    check(lambda cell: (cell.x > 1) + (cell.x > 2) - True, shape=(5,))


@pytest.mark.parametrize('dtype', ['uint8', 'int32', 'float32', 'float64'])
def test_a_literal_takes_the_type_of_what_it_meets(dtype):
    def literals(cell, a):
        v = a[cell]
        return v * 3, 100 - v, v * 0.1, v // 7, v % 7, v**2, -v, abs(v), v > 2.5, v <= 2.5, 3.0 == v

    a = numbers(40, dtype)
    for got, wanted in zip(cw.kernel(literals)(a), by_python(literals, a.shape, a), strict=True):
        assert got.dtype == wanted.dtype
        assert_close(got, wanted)


def whole_numbers(cell, n):
    a, b = (cell.y - 4) * n, 2 * cell.x - 7
    return [a // b, a % b, a // 4, a % 4, a >> 3, a & b, a | b, a ^ b, ~a, min(a, b), abs(a), a < b]


@pytest.mark.parametrize('n', [3, 2**29, 2**40 + 1])
def test_ints_divide_downwards_at_any_size(n):
    check(whole_numbers, n, shape=(9, 8))


def test_ints_past_32_bits_are_exact_on_a_device_without_them(device):
    def hashed(cell, seed):
        state = seed + cell.x
        for _ in range(5):
            state = (state * 6364136223846793005 + 1442695040888963407) % 2**61
        return [state % 1000003, state >> 40, -state // 12345678901, (state & 0xFFFF) << 3]

    got = cw.kernel(hashed).on(device).over(50)(2**40)
    assert_close(got, by_python(hashed, (50,), 2**40))


def test_an_int_becomes_the_nearest_float32(device):
    def scaled(cell, a):
        return a[cell] * ((cell.x - 20) * 2**37 + 2**17 + cell.x % 2)

    a = np.ones(40, np.float32)
    np.testing.assert_array_equal(cw.kernel(scaled).on(device)(a), by_python(scaled, (40,), a))


def test_an_int_that_outgrows_64_bits_is_a_fault():
    @cw.kernel
    def factorial(cell):
        product = 1
        for k in range(1, cell.x + 1):
            product *= k
        return product

    assert factorial.over(21)().tolist() == [math.factorial(n) for n in range(21)]
    with pytest.raises(cw.KernelFault, match='outgrown 64 bits'):
        factorial.over(22)()


def test_a_counter_goes_past_32_bits():
    def count(cell, start):
        n = start
        while n % 7 != cell.x:
            n += 1
        return n

    check(count, 2**31 - 3, shape=(7,))


def test_an_int_that_does_not_fit_what_it_meets_is_a_fault():
    kernel = cw.kernel(lambda cell, a: a[cell] + cell.x)
    assert kernel(np.zeros(256, np.uint8))[-1] == 255
    with pytest.raises(cw.KernelFault, match='does not fit the uint8'):
        kernel(np.zeros(257, np.uint8))


def test_an_index_far_outside_is_outside():
    a = np.arange(1, 5, dtype=np.float32)
    far = np.array([2**32, 2**32 + 1, -(2**32), 1])
    gather = cw.kernel(lambda cell, indices, a: a[indices[cell]])
    assert gather(far, a).tolist() == [0, 0, 0, 2]
    assert gather.also(boundary='clamp')(far, a).tolist() == [4, 4, 1, 2]


def test_python_floats_are_doubles():
    check(lambda cell, t: (t + cell.x) - 1e12, 1e12, shape=(5,))
    check(lambda cell, a, t: a[cell] * (t - 1e12), numbers(5), 1e12 + 0.5)
    check(lambda cell, a: float(a[cell]) * 1e300, numbers(5))


def test_python_floats_that_only_meet_float32_need_no_doubles(any_device):
    def weighted(cell, a, scale):
        weight = 0.1 if cell.x % 2 else (0.2, 0.3)[cell.x // 4]
        return a[cell] * weight * scale

    check(weighted, numbers(8), 0.7, device=any_device)


def test_a_device_without_doubles_warns_or_refuses():
    ramp = cw.kernel(lambda cell, n: cell.x / n).on('gles31').over(4)
    with pytest.warns(cw.PrecisionWarning, match='float32'):
        assert ramp(4).dtype == np.float32
    assert ramp.also(precision='single')(4).tolist() == [0, 0.25, 0.5, 0.75]
    with pytest.raises(cw.DeviceError, match="float64.*'cpu'"):
        cw.kernel(lambda cell, a: a[cell] * 2).on('gles31')(np.ones(3))


def test_single_precision_makes_no_float64():
    kernel = cw.kernel(lambda cell, a: (a[cell] / 255, np.sqrt(cell.x), cell.x), precision='single')
    assert [each.dtype for each in kernel(numbers(4, np.uint8))] == [
        np.float32,
        np.float32,
        np.int32,
    ]


def applied(cell, functions, *arrays):
    return tuple(function(*[each[cell] for each in arrays]) for function in functions)


def check_functions(functions, *arrays, same_types=True):
    got = cw.kernel(applied)(tuple(functions), *arrays)
    wanted = by_python(applied, arrays[0].shape, functions, *arrays)
    for function, ours, theirs in zip(functions, got, wanted, strict=True):
        assert ours.dtype == theirs.dtype or not same_types, function
        assert_close(ours, theirs)


@pytest.mark.parametrize('dtype', ['float32', 'float64', 'int16', 'int32'])
def test_numpys_functions(dtype):
    unary = """sqrt cbrt exp2 log log2 log10 log1p sin cos tanh arcsin arccos arctan arcsinh arccosh
    arctanh floor ceil trunc rint round sign abs fabs square negative isnan isinf isfinite signbit
    radians degrees logical_not real imag conj float32 float64"""
    binary = """hypot arctan2 minimum maximum fmin fmax copysign fmod remainder floor_divide
    logaddexp logical_and logical_or logical_xor add less"""
    a, b = numbers(50, dtype), numbers(50, dtype, seed=1)
    check_functions([getattr(np, name) for name in unary.split()], a)
    check_functions([getattr(np, name) for name in binary.split()], a, b)


@pytest.mark.parametrize('dtype', ['float32', 'float64'])
def test_maths_functions(dtype):
    unary = """sqrt exp expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh
    atanh floor ceil fabs radians degrees isnan isinf isfinite erf erfc"""
    a, b = abs(numbers(50, dtype)) * 0.49, numbers(50, dtype, seed=1)
    check_functions(
        [*(getattr(math, name) for name in unary.split()), int, float, round, abs, bool],
        a,
        same_types=False,
    )
    check_functions(
        [math.pow, math.hypot, math.atan2, math.fmod, math.copysign, pow, min, max],
        a,
        b,
        same_types=False,
    )


def test_a_function_of_math_keeps_float32():
    check(lambda cell, a: math.exp(a[cell]), numbers(5), dtype=np.float32)
    check(lambda cell: math.sqrt(cell.x), shape=(5,))


@pytest.mark.parametrize(
    ('dtype', 'largest', 'error'), [('float32', 9, 2e-6), ('float64', 26, 1e-14)]
)
def test_the_error_function_keeps_its_digits(dtype, largest, error):
    x = np.concatenate([np.linspace(-6, largest, 3000), 10.0 ** -np.arange(20)]).astype(dtype)
    for function in (math.erf, math.erfc):
        got = cw.kernel(applied)((function,), x)
        np.testing.assert_allclose(got, [function(each) for each in x], rtol=error)


def test_min_and_max_treat_nan_as_python_and_numpy_do():
    check_pairs(
        [min, max, np.minimum, np.maximum, np.fmin, np.fmax], edges('float32'), edges('float32')
    )


def test_powers():
    check(lambda cell: [2**cell.x, cell.x**3, (-1) ** cell.x, cell.x**cell.x], shape=(15,))
    check(
        lambda cell, a: [a[cell] ** -2, abs(a[cell]) ** 0.5, 2 ** a[cell], a[cell] ** cell.x],
        numbers(9, np.float64),
    )
    a = np.array([1, -1, 0, np.nan, np.inf, -np.inf, 2])
    check_pairs([operator.pow, operator.pow], a, a)


def test_rounding():
    halves = np.arange(-6, 7) / 2
    check(
        lambda cell, a: [round(a[cell]), int(a[cell]), math.floor(a[cell]), math.ceil(a[cell])],
        halves,
    )
    check(lambda cell, a: round(a[cell], 2), numbers(9, np.float64))
    with pytest.raises(cw.KernelFault, match='NaN, or too large'):
        cw.kernel(lambda cell, a: int(a[cell]))(np.array([np.nan]))


@pytest.mark.parametrize('dtype', ['complex64', 'complex128'])
def test_complex_numbers(dtype):
    a, b = numbers(30, dtype), numbers(30, dtype, seed=1)
    check_functions([*ARITHMETIC[:4], operator.pow, operator.eq], a, b)
    check_functions(
        [abs, np.conj, np.angle, np.exp, np.log, np.sqrt, np.real, np.imag, np.isnan], a
    )
    check_functions([cmath.exp, cmath.phase, cmath.sqrt], a, same_types=False)
    check(lambda cell, a, w: 2 / a[cell] ** 3 + w * a[cell].real - 1j, a, 1 + 2j)


def test_mandelbrot_in_complex_numbers():
    def escape(cell, limit):
        c = complex(cell.x / 8 - 2, cell.y / 8 - 1)
        z = 0
        for n in range(limit):
            z = z * z + c
            if abs(z) > 2:
                return n
        return limit

    check(escape, 20, shape=(16, 24))


def test_scalars_keep_their_types():
    a = numbers(4, np.uint8)
    for scalar in [
        3,
        2.5,
        True,
        np.float32(0.1),
        np.float64(0.1),
        np.int8(-3),
        np.uint64(2**63),
        np.array(2.5),
        np.True_,
    ]:
        check(lambda cell, a, k: a[cell] * k, a, scalar)


def test_floats_of_16_bits_are_read_as_float32():
    a = numbers(9, np.float16)
    assert_close(cw.kernel(lambda cell, a: a[cell] * 1e6)(a), a.astype(np.float32) * 1e6)
    check(lambda cell, a: np.float16(a[cell]) * 3, a)


def test_gcd_and_divmod():
    check(
        lambda cell: [math.gcd(cell.y * 6, cell.x - 4), *divmod(cell.y - 3, cell.x + 1)],
        shape=(9, 9),
    )


def test_random_numbers_follow_the_seed(device):
    noise = cw.kernel(lambda cell: [cw.random(), cw.random()]).over(2000)
    first = noise.also(seed=1)()
    np.testing.assert_array_equal(noise.also(seed=1).on(device)(), first)
    assert abs(first.mean() - 0.5) < 0.02 and first.min() >= 0 and first.max() < 1
    streamed = noise.also(random=cw.RandomStream(1))
    draws = [streamed(), streamed(), noise()]
    np.testing.assert_array_equal(draws[0], first)
    assert all((a != b).any() for a, b in itertools.combinations(draws, 2))


@pytest.mark.parametrize('dtype', [np.int8, np.int32, np.int64, np.uint8])
def test_fmod_of_integers_at_their_limits(dtype):
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    a = np.array([least, least + 1, 0, 3, 7, most, most - 2] + [-1, -3, -7] * (least < 0), dtype)
    check(lambda cell, a: np.fmod(a[cell.y], a[cell.x]), a, shape=(len(a), len(a)))


def test_a_long_minimum_sees_the_nan_that_opposite_infinities_add_up_to():
    @cw.kernel
    def shortest(cell, a, b):
        best = np.float32(1000)
        for k in range(a.shape[1]):
            best = np.minimum(best, a[cell.y, k] + b[k, cell.x])
        return best

    a, b = numbers((64, 64)), numbers((64, 64), seed=1)
    a[3, 5], b[5, 40] = np.inf, -np.inf
    with np.errstate(invalid='ignore'):
        wanted = (a[:, :, None] + b).min(axis=1)
    np.testing.assert_array_equal(shortest.on('cpu')(a, b), wanted)
