"""The functions of `math`, `cmath` and NumPy on numbers. NumPy's also take arrays."""

from __future__ import annotations

import cmath
import functools
import math
import operator
from collections.abc import Callable

import numpy as np

from ... import _cell
from .. import complex_numbers, flow
from ..arithmetic import apply, has_sign_bit, symbolic, with_sign_of
from ..context import Value, current, refuse
from ..number_types import BOOL, COMPLEX, FLOAT, FLOAT32, INT, INT32, INTP, NUMPY_BOOL, NumberType
from ..operators import compute_now, extreme, is_nan, operate
from ..scalars import (
    Complex,
    Scalar,
    Symbolic,
    cast,
    common_type,
    is_number,
    known_int,
    negate,
    reject_if,
    select,
    type_of,
)
from ..tensors import Tensor, as_tensor, is_sequence, map_elements, strong
from ..views import as_index, part_of
from .registry import Handler, implements

_SAME_NAMES = 'sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh'.split()
_ARC_NAMES = 'asin acos atan atan2 asinh acosh atanh'.split()
_ON_COMPLEX = {'sqrt': complex_numbers.sqrt, 'exp': complex_numbers.exp, 'log': complex_numbers.log}


def float_type(*numbers: Value) -> NumberType:
    """What a function of `math` computes in. A float32 stays one, where Python would widen it."""
    type = common_type(*map(type_of, numbers))
    if type.kind == 'c':
        refuse('this function does not take complex numbers')
    return type.loaded if type.kind == 'f' else FLOAT


def as_numpy(*numbers: Value) -> list[Value]:
    """NumPy's functions take Python's numbers for its own, unless one of its own is among them."""
    if any(not type_of(each).is_weak for each in numbers):
        return list(numbers)
    type = common_type(*map(type_of, numbers))
    return [cast(each, INTP if type == INT else strong(type)) for each in numbers]


def as_numpy_value(value: Value) -> Value:
    """For a function that begins by making an array of its operand."""
    return as_numpy(value)[0] if is_number(value) else as_tensor(value)


def as_floats(*numbers: Value) -> list[Value]:
    """The operands of a function that NumPy has only for floats."""
    type = common_type(*map(type_of, numbers))
    if type.kind not in 'fc':
        type = common_type(INT32 if type.is_weak else type, NumberType('float16'))
    return [cast(each, strong(type)) for each in numbers]


def universal(
    *functions: Value, prepare: Callable[..., list[Value]] = as_numpy
) -> Callable[[Handler], Handler]:
    """Registers a function of numbers for NumPy's, which also takes arrays, tuples and lists."""

    def register(function: Handler) -> Handler:
        @functools.wraps(function)
        def handler(*operands: Value) -> Value:
            arrays = [as_tensor(each) if is_sequence(each) else each for each in operands]
            return map_elements(lambda *numbers: function(*prepare(*numbers)), *arrays)

        implements(*functions)(handler)
        return function

    return register


def on_floats(name: str, *numbers: Value) -> Value:
    """A function that the IR has, in the operands' own type."""
    type = common_type(*map(type_of, numbers))
    if type.kind == 'c' and name in _ON_COMPLEX:
        return _ON_COMPLEX[name](*numbers)
    return apply(name, type if type.kind == 'f' else float_type(*numbers), *numbers)


def _register_instruction(name: str, of_math: str, of_numpy: str) -> None:
    def unary(x: Value, /) -> Value:
        return on_floats(name, x)

    def binary(y: Value, x: Value, /) -> Value:
        return on_floats(name, y, x)

    function: Handler = binary if name in ('atan2', 'hypot') else unary
    universal(getattr(np, of_numpy), prepare=as_floats)(function)
    implements(getattr(math, of_math, None))(function)


for _name in _SAME_NAMES:
    _register_instruction(_name, _name, _name)
for _name in _ARC_NAMES:
    _register_instruction(_name, _name, 'arc' + _name[1:])
_register_instruction('hypot', 'hypot', 'hypot')


def _register_operator(name: str, *functions: Value) -> None:
    def unary(x: Value, /) -> Value:
        return operate(name, x)

    def binary(a: Value, b: Value, /) -> Value:
        return operate(name, a, b)

    function: Handler = unary if name in ('neg', 'pos', 'abs', 'invert') else binary
    universal(*functions)(function)
    implements(getattr(operator, name, None))(function)


for _name, _ufunc in {
    'add': np.add,
    'sub': np.subtract,
    'mul': np.multiply,
    'truediv': np.divide,
    'mod': np.remainder,
    'floordiv': np.floor_divide,
    'pow': np.power,
    'neg': np.negative,
    'pos': np.positive,
    'abs': np.absolute,
    'and_': np.bitwise_and,
    'or_': np.bitwise_or,
    'xor': np.bitwise_xor,
    'invert': np.invert,
    'lshift': np.left_shift,
    'rshift': np.right_shift,
    'min': np.minimum,
    'max': np.maximum,
    'lt': np.less,
    'le': np.less_equal,
    'gt': np.greater,
    'ge': np.greater_equal,
    'eq': np.equal,
    'ne': np.not_equal,
}.items():
    _register_operator(_name, _ufunc)


def _register_rounding(name: str, of_math: Value, of_numpy: Value) -> None:
    @universal(of_numpy)
    def to_whole_float(x: Value, /) -> Value:
        return on_floats(name, x) if type_of(x).kind in 'fc' else x

    implements(of_math)(lambda x, /: cast(to_whole_float(x), INT))


_register_rounding('floor', math.floor, np.floor)
_register_rounding('ceil', math.ceil, np.ceil)
_register_rounding('trunc', math.trunc, np.trunc)
universal(np.rint, prepare=as_floats)(lambda x, /: on_floats('round_even', x))


@implements(np.round, np.around)
def _round(x: Value, decimals: Value = 0) -> Value:
    return round_to(as_numpy_value(x), decimals)


def round_to(x: Value, decimals: Value = 0) -> Value:
    def one(number: Value) -> Value:
        if not type_of(decimals).is_integer:
            refuse('the number of digits is an integer')
        if type_of(number).kind not in 'fc':
            reject_if(decimals < 0, 'a kernel cannot round an integer to tens')
            return number
        digits = known_int(decimals, 'the number of digits')
        most = np.finfo(type_of(number).loaded.name).maxexp * math.log10(2)
        reject_if(abs(digits) > most, f'a kernel rounds to at most {int(most)} digits')
        scale = 10.0 ** abs(digits)
        if scale == 1:
            return on_floats('round_even', number)
        if digits < 0:
            return on_floats('round_even', number / scale) * scale
        return on_floats('round_even', number * scale) / scale

    return map_elements(one, x)


def _register_type(kind: type, target: NumberType) -> None:
    @implements(kind)
    def convert(x: Value = 0, /) -> Value:
        if isinstance(x, str):
            return compute_now(kind, x)
        if isinstance(x, Tensor) and x.type == target:
            return x
        return map_elements(lambda each: cast(each, target), as_tensor(x) if is_sequence(x) else x)


for _kind in {np.dtype(_letter).type for _letter in '?bhilqBHILQefdFD'}:
    _register_type(_kind, NumberType(np.dtype(_kind).name))
_register_type(int, INT)
_register_type(float, FLOAT)


@implements(math.log)
def _log(x: Value, base: Value = None, /) -> Value:
    if base is None:
        return on_floats('log', cast(x, float_type(x)))
    return _log(x) / (_log(base) if isinstance(base, Scalar) else compute_now(math.log, base))


@implements(math.hypot)
def _hypot(*sides: Value) -> Value:
    if len(sides) == 1:
        return _fabs(sides[0])
    first = cast(sides[0], float_type(sides[0]))
    return functools.reduce(lambda a, b: on_floats('hypot', a, b), sides[1:], first)


@implements(math.pow)
def _pow(base: Value, exponent: Value, /) -> Value:
    return cast(base, float_type(base, exponent)) ** exponent


@implements(math.fabs)
@universal(np.fabs, prepare=as_floats)
def _fabs(x: Value, /) -> Value:
    return abs(cast(x, float_type(x)))


@implements(math.fmod)
def _fmod(a: Value, b: Value, /) -> Value:
    return on_floats('rem', a, b)


@universal(np.fmod)
def _numpys_fmod(a: Value, b: Value, /) -> Value:
    type = common_type(type_of(a), type_of(b))
    if type.kind == 'f':
        return _fmod(a, b)
    floored = a % b
    return select((floored != 0) & ((a < 0) != (b < 0)), floored - b, floored, type)


@implements(math.copysign)
@universal(np.copysign, prepare=as_floats)
def _copysign(size: Value, sign: Value, /) -> Value:
    return with_sign_of(cast(size, float_type(size, sign)), cast(sign, float_type(sign)))


@implements(getattr(math, 'fma', None))
def _fma(a: Value, b: Value, c: Value, /) -> Value:
    return on_floats('fma', a, b, c)


@implements(math.radians)
@universal(np.radians, np.deg2rad, prepare=as_floats)
def _radians(x: Value, /) -> Value:
    return x * (math.pi / 180)


@implements(math.degrees)
@universal(np.degrees, np.rad2deg, prepare=as_floats)
def _degrees(x: Value, /) -> Value:
    return x * (180 / math.pi)


def _register_test(of_math: Value, of_numpy: Value, test: Handler) -> None:
    def on_parts(x: Value, /) -> Value:
        kind = type_of(x).kind
        if kind == 'c':
            a, b = test(symbolic(x.real)), test(symbolic(x.imag))
            return a & b if of_numpy is np.isfinite else a | b
        return test(x) if kind == 'f' else of_numpy is np.isfinite

    implements(of_math)(lambda x, /: cast(on_parts(x), BOOL))
    universal(of_numpy)(lambda x, /: cast(on_parts(x), NUMPY_BOOL))


_register_test(math.isnan, np.isnan, is_nan)
_register_test(math.isinf, np.isinf, lambda x: abs(x) == math.inf)
_register_test(math.isfinite, np.isfinite, lambda x: abs(x) < math.inf)
universal(np.signbit, prepare=as_floats)(lambda x, /: has_sign_bit(x))
universal(np.square)(lambda x, /: x * x)
universal(np.reciprocal)(lambda x, /: cast(1 / x, type_of(x)))
universal(np.logical_not)(lambda x, /: cast(negate(cast(x, BOOL)), NUMPY_BOOL))
universal(np.logical_and)(lambda a, b, /: cast(a, NUMPY_BOOL) & cast(b, NUMPY_BOOL))
universal(np.logical_or)(lambda a, b, /: cast(a, NUMPY_BOOL) | cast(b, NUMPY_BOOL))
universal(np.logical_xor)(lambda a, b, /: cast(a, NUMPY_BOOL) ^ cast(b, NUMPY_BOOL))
universal(np.fmin)(lambda a, b, /: select(is_nan(a), b, extreme('min', a, b)))
universal(np.fmax)(lambda a, b, /: select(is_nan(a), b, extreme('max', a, b)))
universal(np.conjugate)(lambda x, /: complex_numbers.conjugate(x))
universal(np.angle)(lambda x, /: complex_numbers.angle(x))
implements(np.real)(lambda x, /: part_of(x if is_number(x) else as_tensor(x), 'real'))
implements(np.imag)(lambda x, /: part_of(x if is_number(x) else as_tensor(x), 'imag'))
implements(cmath.phase)(lambda x, /: complex_numbers.angle(x))
implements(cmath.exp)(lambda x, /: complex_numbers.exp(_as_complex(x)))
implements(cmath.log)(lambda x, /: complex_numbers.log(_as_complex(x)))
implements(cmath.sqrt)(lambda x, /: complex_numbers.sqrt(_as_complex(x)))


def _as_complex(x: Value) -> Value:
    return cast(x, common_type(type_of(x), COMPLEX))


@implements(complex)
def _complex(real: Value = 0, imag: Value = 0) -> Value:
    if not isinstance(real, Symbolic) and not isinstance(imag, Symbolic):
        return compute_now(complex, real, imag)
    type = common_type(float_type(real, imag), COMPLEX)
    return Complex(type, cast(real, type.part), cast(imag, type.part))


@universal(np.sign)
def _sign(x: Value, /) -> Value:
    type = type_of(x)
    if type.kind in 'fc':
        return on_floats('sign', x) + 0
    return select(x > 0, 1, 0 if type.kind == 'u' else select(x < 0, -1, 0), type)


@implements(np.clip)
def _clip(
    x: Value, a_min: Value = None, a_max: Value = None, *, min: Value = None, max: Value = None
) -> Value:
    if (min is not None or max is not None) and (a_min is not None or a_max is not None):
        refuse('np.clip takes a_min and a_max, or else min and max')
    low, high = (a_min, a_max) if min is None and max is None else (min, max)
    x = as_numpy_value(x)
    if low is None and high is None:
        return map_elements(lambda each: each, x)
    x = x if low is None else operate('max', x, low)
    return x if high is None else operate('min', x, high)


@universal(np.where, prepare=lambda condition, *arms: [cast(condition, BOOL), *as_numpy(*arms)])
def _where(condition: Value, a: Value, b: Value, /) -> Value:
    return select(condition, a, b, common_type(type_of(a), type_of(b)))


@universal(np.logaddexp, prepare=as_floats)
def _logaddexp(a: Value, b: Value, /) -> Value:
    # `max` and `abs` would spoil the second derivative at a tie.
    large, small = select(a >= b, a, b), select(a >= b, b, a)
    gap = select((a == b) & (abs(large) == math.inf), 0, small - large)
    return large + on_floats('log1p', on_floats('exp', gap))


@implements(math.gcd)
def _gcd(a: Value, b: Value, /) -> Value:
    start = (abs(as_index(a)), abs(as_index(b)))
    return flow.iterate_while(start, lambda _, b: b != 0, lambda a, b: (b, a % b))[0]


@implements(_cell.random)
def _random() -> Value:
    return Scalar(FLOAT32, current().builder.random())
