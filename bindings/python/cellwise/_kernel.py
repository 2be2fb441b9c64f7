"""Kernels."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

from . import _native, _pytorch
from ._array import Array
from ._definition import Definition, Loaded
from ._device import Device, DeviceLike, native_device
from ._errors import ArgumentError, CompileError
from ._settings import Language, Settings, as_integers, changed
from ._targets import Targets

if TYPE_CHECKING:
    from typing_extensions import Unpack

Form = Literal['ir', 'schedule', 'llvm', 'ptx', 'wgsl', 'gles31', 'gles30', 'gles20', 'wasm', 'js']
_OUR_TYPES = frozenset({Array, bool, int, float})


class Kernel:
    """A function that is run for every cell of a grid. `cw.kernel` makes one.

    `over`, `on`, `also` and `into` leave it as it is and give a copy, which shares its code.
    """

    def __init__(self, definition: Definition | Loaded, options: _native.Options) -> None:
        self.__name__ = definition.name
        self._definition = definition
        self._language = Language()
        self._overloads = definition.overloads(self._language)
        self._options = options
        self._settings: dict[str, Any] = {}
        self._grid: tuple[int, ...] | None = None
        self._device: _native.Device | None = None
        self._targets: tuple[Any, ...] = ()
        self._region: Any = None
        self._key = _pytorch.register(self)
        # A copy with another grid shares the key, and keeps its owner alive.
        self._owner: Kernel | None = None

    def _copy(self, keeps_key: bool = False) -> Kernel:
        copy = object.__new__(Kernel)
        # Field by field, since torch.compile 2.11 cannot follow a copy of __dict__.
        copy._definition, copy._language = self._definition, self._language
        copy._overloads, copy._options = self._overloads, self._options
        copy._settings, copy._grid, copy._device = self._settings, self._grid, self._device
        copy._targets, copy._region = self._targets, self._region
        copy.__name__, copy.__doc__ = self.__name__, self.__doc__
        if keeps_key:
            copy._key = self._key
            copy._owner = self if self._owner is None else self._owner
        else:
            copy._key, copy._owner = _pytorch.register(copy), None
        return copy

    @property
    def function(self) -> Callable[..., Any]:
        """The function as it was written, which Python runs for one `Cell`."""
        if isinstance(self._definition, Loaded):
            raise AttributeError('a kernel that was loaded has no Python function')
        return self._definition.function

    @property
    def compilations(self) -> int:
        """How many variants this kernel and its copies have compiled or loaded."""
        return self._definition.compilations

    def over(self, shape: int | Sequence[int], *more: int) -> Kernel:
        """With a grid of this shape. Without it, the grid has the shape of the first array."""
        copy = self._copy(keeps_key=True)
        copy._grid = as_integers((shape, *more) if more else shape)
        return copy

    def on(self, device: DeviceLike) -> Kernel:
        """On this device. Arrays on the host are then copied there, and the result back."""
        copy = self._copy()
        copy._device = native_device(device)
        return copy

    def also(self, **settings: Unpack[Settings]) -> Kernel:
        """With these settings changed, and the others kept."""
        copy = self._copy()
        copy._language, copy._options = changed(self._language, self._options, settings)
        copy._overloads = self._definition.overloads(copy._language)
        copy._settings = self._settings | settings
        return copy

    def into(self, target: Any, region: slice | tuple[slice, ...] | None = None) -> Kernel:
        """Writing to an existing array, or to one for each output, and with `region` only there.

        Cells keep their coordinates in the whole array, and read its old contents.
        """
        copy = self._copy()
        copy._targets = target if isinstance(target, tuple) else (target,)
        copy._region = region
        if not copy._targets or not all(hasattr(each, 'shape') for each in copy._targets):
            raise ArgumentError('into() takes an array, or a tuple with one for each output')
        if any(getattr(each, '_shows_another', False) for each in copy._targets):
            raise ArgumentError(
                'into() would change only this view, and not the Array that it shows; '
                'give it the whole array and a region, or a .copy() of the view'
            )
        return copy

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        """Gives an array of the first array's kind, or a tuple with one for each output."""
        # PyTorch need not know of a call on our own arrays, and asking it takes a third of one.
        if 'torch' in sys.modules and not (
            arguments
            and type(arguments[0]) is Array
            and not keywords
            and _OUR_TYPES.issuperset(map(type, arguments))
        ):
            if sys.modules['torch'].compiler.is_dynamo_compiling():
                from . import _custom_operator

                return _custom_operator.call(self, arguments, keywords)
            if _pytorch.needs_autograd(arguments, keywords) and not self._targets:
                from . import _autograd

                return _autograd.call(self, arguments, keywords, self._device)
        if self._targets:
            return self._call_into(arguments, keywords)
        if not keywords:
            result = self._overloads.call(arguments, self._options, self._device, self._grid)
            if result is not None:
                return result
        return self._dispatch(_native.Overloads.call, arguments, keywords)

    def _dispatch(
        self,
        method: Callable[..., Any],
        arguments: Sequence[Any],
        keywords: dict[str, Any],
        *rest: Any,
    ) -> Any:
        """Applies a method of the overloads, and compiles first if it must."""
        call = self._definition.flatten(arguments, keywords)
        overloads = self._definition.overloads(self._language, call.key)
        attempt = functools.partial(
            method, overloads, call.operands, self._options, self._device, self._grid, *rest
        )
        result = attempt()
        if result is None and isinstance(self._definition, Definition):
            self._definition.compile(call, self._language, self._device, self._grid)
            result = attempt()
        return result

    def _call_into(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
        device, described = _native.describe(
            self._definition.flatten(arguments, keywords).operands, self._device
        )
        language = self._language
        only_returns = isinstance(self._definition, Definition) and not (
            language.slices or language.accumulators
        )
        grids = [self._grid]
        if self._grid is None and only_returns:
            # A kernel that returns a list fills one of the target's axes with that.
            whole = tuple(self._targets[0].shape)
            outer = whole[1:] if language.planar else whole[:-1]
            first = next((shape for _, _, shape, _ in described if shape), None)
            grids = [outer, whole] if first == outer else [whole, outer]
        errors = []
        for grid in grids:
            try:
                self._write(arguments, keywords, grid, device, only_returns and not language.planar)
            except (ArgumentError, CompileError) as error:
                errors.append(error)
            else:
                return self._targets[0] if len(self._targets) == 1 else self._targets
        raise errors[0]

    def _write(
        self,
        arguments: Sequence[Any],
        keywords: dict[str, Any],
        grid: tuple[int, ...] | None,
        device: _native.Device,
        is_staged: bool,
    ) -> None:
        staging = getattr(self._definition, 'staging', None) if is_staged else None
        targets = Targets(self._targets, self._region, grid, self._device, device, staging)
        placed = self._copy()
        placed._device, placed._grid = targets.device, grid
        placed._dispatch(
            _native.Overloads.call_into, arguments, keywords, targets.handles, targets.region
        )
        targets.finish()

    def listing(self, form: Form, /, *arguments: Any, **keywords: Any) -> str:
        """What a call with these arguments would be compiled to."""
        return str(self._dispatch(_native.Overloads.listing, arguments, keywords, form, None))

    def ir_after(self, name: str, /, *arguments: Any, **keywords: Any) -> str:
        """The IR of that call after one of the compiler's passes. Their names may change."""
        return str(self._dispatch(_native.Overloads.listing, arguments, keywords, 'ir', name))

    def save(self, path: str | os.PathLike[str], /, *arguments: Any, **keywords: Any) -> None:
        """Writes a .cwk file for arguments of these types, which needs no Python to run."""
        compiled = self._dispatch(_native.Overloads.configured, arguments, keywords)
        _native.save_kernel(os.fsencode(path), compiled)

    def __repr__(self) -> str:
        return f'<cellwise kernel {self._definition.name}>'

    def __reduce__(self) -> str | tuple[Any, ...]:
        """A kernel is pickled by its name, as a function is."""
        if isinstance(self._definition, Loaded) or self._targets:
            raise ArgumentError('a kernel that was loaded, or that has into(), cannot be pickled')
        function = self._definition.function
        named: Any = sys.modules.get(function.__module__)
        for name in function.__qualname__.split('.'):
            named = getattr(named, name, None)
        if named is self:
            return function.__qualname__
        is_copy = isinstance(named, Kernel) and named._definition is self._definition
        return _restored, (
            named if is_copy else function,
            self._settings,
            self._grid,
            self._device and Device(self._device),
        )


def _restored(
    origin: Any, settings: dict[str, Any], grid: tuple[int, ...] | None, device: Device | None
) -> Kernel:
    restored = (origin if isinstance(origin, Kernel) else kernel(origin)).also(**settings)
    restored = restored if grid is None else restored.over(grid)
    return restored if device is None else restored.on(device)


@overload
def kernel(function: Callable[..., Any], /, **settings: Unpack[Settings]) -> Kernel: ...
@overload
def kernel(**settings: Unpack[Settings]) -> Callable[[Callable[..., Any]], Kernel]: ...
def kernel(function: Callable[..., Any] | None = None, /, **settings: Unpack[Settings]) -> Any:
    """Makes a kernel of a function whose first parameter is the cell. It takes the globals now."""
    if function is None:
        return functools.partial(kernel, **settings)
    made = Kernel(Definition(function), _native.Options()).also(**settings)
    return functools.update_wrapper(made, function, updated=())


def load_kernel(path: str | os.PathLike[str], device: DeviceLike | None = None) -> Kernel:
    """Opens a .cwk file from any language. It holds code, so trust it as you would a program."""
    opened = _native.Device.for_host() if device is None else native_device(device)
    compiled = _native.load_kernel(opened, os.fsencode(path))
    loaded = Kernel(Loaded(compiled), compiled.options)
    return loaded if device is None else loaded.on(device)
