"""A kernel's settings: those that decide what its text means, and the options of its calls."""

from __future__ import annotations

import dataclasses
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np

from . import _native
from ._dtypes import DTypeLike, name_of_dtype
from ._errors import ArgumentError, spelled

Boundary = Literal['zero', 'clamp', 'wrap']
Join = Literal['sum', 'min', 'max']
Math = Literal['default', 'strict', 'fast']


class Settings(TypedDict, total=False):
    """The keywords of `kernel` and of `Kernel.also`."""

    boundary: Boundary | Mapping[str, Boundary]
    accumulators: str | Sequence[str] | Mapping[str, Join]
    slices: str | Sequence[str] | Mapping[str, int | Sequence[int]]
    planar: bool
    dtype: DTypeLike | None
    precision: Literal['single', 'double']
    math: Math
    checked: bool
    seed: int | None
    random: _native.RandomStream | None
    loop_cap: int | None
    schedule: str
    tune: bool
    on_tuning: Callable[[_native.TuningStep], object] | None
    stop: _native.Stop | None


@dataclasses.dataclass(frozen=True)
class Language:
    """The settings that the front end heeds."""

    # The rule for the name '' holds for all other arrays.
    boundary: tuple[tuple[str, str], ...] = ()
    accumulators: tuple[tuple[str, str], ...] = ()
    slices: tuple[tuple[str, tuple[int, ...]], ...] = ()
    planar: bool = False
    dtype: str | None = None
    precision: str = 'double'
    is_strict: bool = False

    def boundary_of(self, parameter: str) -> str:
        rules = dict(self.boundary)
        return rules.get(parameter, rules.get('', 'zero'))

    def role_of(self, parameter: str) -> str:
        return (
            'slice'
            if parameter in dict(self.slices)
            else dict(self.accumulators).get(parameter, 'input')
        )

    def named_parameters(self) -> Iterator[tuple[str, str]]:
        for setting in ('boundary', 'accumulators', 'slices'):
            yield from ((setting, name) for name, _ in getattr(self, setting) if name)


def _one_of(setting: str, value: Any, *choices: str) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ArgumentError(
            f'{setting} is one of {", ".join(map(repr, choices))}, and not {value!r}'
        )
    return value


def _by_name(given: Any, default: Any) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return dict(given)
    return dict.fromkeys([given] if isinstance(given, str) else given, default)


def _boundary(given: Any) -> object:
    rules = given if isinstance(given, Mapping) else {'': given}
    return tuple(
        (name, _one_of('a boundary rule', rule, 'zero', 'clamp', 'wrap'))
        for name, rule in rules.items()
    )


def _accumulators(given: Any) -> object:
    joins = _by_name(given, 'sum')
    return tuple(
        (name, _one_of("an accumulator's join", join, 'sum', 'min', 'max'))
        for name, join in joins.items()
    )


def _slices(given: Any) -> object:
    return tuple((name, as_integers(axes)) for name, axes in _by_name(given, -1).items())


_PARSERS: dict[str, Callable[[Any], object]] = {
    'boundary': _boundary,
    'accumulators': _accumulators,
    'slices': _slices,
    'planar': bool,
    'dtype': lambda given: None if given is None else name_of_dtype(given),
    'precision': lambda given: _one_of('precision', given, 'single', 'double'),
}


def as_integers(given: Any) -> tuple[int, ...]:
    """A shape or a list of axes, for which one integer may stand."""
    try:
        integers = tuple(
            map(
                operator.index, given if isinstance(given, tuple) or np.iterable(given) else [given]
            )
        )
    except TypeError:
        raise ArgumentError(
            f'a shape or a list of axes is one integer or several, and not {given!r}'
        ) from None
    if integers and not -(2**63) <= min(integers) <= max(integers) < 2**63:
        raise ArgumentError(f'{spelled(given)} is too large for a shape or a list of axes')
    return integers


def as_integer(given: Any, what: str, bits: int = 64) -> int:
    try:
        integer = operator.index(given)
    except TypeError:
        raise ArgumentError(f'{what} is an integer, and not {given!r}') from None
    if integer.bit_length() >= bits:
        raise ArgumentError(f'{what} cannot be as large as {spelled(integer)}')
    return integer


def changed(
    language: Language, options: _native.Options, settings: Mapping[str, Any]
) -> tuple[Language, _native.Options]:
    options = options.copy()
    for name, value in settings.items():
        if name not in Settings.__annotations__:
            hint = _native.suggest(
                name,
                list(Settings.__annotations__),
                f'The settings are {", ".join(Settings.__annotations__)}.',
            )
            raise ArgumentError(f"a kernel has no setting '{name}'. {hint}")
        try:
            if name in _PARSERS:
                change: dict[str, Any] = {name: _PARSERS[name](value)}
                language = dataclasses.replace(language, **change)
            else:
                getattr(options, f'set_{name}')(value)
        except ArgumentError:
            raise
        except TypeError:
            raise ArgumentError(f'the setting {name} cannot be {value!r}') from None
    if 'math' in settings:
        language = dataclasses.replace(language, is_strict=settings['math'] == 'strict')
    if 'seed' in settings and 'random' not in settings:
        options.set_random(None)
    if both := dict(language.slices).keys() & dict(language.accumulators).keys():
        raise ArgumentError(f"'{min(both)}' cannot be both an accumulator and a slice")
    return language, options
