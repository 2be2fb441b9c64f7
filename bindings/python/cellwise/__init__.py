"""Write the function for one output cell, and Cellwise runs it for every cell, on a GPU or the CPU.

@cw.kernel(boundary='clamp')
def slope(cell, a):
    y, x = cell
    return a[y, x + 1] - a[y, x - 1]

slopes = slope(np.random.rand(480, 640))
"""

import os
import threading

# First, so that a newer C++ library that came with NumPy, as in conda, is the one that is loaded.
import numpy  # noqa: F401

from . import _native, _pytorch, group
from ._algorithms import (
    argmax,
    argmin,
    argsort,
    bincount,
    compact,
    exclusive_scan,
    fft,
    histogram,
    ifft,
    inclusive_scan,
    irfft,
    max,
    mean,
    min,
    reduce,
    rfft,
    scatter_add,
    sort,
    sort_by,
    sum,
)
from ._array import Array, asarray, broadcast_to, from_dlpack, zeros
from ._array import like as _like
from ._cell import Cell, random
from ._device import Device, DeviceInfo, devices
from ._dtypes import bfloat16
from ._errors import (
    ArgumentError,
    Cancelled,
    CompileError,
    DeviceError,
    Error,
    IndexOutOfRange,
    InternalError,
    KernelFault,
    PrecisionWarning,
    UserError,
)
from ._files import draw, load, save
from ._gradients import grad, jvp, stop_gradient, value_and_grad, vjp, with_derivative
from ._kernel import Kernel, kernel, load_kernel
from ._native import RandomStream, Stop, TuningStep
from ._pipeline import Below, Pipeline, pipeline, repeat, repeat_until

__all__ = [
    'Array',
    'ArgumentError',
    'Below',
    'Cancelled',
    'Cell',
    'CompileError',
    'Device',
    'DeviceError',
    'DeviceInfo',
    'Error',
    'IndexOutOfRange',
    'InternalError',
    'Kernel',
    'KernelFault',
    'Pipeline',
    'PrecisionWarning',
    'RandomStream',
    'Stop',
    'TuningStep',
    'UserError',
    'argmax',
    'argmin',
    'argsort',
    'asarray',
    'bfloat16',
    'bincount',
    'broadcast_to',
    'compact',
    'devices',
    'draw',
    'exclusive_scan',
    'fft',
    'from_dlpack',
    'grad',
    'group',
    'histogram',
    'ifft',
    'inclusive_scan',
    'irfft',
    'jvp',
    'kernel',
    'load',
    'load_kernel',
    'max',
    'mean',
    'min',
    'pipeline',
    'random',
    'reduce',
    'repeat',
    'repeat_until',
    'rfft',
    'save',
    'scatter_add',
    'sort',
    'sort_by',
    'stop_gradient',
    'sum',
    'value_and_grad',
    'vjp',
    'with_derivative',
    'zeros',
]
__version__ = _native.version

for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__

_native.register_python_parts(Array, _like)
_pytorch.never_varying.add(Array)
_native.watch_main_thread(threading.main_thread().ident or 0)
if hasattr(os, 'register_at_fork'):
    os.register_at_fork(after_in_child=lambda: _native.watch_main_thread(threading.get_ident()))
