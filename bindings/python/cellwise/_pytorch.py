"""Notices calls that PyTorch must be told of. This does not import it."""

from __future__ import annotations

import functools
import itertools
import os
import sys
import weakref
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar('Function', bound=Callable[..., Any])

# A compiled graph names a kernel by a key. PyTorch keeps graphs on disk, where another process must
# not take one for its own.
kernels: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
_keys = map(f'{os.urandom(8).hex()}.{{}}'.format, itertools.count())

# Looking a type up here is several times as quick as asking whether it is a tensor.
never_varying: set[type] = {bool, int, float, np.ndarray}


def register(kernel: Any) -> str:
    key = next(_keys)
    kernels[key] = kernel
    return key


def needs_autograd(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> bool:
    torch = sys.modules.get('torch')
    if torch is None:
        return False
    # This is part of every call, so it is a plain loop.
    for each in (*arguments, *keywords.values()) if keywords else arguments:
        if type(each) in never_varying:
            continue
        if isinstance(each, torch.Tensor):
            if varies(each):
                return True
        elif isinstance(each, tuple) and needs_autograd(each, {}):
            return True
    return False


def varies(tensor: Any) -> bool:
    torch = sys.modules['torch']
    if tensor.requires_grad and torch.is_grad_enabled():
        return True
    return torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None


def note_write(array: Any) -> None:
    """Autograd must learn that a tensor has changed, in case it has saved that for a gradient."""
    torch = sys.modules.get('torch')
    if torch is not None and isinstance(array, torch.Tensor):
        torch.autograd.graph.increment_version(array)


def in_autograd(function: Function) -> Function:
    """With tensors that require a gradient, a call becomes a node of PyTorch's autograd."""

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        if not needs_autograd(arguments, keywords):
            return function(*arguments, **keywords)
        from . import _autograd

        return _autograd.call(function, arguments, keywords)

    return cast(Function, call)
