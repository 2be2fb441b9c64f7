"""What all copies of a kernel share: its function, and its code for each kind of call."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import ArgumentError, UserError
from ._frontend.snapshot import Snapshot
from ._operands import Flattened, flatten
from ._settings import Language
from ._targets import Staging

if TYPE_CHECKING:
    from ._frontend.lowering import Lowered

# A closure that is made anew for each call must not keep its code, and all it holds, for ever.
_MOST_PASSED_FUNCTIONS = 64


class Definition:
    """Of a Python function."""

    def __init__(self, function: Any, takes_cell: bool = True) -> None:
        if not isinstance(function, FunctionType):
            raise ArgumentError(
                f'a kernel is made of a plain function or a lambda, and not of {function!r}'
            )
        self.function = function
        self.name = function.__name__
        self._takes_cell = takes_cell
        # The compilations of code that has been dropped.
        self._retired = 0
        # Code that broadcasts serves many shapes, and is among the overloads once for each.
        self._broadcasting: dict[Hashable, dict[Hashable, list[Lowered]]] = {}
        self._counted_again: list[_native.Overloads] = []
        self.staging = Staging()
        self._snapshot = Snapshot(function)
        # For each structure of arguments that has functions in it, the globals of those.
        self._passed: dict[Hashable, Snapshot] = {}
        self._overloads: dict[tuple[Language, Hashable], _native.Overloads] = {}

    @property
    def compilations(self) -> int:
        listed = sum(each.compilations for each in list(self._overloads.values()))
        return self._retired + listed - sum(each.compilations for each in self._counted_again)

    def overloads(self, language: Language, structure: Hashable = None) -> _native.Overloads:
        return self._overloads.setdefault((language, structure), _native.Overloads())

    def flatten(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Flattened:
        """The order of the keywords must not change which array is first, or written first."""
        order = {name: position for position, name in enumerate(self.function.__code__.co_varnames)}
        named = dict(sorted(keywords.items(), key=lambda pair: order.get(pair[0], -1)))
        try:
            call = Flattened(arguments, named)
        except ArgumentError as error:
            raise self._naming_parameter(error, arguments, named) from None
        if call.key is not None:
            self._take_globals_of_functions(call)
        return call

    def _naming_parameter(
        self, error: ArgumentError, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> ArgumentError:
        code = self.function.__code__
        positional = zip(code.co_varnames[1 : code.co_argcount], arguments, strict=False)
        for name, value in [*positional, *keywords.items()]:
            try:
                flatten(value, [])
            except ArgumentError as own:
                return ArgumentError(f"kernel '{self.name}', argument '{name}': {own}")
        return error

    def _take_globals_of_functions(self, call: Flattened) -> None:
        """A function that is an argument means what it does at the time of the call."""
        functions = [
            each for each in call.constants if isinstance(each, FunctionType | MethodType | partial)
        ]
        if not functions or (call.key in self._passed and self._passed[call.key].is_current()):
            return
        self._forget(call.key)
        self._passed[call.key] = Snapshot(*functions)
        for oldest in list(self._passed)[:-_MOST_PASSED_FUNCTIONS]:
            self._forget(oldest)

    def _forget(self, structure: Hashable) -> None:
        self._passed.pop(structure, None)
        self._broadcasting.pop(structure, None)
        for key in list(self._overloads):
            if key[1] == structure:
                self._retired += self._overloads.pop(key, _native.Overloads()).compilations

    def compile(
        self,
        call: Flattened,
        language: Language,
        device: _native.Device | None,
        grid: tuple[int, ...] | None,
        has_64_bits: bool = True,
    ) -> _native.Compiled:
        """Adds the code for this call to its overloads."""
        # The front end is most of the package, and a program may never need it.
        from ._frontend import arguments, lowering

        found, described = _native.describe(call.operands, device)
        operands = [arguments.Operand(*each) for each in described]
        request = arguments.Request(
            self.function,
            self._snapshot,
            self._passed.get(call.key) or Snapshot(),
            language,
            found,
            operands,
            call.rebuild,
            grid,
            has_64_bits and found.has_64_bits,
            self._takes_cell,
        )
        kind = (
            (language, found.info.name, request.has_64_bits),
            None if grid is None else len(grid),
            *((each.form, each.dtype, *(n == 1 for n in each.shape)) for each in operands),
        )

        def holds(index: int, axis: int, wanted: int) -> bool:
            if index < 0:
                return grid is not None and grid[axis] == wanted
            return wanted == (operands[index].value if axis < 0 else operands[index].shape[axis])

        known = self._broadcasting.setdefault(call.key, {}).setdefault(kind, [])
        lowered = next((each for each in known if all(holds(*g) for g in each.guards)), None)
        if lowered is not None:
            self._counted_again.append(_native.Overloads(lowered.compiled))
        else:
            try:
                lowered = lowering.lower(request)
            except UserError as error:
                # The message has the user's line, and the front end's frames would only bury it.
                raise error.with_traceback(None) from None
            if lowered.matches_extents:
                known.append(lowered)
        guards = lowered.guards
        if lowered.matches_extents:
            # A guard cannot say "any extent but 1", so each new shape comes here once.
            guards = guards + [
                (index, axis, extent)
                for index, each in enumerate(operands)
                for axis, extent in enumerate(each.shape)
            ]
        self.overloads(language, call.key).add(
            lowered.compiled, call.operands, device, grid, guards
        )
        return lowered.compiled


class Loaded:
    """Of a kernel from a file, which checks its arguments itself."""

    def __init__(self, compiled: _native.Compiled) -> None:
        self.name = compiled.name
        self._parameters = compiled.parameters
        self._overloads = _native.Overloads(compiled)

    @property
    def compilations(self) -> int:
        return self._overloads.compilations

    def overloads(self, language: Language, structure: Hashable = None) -> _native.Overloads:
        if language != Language(is_strict=language.is_strict):
            raise ArgumentError(
                f"kernel '{self.name}' is compiled already, "
                'so only the options of its calls can change'
            )
        return self._overloads

    def flatten(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Flattened:
        call = Flattened((*arguments, *keywords.values()), {})
        if call.constants:
            raise ArgumentError(
                f"kernel '{self.name}' was saved with its strings, functions and the like compiled "
                f'in, so it cannot take {call.constants[0]!r}; '
                f'pass only {", ".join(self._parameters) or "nothing"}'
            )
        wanted = [name.partition('[')[0] for name in self._parameters[len(arguments) :]]
        if list(keywords) != wanted[: len(keywords)] and keywords:
            raise ArgumentError(
                f"kernel '{self.name}' takes {', '.join(self._parameters)}, in that order"
            )
        return call
