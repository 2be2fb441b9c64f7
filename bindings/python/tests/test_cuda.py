"""The arrays of PyTorch, CuPy and JAX on a GPU. CELLWISE_TEST_DEVICES must name 'cuda'."""

import gc
import importlib
import os

import cellwise as cw
import numpy as np
import pytest
from conftest import DEVICES
from support import numbers

pytestmark = [
    pytest.mark.skipif('cuda' not in DEVICES, reason='it needs an NVIDIA GPU'),
    pytest.mark.filterwarnings('ignore:`torch.jit.script'),
]
os.environ['XLA_PYTHON_CLIENT_PREALLOCATE'] = 'false'

# Cycles for which a stream is kept busy, so that work which does not wait for it comes too early.
DELAY = 200_000_000


@cw.kernel
def doubled(cell, a):
    return 2 * a[cell]


@pytest.fixture
def torch():
    return pytest.importorskip('torch')


def on_gpu(library, values):
    module = pytest.importorskip(library)
    if library == 'torch':
        return module.tensor(values, device='cuda')
    return importlib.import_module('jax.numpy' if library == 'jax' else library).asarray(values)


def address_of(array):
    if hasattr(array, 'data_ptr'):
        return array.data_ptr()
    return array.unsafe_buffer_pointer() if 'jax' in type(array).__module__ else array.data.ptr


def test_the_best_device_is_cuda():
    assert cw.asarray([1.0]).device == 'cuda'


@pytest.mark.parametrize('library', ['torch', 'cupy', 'jax'])
def test_results_are_of_the_first_arrays_kind_and_on_its_gpu(library):
    values = numbers((37, 50))
    array = on_gpu(library, values)
    for result, wanted in [(doubled(array), 2 * values), (cw.max(array, 1), values.max(1))]:
        assert type(result) is type(array)
        assert result.__dlpack_device__() == (2, 0)
        np.testing.assert_array_equal(result.tolist(), wanted)


@pytest.mark.parametrize('library', ['torch', 'cupy', 'jax'])
def test_memory_is_shared_in_both_directions(library, torch):
    array = on_gpu(library, numbers(1000))
    ours = cw.from_dlpack(array)
    assert ours.device == 'cuda'
    assert address_of(torch.from_dlpack(ours)) == address_of(array)
    assert address_of(torch.from_dlpack(cw.asarray(array, copy=True))) != address_of(array)


@pytest.mark.parametrize('dtype', ['float32', 'float64', 'bfloat16', 'float16', 'int8', 'int64'])
def test_views_at_any_address_are_read_where_they_lie(dtype, torch):
    whole = torch.arange(60 * 64, device='cuda').reshape(60, 64).remainder(50)
    whole = whole.to(getattr(torch, dtype))
    for view in [whole.ravel()[1:], whole[3:, 5:61], whole.T, whole[::2, 1::3], whole[:0]]:
        assert doubled(view).tolist() == (2 * view).tolist()


def test_a_tensor_with_no_axes_serves_as_a_number(torch):
    scale = cw.kernel(lambda cell, a, by: a[cell] * by)
    ones = torch.ones(3, device='cuda')
    assert scale(ones, ones.sum()).tolist() == [3, 3, 3]


def test_work_is_in_order_with_a_stream_of_pytorch(torch):
    a = torch.zeros(1 << 20, device='cuda')
    doubled(a)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(DELAY)
        a += 1
        result = doubled(a) + 1
        a += 100
        assert result.unique().tolist() == [3]


def test_work_is_in_order_with_a_stream_of_cupy(torch):
    cupy = pytest.importorskip('cupy')
    a = cupy.ones(1 << 20, np.float32)
    doubled(a) + 1
    torch.cuda._sleep(DELAY)
    with cupy.cuda.Stream(non_blocking=True):
        assert float((doubled(a) + 1).min()) == 3


def test_a_tensor_is_held_until_it_has_been_read(torch):
    zeros = cw.zeros(1 << 20)
    add = cw.kernel(lambda cell, a, b: a[cell] + b[cell])
    add(zeros, torch.ones(1 << 20, device='cuda'))
    with torch.cuda.stream(torch.cuda.Stream()):
        ones = torch.ones(1 << 20, device='cuda')
        with torch.cuda.stream(torch.cuda.default_stream()):
            torch.cuda._sleep(DELAY)
        result = add(zeros, ones)
        del ones
        torch.full((1 << 20,), 7.0, device='cuda')
    assert np.asarray(result).max() == 1


def test_a_result_is_held_until_another_stream_has_read_it(torch):
    ones, sevens = (torch.full((1 << 20,), each, device='cuda') for each in (1.0, 7.0))
    kept = cw.asarray(sevens)
    with torch.cuda.stream(torch.cuda.Stream()):
        result = doubled(ones)
        torch.cuda._sleep(DELAY)
        total = result + 1
        del result
        gc.collect()
        doubled(kept)
        assert total.unique().tolist() == [3]


def test_a_fault_is_raised_before_a_result_leaves(torch):
    beyond = cw.kernel(lambda cell, a: a[cell.x + 1], checked=True)
    with pytest.raises(cw.KernelFault):
        beyond(torch.ones(4, device='cuda'))


def test_into_writes_a_tensor(torch):
    a, target = torch.ones(4, device='cuda'), torch.zeros(4, device='cuda')
    doubled.into(target, np.s_[1:3])(a)
    assert target.tolist() == [0, 2, 2, 0]


def test_another_device_takes_a_tensor_only_when_asked(torch):
    a = torch.ones(4, device='cuda')
    with pytest.raises(cw.ArgumentError, match='lies on GPU 0'):
        doubled.on('reference')(a)
    assert doubled(cw.asarray(a, device='reference')).tolist() == [2] * 4


def test_a_call_is_a_node_of_autograd(torch):
    smooth = cw.kernel(lambda cell, a, b: np.sin(a[cell]) * b[cell.x - 1], boundary='clamp')
    a, b = (
        torch.tensor(numbers(9, np.float64, seed), device='cuda', requires_grad=True)
        for seed in (1, 2)
    )
    assert smooth(a, b).is_cuda
    assert torch.autograd.gradcheck(smooth, (a, b), check_forward_ad=True)
    assert torch.autograd.gradgradcheck(smooth, (a, b))


def test_a_call_stays_in_a_compiled_graph(torch):
    def loss(a):
        return (doubled(a.sin()) ** 2).sum()

    a = torch.tensor(numbers(50), device='cuda', requires_grad=True)
    (got,) = torch.autograd.grad(torch.compile(loss, fullgraph=True)(a), a)
    torch.testing.assert_close(got, 8 * a.sin() * a.cos())
