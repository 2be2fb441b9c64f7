"""Numbers that are known only when the kernel runs, and the conversions between types."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

from .._errors import spelled
from .context import Guard, Site, Value, current, emit, fault, refuse
from .number_types import (
    BOOL,
    FLOAT,
    FLOAT32,
    FLOAT64,
    INT,
    INT64,
    INTP,
    UINT64,
    NumberType,
    promote,
    type_of_constant,
)

# int() of a float32 stays within this, so that arithmetic on the result can stay in 32 bits.
_LARGEST_TRUNCATED = 2**30


class Symbolic:
    """A value whose operators emit instructions. operators.py gives it those."""

    type: NumberType
    # Keeps NumPy's numbers from taking it for an array.
    __array_ufunc__ = None
    __hash__ = object.__hash__

    def __bool__(self) -> NoReturn:
        refuse('this must be known when the kernel is compiled, and it depends on the call')


class Sample(NamedTuple):
    """What an integer is in the call that is being compiled, and what that follows from."""

    value: int
    guards: frozenset[Guard]


@dataclass(eq=False)
class Scalar(Symbolic):
    type: NumberType
    code: int
    sample: Sample | None = None
    # For a Python float that has only been moved about: where it is carried as a float32.
    narrowed_at: Site | None = None
    # The slot that it was loaded from, for as long as that surely holds it.
    home: object = None


@dataclass(eq=False)
class Complex(Symbolic):
    type: NumberType
    real: Value
    imag: Value


def is_number(value: Value) -> bool:
    return isinstance(value, Scalar | Complex) or type_of_constant(value) is not None


def describe(value: Value) -> str:
    """Such as "a tuple", for a message."""
    if value is None:
        return 'None'
    name = str(type_of(value)) if is_number(value) else getattr(value, 'noun', type(value).__name__)
    return f'{"an" if name[0] in "aeio" else "a"} {name}'


def type_of(value: Value) -> NumberType:
    found = value.type if isinstance(value, Scalar | Complex) else type_of_constant(value)
    if found is None:
        refuse(f'a number is needed here, and this is {describe(value)}')
    return found


def common_type(*types: NumberType) -> NumberType:
    """What NumPy computes in. Under single precision, no float64 comes about by itself."""
    result = promote(*types)
    if current().is_single and not result.is_weak and result.part == FLOAT64:
        if all(each.part != FLOAT64 for each in types):
            return rounded_to_single(result)
    return result


def rounded_to_single(type: NumberType) -> NumberType:
    context = current()
    context.first_rounding = context.first_rounding or context.place
    return NumberType('complex64') if type.kind == 'c' else FLOAT32


def joined_type(values: Sequence[Value]) -> NumberType:
    """The type of a value that may be any of these. It holds every integer among them."""
    result = common_type(*map(type_of, values))
    if result.is_integer and result.bits < 64:
        ints = [each for each in values if type_of(each) == INT]
        if any(isinstance(each, Scalar) or not result.holds(each) for each in ints):
            return INT
    return result


def storage_of(type: NumberType) -> str:
    """How the builder calls a real type."""
    if type.is_exact:
        return 'number'
    return 'float32' if type == FLOAT and current().is_single else type.name


def code_of(value: Value) -> int:
    """The IR's value for a real number, in its own type."""
    builder = current().builder
    if isinstance(value, Scalar):
        if value.narrowed_at is None:
            return value.code
        current().found_doubles.append(value.narrowed_at)
        return emit('extend', value.code)
    type = type_of(value)
    if type.kind == 'f':
        return builder.real(storage_of(type), float(value))
    if type != INT:
        width = 64 if type.bits == 64 else 32
        return builder.integer(
            type.name, (int(value) + 2 ** (width - 1)) % 2**width - 2 ** (width - 1)
        )
    if not INT64.holds(value):
        refuse(
            f'the int {spelled(value)} does not fit 64 bits', 'Write np.uint64(...), or a float.'
        )
    return emit(
        'to_number', builder.integer('int32' if -(2**31) <= value < 2**31 else 'int64', value)
    )


def cast(value: Value, type: NumberType) -> Value:
    """What `np.float32(value)`, `int(value)` and the like give."""
    given = type_of(value)
    if given == type:
        return value
    if type.kind == 'c':
        real, imag = (value.real, value.imag) if given.kind == 'c' else (value, 0)
        return Complex(type, cast(real, type.part), cast(imag, type.part))
    if given.kind == 'c':
        refuse(f'a complex number cannot become {type}', 'Take its .real, its .imag or its abs().')
    if isinstance(value, Scalar):
        return Scalar(type, _converted(value, type), value.sample if type.is_exact else None)
    if type == INTP:
        whole = cast(value, INT)
        return Scalar(type, code_of(whole), Sample(whole, frozenset()))
    if type.name == 'bfloat16':
        return cast(Scalar(FLOAT32, code_of(cast(value, FLOAT32))), type)
    try:
        return type.make(value)
    except (OverflowError, ValueError):
        refuse(
            f'the number {spelled(value)} does not fit {type}',
            'Convert the other operand to a wider type, as with int(x).',
        )


def _converted(value: Scalar, type: NumberType) -> int:
    builder = current().builder
    given = value.type
    if type.kind == 'b':
        return (
            value.code if given.kind == 'b' else emit('ne', code_of(value), code_of(cast(0, given)))
        )
    if given.kind == 'b':
        return emit('select', value.code, code_of(cast(1, type)), code_of(cast(0, type)))
    if type.is_exact and given.is_exact:
        return value.code
    if type.is_exact:
        return _truncated(value) if given.kind == 'f' else _as_number(value)
    storage = storage_of(type)
    if given.is_exact or (given == INT64 and storage == 'float32'):
        return _from_number(code_of(cast(value, INT)), type, must_fit=given.is_weak)
    if value.narrowed_at is not None and storage == 'float32':
        return value.code
    code = builder.convert(code_of(value), storage_of(given), storage)
    return builder.as_stored(code, storage) if type.kind == 'f' else code


def _as_number(value: Scalar) -> int:
    if value.type == UINT64:
        is_huge = emit('lt', value.code, code_of(INT64.make(0)))
        fault(is_huge, 'a uint64 of 2**63 or more cannot become an int')
    if value.type.name == 'uint32':
        return current().builder.unsigned_to_number(value.code)
    return emit('to_number', value.code)


def _truncated(value: Scalar) -> int:
    code, storage = code_of(value), storage_of(value.type)
    bound = 2.0**63 if storage == 'float64' else _LARGEST_TRUNCATED
    is_inside = emit('lt', emit('abs', code), current().builder.real(storage, bound))
    fault(
        emit('not', is_inside),
        'a float that is NaN, or too large, cannot become an int'
        + ('' if storage == 'float64' else '; from 2**30 on, write np.int64(x)'),
    )
    number = emit('to_number', emit('float_to_int', code))
    if storage == 'float64':
        return number
    return emit(
        'min', emit('max', number, code_of(-_LARGEST_TRUNCATED)), code_of(_LARGEST_TRUNCATED)
    )


def _from_number(number: int, type: NumberType, must_fit: bool) -> int:
    builder = current().builder
    storage = storage_of(type)
    if type.kind == 'f':
        return builder.as_stored(
            emit('number_to_double' if storage == 'float64' else 'number_to_float', number), storage
        )
    message = (
        f'an int does not fit the {type} that it meets; convert that with int(), or mask the int'
    )
    if type.bits == 64:
        if must_fit and type.kind == 'u':
            fault(emit('lt', number, code_of(0)), message)
        return emit('number_to_long', number)
    stored = builder.as_stored(emit('wrap_to_int', number), storage)
    if must_fit:
        fault(emit('ne', _as_number(Scalar(type, stored)), number), message)
    return stored


def negate(condition: Value) -> Value:
    return (
        Scalar(BOOL, emit('not', condition.code))
        if isinstance(condition, Scalar)
        else not condition
    )


def reject_if(condition: Value, problem: str) -> None:
    """An error now if the condition is known, and otherwise one when the kernel runs."""
    if isinstance(condition, Scalar):
        fault(condition.code, problem)
    elif condition:
        refuse(problem)


def known_int(value: Value, what: str) -> int:
    """The value of an integer that the code is specialised for."""
    if not isinstance(value, Scalar):
        if not type_of(value).is_integer:
            refuse(f'{what} is an integer, and this is {describe(value)}')
        return int(value)
    if value.sample is None:
        refuse(
            f'{what} must be known when the kernel is compiled',
            'Compute it from constants, shapes and integer arguments only.',
        )
    current().guards |= value.sample.guards
    return value.sample.value


def sample_of(function: Callable[..., Any], *operands: Value) -> Sample | None:
    samples = [
        each.sample if isinstance(each, Scalar) else Sample(int(each), frozenset())
        for each in operands
    ]
    known = [each for each in samples if each is not None]
    if len(known) < len(samples):
        return None
    try:
        value = function(*(each.value for each in known))
    except (ArithmeticError, ValueError):
        return None
    return Sample(value, frozenset().union(*(each.guards for each in known)))


class Carrier:
    """How numbers of one type are kept in the IR while nothing is computed with them.

    A Python float that ends up meeting a float32 need never be a double.
    """

    def __init__(self, type: NumberType, site: Site) -> None:
        context = current()
        self.type = type
        is_narrow = (
            type.part == FLOAT and not context.is_single and site not in context.facts.needs_doubles
        )
        self._narrowed_at = site if is_narrow else None
        self._held = FLOAT32 if is_narrow else type.part
        self.storage = storage_of(self._held)
        self.components = 2 if type.kind == 'c' else 1

    def pack(self, value: Value) -> list[int]:
        if self.type.kind != 'c':
            return [code_of(cast(value, self._held))]
        number = cast(value, self.type)
        return [code_of(cast(part, self._held)) for part in (number.real, number.imag)]

    def unpack(self, codes: Sequence[int]) -> Value:
        parts = [Scalar(self.type.part, code, narrowed_at=self._narrowed_at) for code in codes]
        return Complex(self.type, *parts) if self.type.kind == 'c' else parts[0]


def select(
    condition: Value, if_true: Value, if_false: Value, type: NumberType | None = None
) -> Value:
    """Both numbers have been computed already."""
    type = type or joined_type([if_true, if_false])
    if not isinstance(condition, Scalar):
        return cast(if_true if condition else if_false, type)
    carrier = Carrier(type, current().site('select'))
    pairs = zip(carrier.pack(if_true), carrier.pack(if_false), strict=True)
    return carrier.unpack([emit('select', condition.code, *pair) for pair in pairs])
