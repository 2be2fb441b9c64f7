"""Python's built-in functions, but for the reductions."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from ..context import Value, refuse
from ..frames import refuse_collection
from ..iteration import Indexed, OneShot, Range, Stream, counted, indexed, product, taken, unrolled
from ..lists import List
from ..number_types import BOOL, INT
from ..operators import compute_now, operate
from ..scalars import Symbolic, cast, describe, is_number, known_int, reject_if, type_of
from ..special_methods import by_special_method
from ..tensors import Tensor
from ..views import as_index
from .array_functions import sort
from .number_functions import round_to
from .registry import implements

implements(range)(lambda *bounds: Range(*bounds))
implements(len)(lambda items, /: len(items) if isinstance(items, str) else indexed(items).length)
implements(abs)(lambda x, /: operate('abs', x))
implements(pow)(lambda base, exponent, /: operate('pow', base, exponent))
implements(divmod)(lambda a, b, /: (operate('floordiv', a, b), operate('mod', a, b)))
implements(tuple)(lambda items=(), /: unrolled(items, 'a tuple'))
implements(list)(lambda items=(), /: List(unrolled(items, 'a list'), is_literal=True))
implements(dict)(lambda *_items, **_pairs: refuse_collection('dict'))
implements(set)(lambda *_items: refuse_collection('set'))

_MOST_FACTORS = 256


@implements(bool)
def truth(value: Value = False, /) -> Value:
    if is_number(value):
        return (value != 0) if type_of(value).kind == 'c' else cast(value, BOOL)
    if isinstance(value, Tensor):
        refuse('an array is neither true nor false', 'Write .any() or .all().')
    if isinstance(value, Range | Indexed):
        refuse(f'a kernel cannot test {describe(value)}', 'Test its len().')
    own = by_special_method('bool', value)
    return bool(value) if own is NotImplemented else truth(own)


@implements(round)
def _round(number: Value, ndigits: Value = None) -> Value:
    if not isinstance(number, Symbolic) and not isinstance(ndigits, Symbolic):
        return compute_now(round, number, ndigits)
    return cast(round_to(number), INT) if ndigits is None else round_to(number, ndigits)


def _mapped(sources: tuple[Value, ...], length: Value, item: Any) -> Value:
    """Over tuples and unchanging lists it is written out, so the items may be of any kind."""
    items = Indexed(length, item, sources)
    is_fixed = all(
        isinstance(each, tuple) or (isinstance(each, List) and not each.is_written)
        for each in sources
    )
    return OneShot(unrolled(items, 'a tuple') if is_fixed else items)


@implements(enumerate)
def _enumerate(iterable: Value, start: Value = 0) -> Value:
    items = taken(iterable)
    if isinstance(items, Stream):
        return OneShot(counted(items, as_index(start)))
    sequence = indexed(items)
    return _mapped((items,), sequence.length, lambda i: (start + i, sequence.item(i)))


@implements(reversed)
def _reversed(items: Value, /) -> Value:
    if isinstance(items, Range) and not isinstance(items.step, Symbolic) and abs(items.step) == 1:
        return OneShot(Range(items.stop - items.step, items.start - items.step, -items.step))
    items = taken(items)
    sequence = indexed(items)
    return _mapped((items,), sequence.length, lambda i: sequence.item(sequence.length - 1 - i))


@implements(zip)
def _zip(first: Value, /, *others: Value, strict: Value = False) -> Value:
    sources = tuple(map(taken, (first, *others)))
    sequences = [indexed(each) for each in sources]
    length = sequences[0].length
    for each in sequences[1:]:
        if truth(strict):
            reject_if(each.length != length, 'the arguments of zip have different lengths')
        length = operate('min', length, each.length)
    return _mapped(sources, length, lambda i: tuple(each.item(i) for each in sequences))


@implements(itertools.product)
def _product(*factors: Value, repeat: Value = 1) -> Value:
    # Python takes all items first, so a later write must not show in them.
    kept = tuple(
        each if isinstance(each, Range | range) else unrolled(each, 'a factor') for each in factors
    )
    times = known_int(repeat, 'the number of repeats')
    if times * len(kept) > _MOST_FACTORS:
        refuse(f'a product has at most {_MOST_FACTORS} factors')
    return OneShot(product(kept * times))


@implements(np.ndindex)
def _ndindex(*shape: Value) -> Value:
    extents = shape[0] if len(shape) == 1 and isinstance(shape[0], tuple) else shape
    return OneShot(product(tuple(map(Range, extents))))


@implements(sorted)
def _sorted(items: Value, /, *, reverse: Value = False) -> Value:
    ordered = unrolled(sort(unrolled(items, 'a list')), 'a list')
    return List(ordered[::-1] if truth(reverse) else ordered, is_literal=True)


@implements(isinstance)
def _isinstance(value: Value, kinds: Any, /) -> bool:
    if is_number(value):
        value = type_of(value).make(0)
    elif isinstance(value, Tensor | List):
        value = np.zeros(1) if isinstance(value, Tensor) else []
    elif isinstance(value, Range):
        value = range(0)
    return bool(compute_now(isinstance, value, kinds))
