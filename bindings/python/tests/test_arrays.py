"""cw.Array, and the arrays of other libraries."""

import array
import copy
import gc
import operator
import pickle
import weakref

import cellwise as cw
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import basic_indices
from support import assert_close, numbers

DTYPES = """bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64 complex64
complex128""".split()
identity = cw.kernel(lambda cell, a: a[cell])


class OnlyDLPack:
    """Another library's array, as the array API has it."""

    def __init__(self, values):
        self.values = values

    def __dlpack__(self, **keywords):
        self.keywords = keywords
        return self.values.__dlpack__(**keywords)

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()

    def __array_namespace__(self):
        return OnlyDLPack

    @staticmethod
    def from_dlpack(other):
        return OnlyDLPack(np.from_dlpack(other))


@pytest.mark.parametrize('dtype', DTYPES)
def test_every_type_goes_there_and_back(dtype):
    a = numbers((3, 4), dtype)
    u = cw.asarray(a, device='cpu')
    assert (u.shape, u.dtype, u.ndim, u.size, u.nbytes, len(u), u.device) == (
        a.shape,
        a.dtype,
        2,
        12,
        a.nbytes,
        3,
        'cpu',
    )
    for back in (
        np.asarray(u),
        np.from_dlpack(u),
        np.asarray(u.copy()),
        np.asarray(pickle.loads(pickle.dumps(u))),
        np.asarray(cw.from_dlpack(OnlyDLPack(a))),
    ):
        assert back.dtype == a.dtype
        np.testing.assert_array_equal(back, a)
    np.testing.assert_array_equal(identity(a), a)


def test_bfloat16():
    u = cw.asarray([1.0, 1.004, 3e38], cw.bfloat16, 'cpu')
    assert u.dtype == cw.bfloat16 == (u * 0.5).dtype == copy.deepcopy(u).dtype
    assert u.tolist()[:2] == [1.0, 1.0078125]
    assert identity(u).dtype == np.float32
    with pytest.raises(cw.ArgumentError, match='NumPy has no bfloat16'):
        np.asarray(u)


@given(basic_indices((4, 5, 3), allow_newaxis=True))
def test_views_are_numpys(device, key):
    a = numbers((4, 5, 3))
    assert_close(cw.asarray(a, device=device)[key], a[key])
    if np.ndim(a[key]):
        assert_close(identity.on(device)(a[key]), a[key])


def test_arrays_that_cannot_be_read_in_place_are_copied():
    records = np.zeros(4, [('flag', 'u1'), ('value', 'f8')])
    records['value'] = [1, 2, 3, 4]
    misaligned = np.frombuffer(b'\0' + np.arange(1.0, 5).tobytes(), offset=1)
    for given_array in (
        records['value'],
        misaligned,
        np.arange(1, 5, dtype='>i4'),
        array.array('d', [1, 2, 3, 4]),
        range(1, 5),
    ):
        assert identity(given_array).tolist() == [1, 2, 3, 4]


def test_memory_is_shared_with_the_host_and_kept_alive():
    a = numbers((4, 6))
    u = cw.asarray(a[::-1, ::2], device='cpu')
    a[3, 0] = 5
    assert u[0, 0].item() == 5
    assert np.shares_memory(np.asarray(cw.asarray(a, device='cpu')), a)
    assert not np.shares_memory(np.asarray(cw.asarray(a, device='cpu', copy=True)), a)
    alive = weakref.ref(a)
    del a
    gc.collect()
    assert alive() is not None
    del u
    assert alive() is None


def test_a_result_is_the_callers_own():
    a = numbers(5)
    first, second = identity(a), identity(a)
    first[:] = 0
    np.testing.assert_array_equal(second, a)
    passed_through = cw.pipeline(lambda u: u)(a)
    passed_through[:] = 0
    assert a.all()


def test_exports_cannot_change_an_array():
    u = cw.asarray(numbers(5), device='cpu') + 1
    assert not np.asarray(u).flags.writeable and not np.from_dlpack(u).flags.writeable
    assert np.shares_memory(np.from_dlpack(u), np.asarray(u))
    assert 'versioned' in repr(u.__dlpack__(max_version=(1, 0))) and 'versioned' not in repr(
        u.__dlpack__()
    )
    for own in (np.array(u), np.from_dlpack(u, copy=True)):
        own[:] = 0
    assert np.asarray(u).all()
    with pytest.raises(BufferError):
        u.__dlpack__(copy=False)


def test_the_result_is_of_the_first_arrays_kind(device):
    a = numbers(5)
    add = cw.kernel(lambda cell, k, a, b: k * a[cell] + b[cell])
    foreign, u = OnlyDLPack(a), cw.asarray(a, device=device)
    assert type(add(2, a, u)) is np.ndarray
    assert add(2, u, foreign).device == device
    assert_close(add(2, foreign, a).values, 3 * a)
    assert foreign.keywords['max_version'][0] == 1
    assert cw.kernel(lambda cell: np.float32(cell.x)).over(3).on(device)().device == device


def test_arithmetic_broadcasts(device):
    a, b = numbers((3, 1, 4)), abs(numbers((5, 1), seed=1))
    u, v = cw.asarray(a, device=device), cw.asarray(b, device=device)
    for function in (
        operator.add,
        operator.truediv,
        operator.mod,
        operator.lt,
        np.maximum,
        lambda a, b: 1 - np.sqrt(b) ** a * 2,
    ):
        wanted = function(a, b)
        for got in (function(u, v), function(a, v), function(u, b)):
            assert (got.device, got.dtype) == (device, wanted.dtype)
            assert_close(got, wanted)
    assert_close(~(u > 0) | (-u < 0.5), ~(a > 0) | (-a < 0.5))
    assert_close(u - u.mean(), a - a.mean())
    with pytest.raises(cw.ArgumentError, match='cannot be broadcast'):
        u + numbers(5)


def test_an_array_is_a_value():
    u = v = cw.asarray(numbers(3), device='cpu')
    u += np.ones(3)
    assert u.dtype == np.float32
    assert_close(u, np.asarray(v) + 1)
    with pytest.raises(cw.ArgumentError, match='into'):
        u[0] = 1
    with pytest.raises(IndexError):
        u[3]


@pytest.mark.parametrize(
    'shapes',
    [((3, 4), (4, 5)), ((4,), (4, 5)), ((3, 4), (4,)), ((4,), (4,)), ((2, 1, 3, 4), (6, 4, 5))],
)
def test_matrix_products(shapes):
    a, b = (numbers(each) for each in shapes)
    assert_close(cw.asarray(a, device='cpu') @ b, np.asarray(a @ b))


def test_numpy_takes_over_where_no_kernel_can():
    a = numbers((3, 4), np.float64)
    u = cw.asarray(a, device='cpu')
    assert_close(np.add.accumulate(u), np.add.accumulate(a))
    assert_close(np.nextafter(u, 0), np.nextafter(a, 0))
    assert_close(np.sum(u, axis=1), a.sum(1))
    assert_close(np.concatenate([u.T.reshape(-1, 3), u.T]), np.concatenate([a.T, a.T]))
    assert repr(u[0, :1] * 0 + 1) == "cw.Array([1.], dtype=float64, device='cpu')"


def test_pytorch():
    torch = pytest.importorskip('torch')
    for dtype in (torch.float32, torch.float64, torch.int64, torch.bool, torch.complex64):
        t = (torch.arange(24).reshape(4, 6) % 5).to(dtype).T[::2]
        assert torch.equal(identity(t), t) and torch.equal(torch.from_dlpack(cw.from_dlpack(t)), t)
    t = torch.arange(6.0)
    assert torch.from_dlpack(cw.from_dlpack(t)).data_ptr() == t.data_ptr()
    assert torch.equal(identity.also(dtype=cw.bfloat16)(t.bfloat16()), t.bfloat16())
    assert cw.sum(t) == 15 and type(cw.sum(t)) is torch.Tensor
    assert type(identity(torch.nn.Parameter(t, requires_grad=False))) is torch.Tensor
    # PyTorch marks these as negated, and leaves their memory as it is.
    z = torch.tensor([1 + 2j])
    assert torch.equal(identity(z.conj()), z.conj()) and identity(z.conj().imag).item() == -2


def test_a_python_number_becomes_the_float16_that_it_meets():
    a = np.array([0.1, 0.3, 2048, 0], np.float16)
    u = cw.asarray(a, device='cpu')
    for compute in (
        lambda x: x == 0.1,
        lambda x: x <= 0.3,
        lambda x: x < 2049,
        lambda x: x - 0.1,
        lambda x: np.where(x, 0.1, 0.2),
    ):
        got, wanted = compute(u), compute(a)
        assert (got.dtype, got.tolist()) == (wanted.dtype, wanted.tolist())
