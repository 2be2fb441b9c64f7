"""Named tuples with methods, properties and operators of their own."""

import math
from typing import NamedTuple

import cellwise as cw
import numpy as np
import pytest
from support import check, numbers


class Vector(NamedTuple):
    x: float
    y: float

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def __mul__(self, factor):
        return Vector(self.x * factor, self.y * factor)

    __rmul__ = __mul__

    def __matmul__(self, other):
        return self.x * other.x + self.y * other.y

    def __neg__(self):
        return Vector(-self.x, -self.y)

    def __abs__(self):
        return math.sqrt(self @ self)

    def __lt__(self, other):
        return abs(self) < abs(other)

    def __gt__(self, other):
        return other < self

    def __bool__(self):
        return bool(self.x > 0 or self.y > 0)

    @property
    def unit(self):
        length = math.hypot(self.x, self.y)
        return self if length < 1 else self * (1 / length)


class Interval(NamedTuple):
    low: int
    high: int

    def __contains__(self, number):
        return self.low <= number < self.high

    def __eq__(self, other):
        return self.high - self.low == other.high - other.low

    def __hash__(self):
        return self.high - self.low

    def __getitem__(self, position):
        return self.low + position

    def __iadd__(self, by):
        return Interval(self.low + by, self.high + by)


def test_arithmetic():
    def compute(cell, a, wind):
        v = Vector(a[cell], a[0])
        total = sum([v * 2, 3 * wind, -v], Vector(0.0, 1.0))
        total += v.unit
        return [*total, abs(v), v @ wind, *min(v, wind, key=abs), 1.0 if v else 2.0]

    check(compute, numbers(20, np.float64), Vector(0.5, -1.0))


def test_comparisons():
    def compare(cell, a):
        span, other = Interval(2, cell.x), Interval(0, 3)
        return [
            Vector(a[cell], 1.0) < Vector(a[0], a[1]),
            Vector(a[cell], 1.0) > Vector(a[0], a[1]) * 0.5,
            3 in span,
            3 not in span,
            span == other,
            (span, 1) == (other, 1),
            span in [other],
            # A tuple's own != stays, whatever a class makes of ==.
            span != other,
        ]

    def without_order(cell, a):
        return Interval(0, cell.x) < Interval(0, 2)

    check(compare, numbers(8, np.float64))
    with pytest.raises(cw.CompileError, match='cannot order'):
        cw.kernel(without_order)(numbers(3))


def test_indexing_and_updating():
    def compute(cell, a):
        span = Interval(cell.x, 9)
        span += 2
        low, high = span
        return [
            span[5],
            low,
            high,
            sum(each for each in span),
            *[i * n for i, n in enumerate(span)],
        ]

    check(compute, numbers(4))


GAIN = 2


class Level(NamedTuple):
    value: float

    def __eq__(self, other):
        if not isinstance(other, Level):
            return NotImplemented
        return abs(self.value) == abs(other.value)

    def __hash__(self):
        return hash(abs(self.value))

    def __pos__(self):
        return self.value * GAIN

    @property
    def by_name(self):
        return {'value': self.value}['value']


QUIET = Level(0.5)


def test_an_operator_may_decline():
    def compare(cell, a):
        level = Level(a[cell])
        return [level == Level(-a[0]), level == (a[0],), level == None]  # noqa: E711

    check(compare, numbers(3, np.float64))


def test_a_constants_property_is_left_to_python():
    check(lambda cell, a: a[cell] * QUIET.by_name, numbers(3))


def test_an_operators_globals_are_taken_when_the_kernel_is_made(monkeypatch):
    amplify = cw.kernel(lambda cell, a: +Level(a[cell]))
    monkeypatch.setitem(globals(), 'GAIN', 100)
    assert amplify(np.ones(1)).tolist() == [2]
