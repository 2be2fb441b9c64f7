"""The functions and attributes of Python, `math` and NumPy that a kernel can use."""

from . import array_functions, builtin_functions, number_functions, special_functions  # noqa: F401
from .attributes import attribute_of, refuse_growth
from .builtin_functions import truth
from .reductions import has_any, matmul
from .registry import call_library, is_known_function, name_of

__all__ = [
    'attribute_of',
    'call_library',
    'has_any',
    'is_known_function',
    'matmul',
    'name_of',
    'refuse_growth',
    'truth',
]
