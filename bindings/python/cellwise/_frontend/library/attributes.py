"""The attributes and methods of arrays, numbers and lists, and those of global objects."""

from __future__ import annotations

import math
from typing import NoReturn

import numpy as np

from ... import _native
from ..._cell import Cell
from ..context import Value, current, refuse
from ..frames import Globals
from ..iteration import OneShot, flattened
from ..lists import List
from ..scalars import Symbolic, describe
from ..snapshot import Missing
from ..tensors import Tensor
from ..views import part_of, transposed
from .array_functions import refuse_reshaping
from .registry import Method, is_constant

_METHODS = {
    name: getattr(np, name)
    for name in """all any argmax argmin astype clip conj conjugate copy dot max mean min prod round
    std sum trace var""".split()
}
_GROWING = ('append', 'extend', 'insert', 'pop', 'remove', 'clear')


def refuse_growth() -> NoReturn:
    refuse(
        'a list cannot grow or shrink in a kernel',
        'Make it at its full length, as [0.0] * 9 or np.zeros(9), '
        'and count how many items are in use.',
    )


def attribute_of(owner: Value, name: str, outside: Globals) -> Value:
    if isinstance(owner, Symbolic):
        return _of_array_or_number(owner, name)
    if isinstance(owner, List):
        if name in _GROWING:
            refuse_growth()
        refuse(
            f"a kernel cannot use a list's '{name}'",
            'Write sorted(items).' if name == 'sort' else 'Write it as a loop.',
        )
    if isinstance(owner, tuple):
        member = getattr(type(owner), name, None)
        if isinstance(member, property) and not isinstance(owner, Cell) and not is_constant(owner):
            return current().call(member.fget, [owner], {})
        if hasattr(owner, name):
            return getattr(owner, name)
    if isinstance(owner, np.generic) and name in _METHODS:
        return Method(_METHODS[name], owner)
    try:
        if hasattr(type(owner), 'noun'):
            raise Missing
        return outside.adopt(outside.snapshot.attribute(owner, name))
    except Missing:
        known = [each for each in dir(owner) if not each.startswith('_')]
        refuse(f"{describe(owner)} has no attribute '{name}'", _native.suggest(name, known, ''))


def _of_array_or_number(owner: Symbolic, name: str) -> Value:
    shape = owner.shape if isinstance(owner, Tensor) else ()
    match name:
        case 'shape':
            return shape
        case 'ndim':
            return len(shape)
        case 'size':
            return math.prod(shape)
        case 'dtype':
            return np.dtype(owner.type.name)
        case 'real' | 'imag':
            return part_of(owner, name)
        case 'item' if not shape:
            return Method({'b': bool, 'f': float, 'c': complex}.get(owner.type.kind, int), owner)
        case 'T' if isinstance(owner, Tensor):
            return transposed(owner)
        case 'flat' if isinstance(owner, Tensor):
            return OneShot(flattened(owner))
        case 'reshape' | 'ravel' | 'flatten':
            refuse_reshaping()
    if name not in _METHODS:
        known = [*_METHODS, 'shape', 'ndim', 'size', 'dtype']
        refuse(
            f"inside a kernel, {describe(owner)} has no attribute '{name}'",
            _native.suggest(name, known, 'Write it as a loop over the elements.'),
        )
    return Method(_METHODS[name], owner)
