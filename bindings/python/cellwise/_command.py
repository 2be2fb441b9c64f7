"""The command `cellwise`, and its way to a kernel in Python."""

from __future__ import annotations

import contextlib
import inspect
import json
import os
import sys
import traceback
import types
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from ._definition import Definition
from ._errors import ArgumentError, CompileError, Error
from ._kernel import Kernel, kernel


def main() -> NoReturn:
    """Starts the program that came with the package, and has it use this Python."""
    program = Path(__file__).parent / 'bin' / 'cellwise'
    os.environ.setdefault('CELLWISE_PYTHON', sys.executable)
    os.execv(program, ['cellwise', *sys.argv[1:]])


def lower_file(order_file: str) -> None:
    """Saves a file's kernel for the command's arguments, in the order of python_job.cpp."""
    order = json.loads(Path(order_file).read_bytes())
    try:
        # The command prints the result there.
        with contextlib.redirect_stdout(sys.stderr):
            _carry_out(order)
    except CompileError as error:
        sys.exit(str(error))
    except (Error, OSError) as error:
        sys.exit(f'cellwise: {error}')
    except Exception as error:
        frames = [
            each for each in traceback.extract_tb(error.__traceback__) if each.filename != __file__
        ]
        sys.exit(
            ''.join(traceback.format_list(frames) + traceback.format_exception_only(error)).rstrip()
        )


def _carry_out(order: dict[str, Any]) -> None:
    namespace = _run(order['file'])
    found = _last_kernel(namespace, order['file'])
    for name, constant in order['constants'].items():
        if name not in namespace:
            raise ArgumentError(f"--const names '{name}', which is no global of {order['file']}")
        namespace[name] = _value_of(constant)

    # A new definition takes the globals again.
    definition = Definition(found.function)
    made = Kernel(definition, found._options).also(**found._settings).on('reference')
    settings = order['settings']
    if '' not in settings.get('boundary', {''}):
        settings['boundary'] = dict(made._language.boundary) | settings['boundary']
    made = made.also(**settings)
    made = made if order['grid'] is None else made.over(order['grid'])
    keywords = {name: _value_of(each) for name, each in order['arguments'].items()}
    if order['has_clock'] and 'time' in inspect.signature(found.function).parameters:
        keywords['time'] = 0.5
    if order['grid'] is None and not any(
        isinstance(each, np.ndarray) for each in keywords.values()
    ):
        raise ArgumentError(
            f"kernel '{definition.name}' is given no array to take the output's size from: "
            'add --size W[xH[xD]]'
        )
    call = definition.flatten((), keywords)
    definition.compile(call, made._language, made._device, made._grid, order['has_64_bits'])
    made.save(order['output'], **keywords)


def _run(file: str) -> dict[str, Any]:
    """As an import would, so that what follows `if __name__ == '__main__'` is left out."""
    sys.path[0] = str(Path(file).resolve().parent)
    module = sys.modules['cellwise_kernel'] = types.ModuleType('cellwise_kernel')
    module.__file__ = file
    exec(compile(Path(file).read_bytes(), file, 'exec', dont_inherit=True), vars(module))
    return vars(module)


def _last_kernel(namespace: dict[str, Any], file: str) -> Kernel:
    """A file with no kernel may end with a plain function."""

    def line_of(each: Any) -> int:
        code = getattr(getattr(each, 'function', each), '__code__', None)
        return code.co_firstlineno if code and code.co_filename == file else 0

    for kind in (Kernel, types.FunctionType):
        own = [each for each in namespace.values() if isinstance(each, kind) and line_of(each)]
        if own:
            last = max(reversed(own), key=line_of)
            return last if isinstance(last, Kernel) else kernel(last)
    raise ArgumentError(f'{file} defines no kernel and no function')


def _value_of(described: dict[str, Any]) -> Any:
    """An argument's contents play no part in its kernel's code."""
    stored = _stored_in(described['source']) if 'source' in described else None
    if 'shape' not in described:
        if stored is not None:
            return stored[()]
        return described['number'] if 'number' in described else float(described['real'])
    dtype = described['dtype'] if stored is None else stored.dtype
    if 'file' in described:
        return np.load(described['file']).view(dtype).reshape(described['shape'])
    return np.broadcast_to(np.zeros((), dtype), described['shape'])


def _stored_in(source: str) -> Any:
    """The array in FILE.npy, FILE.npz or FILE.npz:NAME. Either name may have a colon in it."""
    ends = [len(source), *(i for i, each in enumerate(source) if each == ':')]
    end = next(each for each in ends if Path(source[:each]).is_file())
    loaded = np.load(source[:end], mmap_mode='r')
    if isinstance(loaded, np.ndarray):
        return loaded
    with loaded:
        return loaded[source[end + 1 :] or loaded.files[0]]
