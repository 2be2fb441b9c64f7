"""Statements, helpers, tuples and lists."""

import colorsys
import dataclasses
import functools
import gc
import math
import weakref
from typing import NamedTuple

import cellwise as cw
import helpers_elsewhere
import numpy as np
import pytest
from support import assert_close, by_python, check, numbers

SCALE = 2.0
TABLE = np.arange(1000.0)


def test_matmul(any_device):
    def matmul(cell, a, b):
        row, column = cell
        total = 0.0
        for k in range(a.shape[1]):
            total += a[row, k] * b[k, column]
        return total

    check(matmul, numbers((5, 7)), numbers((7, 3)), shape=(5, 3), device=any_device)


def test_the_cell():
    check(
        lambda cell: [*cell, cell[0], cell[-1], cell.x, cell.y, cell.z, *cell.shape, len(cell)],
        shape=(2, 3),
    )
    check(lambda cell, a: a[cell] + sum(cell), numbers((2, 1, 3, 2, 2, 2), np.int32))
    check(lambda cell: 7, shape=())
    assert cw.kernel(lambda cell, a: a[cell])(np.zeros((0, 3))).shape == (0, 3)


def test_branches_and_early_returns():
    def classify(cell, a):
        v = a[cell]
        if v < -1:
            return 0
        elif -1 <= v < 0 or cell.x == 3:
            kind = 1
        else:
            if not v > 1.5 and cell.x % 2:
                return v
            kind = 2
        return kind * v if cell.x in (1, 4, 9) else kind

    check(classify, numbers(40), dtype=np.float32)


def test_and_and_or_give_an_operand():
    check(lambda cell: [cell.x and 7, cell.x % 2 or -1, cell.x > 1 and cell.x < 4], shape=(6,))


def test_loops_with_break_continue_and_else():
    def search(cell, a):
        found = -1
        for i in range(len(a)):
            if i == cell.x:
                continue
            for j in range(i, 0, -2):
                if a[j] > a[cell] + 2:
                    break
            else:
                found += 10
                continue
            found += j
            if found > 60:
                break
        else:
            found = -found
        n = cell.x + 1
        while n != 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            found += 1
            if found == 5:
                break
        else:
            found += 1000
        return found

    check(search, numbers(12))


def test_ranges():
    def sums(cell):
        start, stop, step = cell.z - 3, cell.y - 3, (-2, -1, 1, 3)[cell.x]
        steps = range(start, stop, step)
        return [sum(steps), len(steps), sum(i * k for i, k in enumerate(reversed(steps)))]

    check(sums, shape=(7, 7, 4))


def test_a_variable_gets_the_type_that_it_comes_to_have():
    def brightest(cell, image):
        best = 0
        for value in image[cell.x]:
            if value > best:
                best = value
        return best

    def darkest(cell, image):
        best = 1000
        for value in image[cell.x]:
            best = value if value < best else best
        return best

    image = numbers((4, 9), np.uint8)
    check(brightest, image, shape=(4,))
    check(darkest, image, shape=(4,), dtype=np.int64)


def test_a_name_may_be_used_again_for_something_else():
    def reuse(cell, a):
        t = (1, 2)
        for k in range(3):
            t = a[k]
            t = t, t
        t = cell.x
        return t

    check(reuse, numbers(4))


def test_a_variable_from_the_last_iteration():
    def jumps(cell, a):
        largest = 0.0
        for k in range(cell.x + 1):
            if k > 0:
                largest = max(largest, abs(a[k] - previous))  # noqa: F821
            previous = a[k]
        return largest + previous + k

    check(jumps, numbers(9))


def test_an_unassigned_variable_is_a_fault():
    @cw.kernel
    def last(cell, a):
        for k in range(cell.x):
            value = a[k]
        return value

    with pytest.raises(cw.KernelFault, match="'value' is read before"):
        last(numbers(3))


def test_tuples_swap_and_nest():
    def fibonacci(cell):
        pair = 0, 1
        for _ in range(cell.x):
            a, b = pair
            pair = b, a + b
        (first, *rest), last = (*pair, 5), 6
        return first, rest[0] + rest[1] + last, pair == (1, 1)

    check(fibonacci, shape=(80,))


def test_tables():
    moves = ((0, 1), (1, 0), (0, -1), (-1, 0))
    weights = [0.5, 0.25]

    def walk(cell):
        dy, dx = moves[cell.x % 4]
        total = sum(a * b for a, b in moves[:3]) + weights[-(cell.x % 2)]
        for index, (a, b) in enumerate(moves):
            if index > cell.x:
                break
            total += a - 2 * b
        return [dy, dx, total, TABLE[cell.x * 100], TABLE[3], TABLE[-1], len(TABLE)]

    check(walk, shape=(7,))


def test_lists_that_are_written():
    def counts(cell, a):
        bins = [0] * 4
        for value in a[: cell.x]:
            bins[value % 4] += 1
        window = [0.0, 0.0, 0.0]
        alias = window
        alias[cell.x % 3] = a[cell] / 2
        return bins, window, sorted(bins)

    check(counts, numbers(12, np.int32))


def test_generators_and_comprehensions():
    def statistics(cell, a):
        row = a[cell.x]
        near = [row[i] - row[i + 1] for i in range(3)]
        return [
            sum(x * y for x, y in zip(row, a[0], strict=True)),
            max(row[i] * row[j] for i in range(len(row)) for j in range(i) if i != cell.x),
            min(near),
            any(x > 1.5 for x in row),
            all([x < 1.9 for x in near]),
            math.prod(row),
        ]

    check(statistics, numbers((6, 5)), shape=(6,))


class Ray(NamedTuple):
    origin: float
    direction: float


def advance(ray, by=1):
    if by > 2:
        return Ray(ray.origin + by * ray.direction, -ray.direction)
    return ray


def test_helpers():
    def twice(function, value):
        return function(function(value))

    def multiplier(factor):
        return lambda value: value * factor

    def everything(cell, a):
        def shifted(value, *, by=cell.x):
            return value + by + offset

        offset = 1
        ray = advance(Ray(a[cell], direction=a[0]), by=cell.x)
        offset += 1
        return [
            twice(shifted, ray.origin),
            twice(multiplier(ray.direction), 2),
            helpers_elsewhere.amplified(a[cell], offset=2),
            colorsys.rgb_to_yiq(a[cell], 1, 0)[1],
        ]

    check(everything, numbers(6, np.float64))


def test_objects_and_their_methods():
    @dataclasses.dataclass
    class Medium:
        speed: float

        def delay(self, distance):
            return distance / self.speed

    medium = Medium(4.0)
    doubled = functools.partial(math.pow, 2)
    check(lambda cell: medium.delay(cell.x) + medium.speed + doubled(cell.x), shape=(4,))


def test_globals_are_taken_when_the_kernel_is_made(monkeypatch):
    weights = np.ones(3)
    offset = 1

    @cw.kernel
    def scaled(cell):
        return (
            SCALE * weights[cell.x]
            + offset
            + helpers_elsewhere.amplified(0.0, helpers_elsewhere.GAIN)
        )

    monkeypatch.setitem(globals(), 'SCALE', 5.0)
    monkeypatch.setattr(helpers_elsewhere, 'GAIN', 50)
    weights[:] = 9
    offset = 100
    assert scaled.over(3)().tolist() == [6, 6, 6]


def test_a_large_global_array_goes_to_each_device(device):
    table = numbers(500)
    check(lambda cell, a: table[cell.x * 50] * a[cell], numbers(9), device=device)


def test_arguments_of_other_kinds():
    @cw.kernel
    def blend(cell, a, weights=(1, 2), *, mode='sum', extra=None, function=abs):
        value = a[cell] * weights[0] + weights[1] if mode == 'sum' else a[cell]
        return function(value) if extra is None else value + extra[cell]

    a = numbers(4)
    for arguments, keywords in [
        ((), {}),
        (((3, 0.5),), {}),
        ((), {'mode': 'none', 'function': math.sin}),
        ((), {'extra': a}),
    ]:
        assert_close(
            blend(a, *arguments, **keywords),
            by_python(blend.function, (4,), a, *arguments, **keywords),
        )
    assert blend(extra=np.zeros(9), a=a).shape == (4,)
    assert blend([1, -5]).tolist() == [3, 3]


def test_functions_that_were_arguments_are_not_kept_for_ever(monkeypatch):
    monkeypatch.setattr('cellwise._definition._MOST_PASSED_FUNCTIONS', 2)
    apply, passed = cw.kernel(lambda cell, a, function: function(a[cell])), []
    for shift in range(5):

        def shifted(value, shift=shift):
            return value + shift

        assert apply(np.zeros(1), shifted).tolist() == [shift]
        passed.append(weakref.ref(shifted))
    gc.collect()
    assert [each() is not None for each in passed] == [False, False, False, True, True]
    assert apply.compilations == 5


def test_code_is_shared_between_calls():
    kernel = cw.kernel(lambda cell, a, k: a[cell] * k)
    for k in (0.5, 1.5, 2.5):
        assert kernel.over(4).also(seed=1)(np.ones(4), k).tolist() == [k] * 4
    assert kernel.compilations == 1


def test_boundaries():
    a = np.array([1.0, 2, 3])
    before = cw.kernel(lambda cell, a, b: [a[cell.x - 1], b[cell.x + 1], a[-1]])
    assert before(a, a).T.tolist() == [[0, 1, 2], [2, 3, 0], [3, 3, 3]]
    assert before.also(boundary='clamp')(a, a).T.tolist() == [[1, 1, 2], [2, 3, 3], [3, 3, 3]]
    assert before.also(boundary={'a': 'wrap'})(a, a).T.tolist() == [[3, 1, 2], [2, 3, 0], [3, 3, 3]]
    with pytest.raises(cw.KernelFault, match="out of range.*'a'"):
        before.also(checked=True, boundary={'b': 'wrap'})(a, a)


def test_assert_and_raise():
    @cw.kernel
    def root(cell, a):
        assert a[cell] >= 0, 'a negative number'
        guess, rounds = 1.0, 0
        while True:
            guess = (guess + a[cell] / guess) / 2
            rounds += 1
            if abs(guess * guess - a[cell]) < 1e-9:
                return guess
            if rounds > 20:
                raise ValueError('no convergence')

    assert_close(root(np.array([4.0, 9.0])), np.array([2.0, 3.0]))
    with pytest.raises(cw.KernelFault, match='AssertionError: a negative number'):
        root(np.array([-4.0]))
    with pytest.raises(cw.KernelFault, match=r'test_language.py:\d+: ValueError'):
        root(np.array([1e300]))


def collatz_steps(number):
    steps = 0
    while number != 1:
        number = number // 2 if number % 2 == 0 else 3 * number + 1
        steps += 1
    return steps


def test_an_assertion_keeps_a_cell_from_a_loop_that_would_not_end():
    @cw.kernel
    def steps(cell, a):
        assert a[cell] > 0, 'not positive'
        return collatz_steps(a[cell])

    assert steps(np.array([3, 1])).tolist() == [7, 0]
    with pytest.raises(cw.KernelFault, match='not positive'):
        steps(np.array([3, 0]))


def test_shared_work_is_not_done_for_a_loop_that_does_not_run():
    @cw.kernel
    def weighted(cell, a, weights, count):
        total = 0
        for j in range(count):
            total += collatz_steps(a[j]) * weights[cell.x, j]
        return total

    a, weights = np.full(200, 3, np.int32), np.ones((4000, 200), np.int32)
    for count in (200, 199, 198):
        assert weighted.over(4000)(a, weights, count)[0] == 7 * count
    assert weighted.over(4000)(0 * a, weights, 0)[0] == 0


def test_outputs():
    pair = cw.kernel(lambda cell: ([cell.x, 2 * cell.x], [0.5] * 9, cell.x > 0)).over(3)
    assert [(each.shape, each.dtype) for each in pair()] == [
        ((3, 2), np.int64),
        ((3, 9), np.float64),
        ((3,), bool),
    ]
    assert pair.also(planar=True, dtype=np.uint8)()[0].tolist() == [[0, 1, 2], [0, 2, 4]]


def test_python_runs_the_function_for_one_cell(capsys):
    @cw.kernel
    def chatty(cell, a):
        """Its docstring."""
        print(cell.y, cell.shape)
        return a[cell]

    assert chatty.function(cw.Cell((1, 0), (2, 2)), np.eye(2)) == 0
    assert capsys.readouterr().out == '1 (2, 2)\n'
    assert (chatty.__name__, chatty.__doc__) == ('chatty', 'Its docstring.')


def test_listings_and_options():
    a = numbers(64)
    double = cw.kernel(lambda cell, a: a[cell] * 2)
    assert 'mul' in double.listing('ir', a) and 'fmul' in double.listing('llvm', a)
    assert 'load' in double.ir_after('lower_reads', a)
    assert 'block=4x1' in double.also(schedule='block=4x1').listing('schedule', a)
    steps = []
    assert_close(
        double.also(tune=True, on_tuning=lambda step: steps.append(step.schedule))(a), a * 2
    )
    assert steps
    with pytest.raises(cw.KernelFault):
        cw.kernel(lambda cell: sum(range(cell.x)), loop_cap=3).over(9)()
