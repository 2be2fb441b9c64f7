"""Tuples, lists and dictionaries of values, nested in any way."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any


def tuple_of(kind: type, items: Iterable[Any]) -> Any:
    """A named tuple if `kind` is the class of one, and otherwise a plain tuple."""
    return getattr(kind, '_make', tuple)(items)


def mapped(function: Callable[[Any], Any], tree: Any) -> Any:
    """The same arrangement, with the function applied to each leaf. None stays None."""
    if isinstance(tree, dict):
        return {key: mapped(function, each) for key, each in tree.items()}
    if isinstance(tree, tuple | list):
        items = [mapped(function, each) for each in tree]
        return items if isinstance(tree, list) else tuple_of(type(tree), items)
    return None if tree is None else function(tree)


def leaves_of(tree: Any) -> list[Any]:
    leaves: list[Any] = []
    mapped(leaves.append, tree)
    return leaves


def filled(tree: Any, leaves: Iterable[Any]) -> Any:
    """The same arrangement, with these leaves."""
    remaining = iter(leaves)
    return mapped(lambda _: next(remaining), tree)


def leaves_like(tree: Any, model: Any) -> list[Any] | None:
    """What stands at each of the model's leaves, or None if the tree is arranged otherwise."""
    if tree is None or model is None:
        return [None] * len(leaves_of(model)) if tree is None else None
    if isinstance(model, dict):
        if not isinstance(tree, dict) or tree.keys() != model.keys():
            return None
        return leaves_like([tree[key] for key in model], list(model.values()))
    if not isinstance(model, tuple | list):
        return [tree]
    if not isinstance(tree, tuple | list) or len(tree) != len(model):
        return None
    parts = [leaves_like(*pair) for pair in zip(tree, model, strict=True)]
    return (
        None
        if any(part is None for part in parts)
        else [leaf for part in parts for leaf in part or ()]
    )
