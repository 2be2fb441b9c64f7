"""With PyTorch's tensors, a call is a node of their autograd."""

import sys

import cellwise as cw
import pytest
from support import ROOT, numbers

torch = pytest.importorskip('torch')
sys.path.append(str(ROOT / 'bench/peers'))
from python_kernels import KERNELS  # noqa: E402

pytestmark = pytest.mark.filterwarnings('ignore::DeprecationWarning')


def leaf(*shape, seed=0):
    return torch.tensor(numbers(shape, 'float64', seed) * 0.2 + 0.5, requires_grad=True)


@cw.kernel
def mix(cell, a, b, gain, shift=0):
    return a[cell] ** 2 * b[cell.x + shift] * gain, cell.x


SHAPES = {
    'saxpy': [(9,), (9,), (9,)],
    'transpose': [(3, 4), (4, 3)],
    'jacobi': [(4, 5), (4, 5), (4, 5)],
    'convolve': [(4, 9), (4, 9), (7, 7)],
    'matvec': [(3,), (3, 9), (9,)],
    'matmul': [(3, 4), (3, 5), (5, 4)],
    'nbody': [(5,), (5, 4)],
    'option-price': [(9,), (9,), (9,)],
    'softmax': [(3, 20), (3, 20)],
    'standardise-columns': [(20, 3), (20, 3)],
    'running-total': [(2, 20), (2, 20)],
    'attention': [(2, 5), (2, 64), (4, 64), (4, 5)],
    'conv-layer': [(2, 4, 5), (3, 4, 5), (2, 3, 3, 3)],
    'triangular': [(5, 4), (5, 5), (5, 4)],
    'sparse': [(3,), (6,), (4,)],
    'median': [(4, 5), (4, 5)],
    'fluid': [(9, 3, 4), (9, 3, 4)],
}


@pytest.mark.parametrize('name', SHAPES)
def test_the_benchmarks_kernels(name):
    grid, *shapes = SHAPES[name]
    kernel = cw.kernel(KERNELS[name]).over(grid)
    indices = (
        [torch.tensor([0, 2, 2, 6]), torch.tensor([3, 0, 1, 2, 3, 3])] if name == 'sparse' else []
    )
    leaves = [leaf(*shape, seed=i) for i, shape in enumerate(shapes)]
    assert torch.autograd.gradcheck(
        lambda *each: kernel(*indices, *each), leaves, check_forward_ad=True
    )


def test_second_derivatives():
    leaves = leaf(3, 4), leaf(5), leaf()
    assert torch.autograd.gradgradcheck(lambda a, b, gain: mix(a, b, gain, shift=1)[0], leaves)

    scale = cw.kernel(lambda cell, a: a[cell] ** 2 * cw.random())
    a = leaf(6)
    values = scale(a)
    [slope] = torch.autograd.grad(values.sum(), a, create_graph=True)
    torch.testing.assert_close(torch.autograd.grad(slope.sum(), a)[0], 2 * values / a**2)


def test_algorithms_pipelines_and_loops():
    smooth = cw.kernel(lambda cell, u, rate: u[cell] + rate * u[cell.x - 1] ** 2 / 99)
    settle = cw.pipeline(lambda u, rate: cw.repeat(30, u, lambda u: smooth(u, rate)).max())

    def function(a, rate):
        return settle(cw.sort(a), rate) + cw.sum(abs(cw.fft(a))) * cw.argmax(a)

    assert torch.autograd.gradcheck(function, (leaf(7), leaf()))


def test_a_derivative_of_ones_own():
    through = cw.with_derivative(cw.kernel(lambda cell, a: a[cell] // 1), lambda a, result, c: c)
    a = leaf(3)
    through(a).sum().backward()
    assert a.grad.tolist() == [1, 1, 1]


def test_without_a_gradient():
    a = leaf(3)
    with torch.no_grad():
        assert not mix(a, a, 1.0)[0].requires_grad
    assert [each.requires_grad for each in mix(a.detach().numpy(), a, 1.0)] == [True, False]


def test_functional_transforms():
    a = leaf(4).detach()
    slope = torch.func.grad(lambda a: mix(a, a, 2.0)[0].sum())(a)
    torch.testing.assert_close(slope, 6 * a**2)


def test_a_change_in_place_is_noticed():
    a, constant = leaf(3), torch.ones(3, dtype=torch.float64)
    values, _ = mix(a, constant, 1.0)
    constant += 1
    with pytest.raises(RuntimeError, match='modified by an inplace operation'):
        values.sum().backward()


def test_autograd_notices_a_write_by_into():
    a, constant = leaf(3), torch.ones(3, dtype=torch.float64)
    product = a * constant
    cw.kernel(lambda cell, b: b[cell] + 1).into(constant)(constant)
    with pytest.raises(RuntimeError, match='modified by an inplace operation'):
        product.sum().backward()


def test_a_tensor_that_would_lose_its_gradient_is_refused():
    a = leaf(3)
    with pytest.raises(cw.ArgumentError, match='cannot follow it here'):
        cw.repeat(2, leaf(3), lambda u: u * a)
    with pytest.raises(cw.ArgumentError, match='cannot follow it here'):
        cw.asarray(a)


def test_compile():
    def model(kernel, a, b):
        values, _ = kernel.over((2, a.shape[1]))(a.sin(), b, 1.5, shift=1)
        return values.cos().sum()

    compiled = torch.compile(model, fullgraph=True, backend='aot_eager')
    for kernel in (mix, mix.also(boundary='wrap')):
        for width in (4, 6):
            leaves = leaf(3, width), leaf(width)
            wanted, got = (each(kernel, *leaves) for each in (model, compiled))
            torch.testing.assert_close(got, wanted)
            torch.testing.assert_close(
                *(torch.autograd.grad(each, leaves) for each in (got, wanted))
            )


def test_compile_repeats_random_numbers_on_the_way_back():
    scale = cw.kernel(lambda cell, a: a[cell] * cw.random())
    a = leaf(9)
    first, second = torch.compile(
        lambda a: (scale(a), scale(a)), fullgraph=True, backend='aot_eager'
    )(a)
    assert not torch.equal(first, second)
    torch.testing.assert_close(torch.autograd.grad(first.sum(), a)[0], first / a)
