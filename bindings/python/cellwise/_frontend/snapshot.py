"""The globals and closures that a kernel uses, as they were when it was made."""

from __future__ import annotations

import contextlib
import dis
import functools
import itertools
import sysconfig
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType
from typing import Any, cast

import numpy as np

from .._errors import ArgumentError
from .._operands import as_numpy
from .._trees import tuple_of
from .source import Origin

_LIBRARY_FOLDERS = tuple({sysconfig.get_path(name) for name in ('stdlib', 'purelib', 'platlib')})
_WITHOUT_STATE = (
    int,
    float,
    complex,
    str,
    np.generic,
    np.ndarray,
    np.ufunc,
    BuiltinFunctionType,
    FunctionType,
    MethodType,
    type(None),
)
# Properties may lead to new objects without end. What lies deeper is taken at the first call.
_DEEPEST_OBJECT = 8


class Missing(Exception):
    """A name or an attribute has no value."""


@dataclass(frozen=True)
class Unreadable:
    """Stands for an array that cannot be taken. It is an error only if it is used."""

    reason: str


class Snapshot:
    """Remembers the first value that it finds under each name."""

    def __init__(self, *roots: Any) -> None:
        """Takes all that these functions name."""
        self._roots = roots
        # With each value, how to read it again. That also keeps its owner's id its own.
        self._values: dict[tuple[int, str], tuple[Callable[[], Any], Any]] = {}
        self._origins: dict[FunctionType, Origin] = {}
        # Objects that variables may hold, such as `self`, and the attributes read of variables.
        self._objects: dict[int, object] = {}
        self._attributes: set[str] = set()
        for each in roots:
            if isinstance(each, FunctionType):
                self.origin(each)
            self.frozen(each)
        self._take_attributes_of_objects()

    def starts_from(self, function: Any) -> bool:
        return any(_is_unchanged(each, function) for each in self._roots)

    def is_current(self) -> bool:
        try:
            return all(_is_unchanged(kept, read()) for read, kept in list(self._values.values()))
        except Missing:
            return False

    def origin(self, function: FunctionType) -> Origin:
        """The first call also takes all that the function names."""
        if function not in self._origins:
            self._origins[function] = Origin(function.__code__, function.__globals__)
            self._note_objects(self.attribute(function, '__defaults__'))
            self._note_objects(self.keyword_defaults(function))
            for first, *attributes in _dotted_names(
                function.__code__, function.__code__.co_freevars
            ):
                if not first:
                    self._attributes.update(attributes)
                    continue
                # It may be defined further down, and is then taken at the first call.
                with contextlib.suppress(Missing):
                    value = self.name(function, first)
                    for each in attributes:
                        value = self.attribute(value, each)
                    self._note_objects(value)
        return self._origins[function]

    def _note_objects(self, value: Any) -> None:
        if isinstance(value, tuple | list):
            for each in value:
                self._note_objects(each)
        elif not isinstance(value, _WITHOUT_STATE):
            self._objects[id(value)] = value

    def _take_attributes_of_objects(self) -> None:
        """Any of the objects may reach any variable, so each is asked for all those attributes."""
        asked: set[tuple[int, str]] = set()
        for _ in range(_DEEPEST_OBJECT):
            for key in sorted(set(itertools.product(self._objects, self._attributes)) - asked):
                asked.add(key)
                with contextlib.suppress(Missing):
                    self._note_objects(self.attribute(self._objects[key[0]], key[1]))

    def _taken(self, owner: object, name: str, read: Callable[[], Any]) -> Any:
        key = (id(owner), name)
        if key not in self._values:
            self._values[key] = (read, self.frozen(read()))
        return self._values[key][1]

    def name(self, function: FunctionType, name: str) -> Any:
        return self._taken(function, ' ' + name, lambda: _look_up(function, name))

    def attribute(self, owner: object, name: str) -> Any:
        return self._taken(owner, name, lambda: _attribute(owner, name))

    def keyword_defaults(self, function: FunctionType) -> Any:
        """As pairs of a name and a value."""
        return self._taken(function, '*', lambda: tuple((function.__kwdefaults__ or {}).items()))

    def arguments_of(self, partial: functools.partial[Any]) -> Any:
        """The positional ones, and pairs for the named ones."""
        return self._taken(partial, '*', lambda: (partial.args, tuple(partial.keywords.items())))

    def frozen(self, value: Any) -> Any:
        """The value, in a form that nobody can change."""
        if isinstance(value, MethodType):
            self._note_objects(value.__self__)
            self.frozen(value.__func__)
        elif isinstance(value, functools.partial):
            self._note_objects(self.arguments_of(value))
            self.frozen(value.func)
        elif isinstance(value, FunctionType):
            if not is_in_library(value):
                self.origin(value)
        elif isinstance(value, list):
            return [self.frozen(each) for each in value]
        elif isinstance(value, type) and issubclass(value, tuple):
            self._take_implicit_methods(value)
        elif isinstance(value, tuple):
            self._take_implicit_methods(type(value))
            return tuple_of(type(value), map(self.frozen, value))
        elif _is_array(value):
            return _contents_of(value)
        return value

    def _take_implicit_methods(self, kind: type) -> None:
        """No attribute names a named tuple's operators, or the functions behind its properties."""
        for name, member in vars(kind).items() if hasattr(kind, '_make') else ():
            function = member.fget if isinstance(member, property) else member
            is_implicit = function is not member or (name.startswith('__') and name != '__new__')
            if is_implicit and isinstance(function, FunctionType):
                self.frozen(function)


def _is_array(value: Any) -> bool:
    return hasattr(type(value), '__array__') and not isinstance(value, np.generic)


def _contents_of(array: Any) -> Any:
    try:
        copy = as_numpy(array).copy()
    except ArgumentError as error:
        return Unreadable(str(error))
    return copy[()] if copy.ndim == 0 else copy.astype(copy.dtype.newbyteorder('='), copy=False)


def _is_unchanged(kept: Any, now: Any) -> bool:
    if kept is now:
        return True
    if _is_array(now):
        now = _contents_of(now)
    if type(kept) is not type(now):
        return False
    if isinstance(kept, tuple | list):
        return len(kept) == len(now) and all(map(_is_unchanged, kept, now))
    if isinstance(kept, np.ndarray | np.generic):
        return (kept.dtype, kept.shape, kept.tobytes()) == (now.dtype, now.shape, now.tobytes())
    if isinstance(kept, MethodType | BuiltinFunctionType):
        return bool(kept == now)
    return isinstance(kept, int | float | complex | str) and repr(kept) == repr(now)


def _attribute(owner: object, name: str) -> Any:
    try:
        return getattr(owner, name)
    except Exception as error:  # A property may raise anything.
        raise Missing from error


def is_in_library(function: FunctionType) -> bool:
    return function.__code__.co_filename.startswith((*_LIBRARY_FOLDERS, '<frozen'))


def _look_up(function: FunctionType, name: str) -> Any:
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    try:
        if name in cells:
            return cells[name].cell_contents
        return (
            function.__globals__[name]
            if name in function.__globals__
            else cast(Any, function).__builtins__[name]
        )
    except (KeyError, ValueError):
        raise Missing from None


def _dotted_names(code: CodeType, free: tuple[str, ...]) -> Iterator[list[str]]:
    """Each outer name with the attributes that follow it. '' stands for any other value."""
    path: list[str] = []
    for each in dis.get_instructions(code):
        if path and each.opname in ('LOAD_ATTR', 'LOAD_METHOD'):
            path.append(each.argval)
        elif each.opname != 'EXTENDED_ARG':
            if path:
                yield path
            is_outer = each.opname == 'LOAD_GLOBAL' or (
                each.opname == 'LOAD_DEREF' and each.argval in free
            )
            path = [each.argval if is_outer else '']
        if isinstance(each.argval, CodeType):
            yield from _dotted_names(each.argval, free)
