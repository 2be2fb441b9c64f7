"""What a kernel cannot hold is refused with the user's line, a caret and a remedy."""

import importlib.util
import textwrap

import cellwise as cw
import numpy as np
import pytest

HEADER = """import itertools, math, os, random, statistics
import numpy as np
import cellwise as cw
NAMES = {'a': 1}
def forever(n):
    return forever(n + 1)
@cw.kernel
def k(cell, a):
"""


def kernel_in(folder, body):
    path = folder / 'kernel é.py'
    path.write_text(HEADER + textwrap.indent(body, '    ') + '\n')
    specification = importlib.util.spec_from_file_location('kernel', path)
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module.k


CASES = [
    ('items = []\nitems.append(1)', 'items.append', 'cannot grow', 'np.zeros'),
    ('items = [1]\nitems += [2]', 'items += [2]', 'cannot grow', 'np.zeros'),
    (
        't = ()\nfor i in range(cell.x):\n    t = t + (i,)\nreturn t[0]',
        't',
        'different lengths',
        'one kind',
    ),
    (
        'return [x for x in range(3) if a[x] > 0]',
        '[x for x in range(3) if a[x] > 0]',
        'depend on the cell',
        'sum()',
    ),
    ("é = {'a': 1}", "{'a': 1}", 'dictionary', 'tuple'),
    ("return NAMES['a']", 'NAMES', 'dictionary', 'tuple'),
    ('return os.getpid()', 'os.getpid()', 'cannot call posix.getpid', 'pass the result'),
    ('return random.random()', 'random.random()', 'cannot call random.random', 'cw.random()'),
    ('return np.random.rand()', 'np.random.rand()', 'cannot call numpy.random', 'cw.random()'),
    (
        'return statistics.mean((a[0], a[1]))',
        'statistics.mean((a[0], a[1]))',
        'cannot call statistics.mean',
        'helpers',
    ),
    ('return np.linalg.det(a)', 'np.linalg.det(a)', 'cannot call numpy.linalg.det', 'helpers'),
    ('a[cell] = 1', 'a[cell]', "cannot write to its argument 'a'", "accumulators='a'"),
    ('a[cell] += 1', 'a[cell] += 1', "cannot write to its argument 'a'", 'Return'),
    ('print(cell)', 'print(cell)', 'cannot print', '.function'),
    ('return a[cell.x / 2]', 'a[cell.x / 2]', 'an index is an integer', '//'),
    ('return a[0, 0]', 'a[0, 0]', 'has 1 axis', '2 indices'),
    ('total = 1\nreturn totl', 'totl', 'not defined', "'total'"),
    ('return a.shpe', 'a.shpe', 'no attribute', "'shape'"),
    ('return np.zeros(cell.x)[0]', 'np.zeros(cell.x)', 'must be known', 'constants'),
    ('return np.zeros(10**9)[0]', 'np.zeros(10**9)', 'at most 16384', 'own slice'),
    ('return np.uint8(a[cell]) + 300', 'np.uint8(a[cell]) + 300', 'does not fit uint8', 'int(x)'),
    ('return a[cell] & 1', 'a[cell] & 1', 'take integers', 'int()'),
    ('y, x = cell', 'y, x', '1 values to unpack', '2 names'),
    ('try:\n    pass\nfinally:\n    pass', 'try:', 'this kind of statement', 'loop'),
    (
        'v = 1 if cell.x else (1, 2)\nreturn v',
        '1 if cell.x else (1, 2)',
        'an int on one path and a tuple',
        'one kind',
    ),
    (
        'u = np.zeros(2)\nv = np.ones(2)\nw = u if cell.x else v\nw[0] = 5\nreturn u[0]',
        'w[0]',
        'keep the two apart',
        '.copy()',
    ),
]


@pytest.mark.parametrize(('body', 'marked', 'problem', 'remedy'), CASES)
def test_refusals(tmp_path, body, marked, problem, remedy):
    with pytest.raises(cw.CompileError) as caught:
        kernel_in(tmp_path, body)(np.zeros(3, np.float32))
    heading, line, caret, *_ = str(caught.value).splitlines()
    file, number, _, _ = heading.split(':', 3)
    assert file.endswith('kernel é.py') and problem in heading and remedy in str(caught.value)
    assert line.strip() == (HEADER + body).splitlines()[int(number) - 1].strip()
    assert line[caret.index('^') : len(caret)] == marked


def test_a_mistake_in_a_helper_names_its_callers(tmp_path):
    with pytest.raises(
        cw.CompileError, match=r'(?s)é.py:6:12: .*recursion.*é.py:9: called from here'
    ):
        kernel_in(tmp_path, 'return forever(cell.x)')(np.zeros(3))


@pytest.mark.parametrize('body', ['pass', 'if cell.x:\n    return 1', "return 'text'"])
def test_a_kernel_must_return_numbers(tmp_path, body):
    with pytest.raises(cw.CompileError, match='None|str'):
        kernel_in(tmp_path, body)(np.zeros(3))


@pytest.mark.parametrize(
    'body',
    [
        'return ()',
        'return (a[:] * np.uint8).sum()',
        'return round(cell.x, cell)',
        'row = np.zeros(3)\nrow[:] = np.zeros((2, 3))\nreturn row',
    ],
)
def test_operands_of_the_wrong_kind(tmp_path, body):
    with pytest.raises(cw.CompileError):
        kernel_in(tmp_path, body)(np.zeros(3))


def test_long_kernels_compile_or_are_refused(tmp_path):
    chain = ''.join(f'elif cell.x == {i}:\n    return {i * i}\n' for i in range(1, 200))
    kernel = kernel_in(tmp_path, f'if cell.x == 0:\n    return 0\n{chain}return -1').on('reference')
    assert kernel(np.zeros(201)).tolist() == [i * i for i in range(200)] + [-1]
    with pytest.raises(cw.CompileError, match='more than 500000 operations'):
        kernel_in(tmp_path, 'return [0 for _ in range(10**9)]')(np.zeros(3))


@pytest.mark.parametrize(
    ('body', 'message'),
    [
        ('t = (1,)\n' + 't = t + t\n' * 60 + 'return t[0]', 'at most 16384 items'),
        ('t = (1,)\n' + 't = (*t, *t)\n' * 60 + 'return t[0]', 'at most 16384 items'),
        ('n = 3\n' + 'n = n * n\n' * 60 + 'return n % 7', '65536 bits'),
        ('n = 3\nreturn (n**40000) ** 40000 % 7', '65536 bits'),
        ('return sum(t[0] for t in itertools.product((1,), repeat=10**10))', '256 factors'),
    ],
)
def test_constants_cannot_grow_without_bound(tmp_path, body, message):
    with pytest.raises(cw.CompileError, match=message):
        kernel_in(tmp_path, body)(np.zeros(3))


@pytest.mark.parametrize(
    'body',
    [
        'return 10**5000',
        'return cell.x + 10**5000',
        'return np.int8(cell.x) + 10**5000',
        'return np.zeros(10**5000)[0]',
        'return a.sum(axis=10**5000)',
    ],
)
def test_an_int_that_python_cannot_print_is_still_refused_clearly(tmp_path, body):
    with pytest.raises(cw.CompileError, match='<thousands of digits>'):
        kernel_in(tmp_path, body)(np.zeros(3))


def test_so_is_such_an_argument_or_extent():
    shift = cw.kernel(lambda cell, by: cell.x + by)
    for call in [lambda: shift.over(3)(10**5000), lambda: shift.over(10**5000)]:
        with pytest.raises(cw.ArgumentError, match='<thousands of digits>'):
            call()


def test_a_file_that_has_changed_is_not_believed(tmp_path):
    function = kernel_in(tmp_path, 'return 1').function
    (tmp_path / 'kernel é.py').write_text(HEADER + '    return 1000\n')
    with pytest.raises(cw.CompileError, match='has changed since'):
        cw.kernel(function)(np.zeros(3))


@pytest.mark.parametrize(
    ('call', 'message'),
    [
        (lambda k, a: k(), "needs a value for 'a'"),
        (lambda k, a: k(a, a), 'is given 3 arguments'),
        (lambda k, a: k(b=a), "no parameter 'b'"),
        (lambda k, a: k(1.0), r'over\(shape\)'),
        (lambda k, a: k({}), 'cannot take a dict'),
        (lambda k, a: k(np.array(['x'])), 'not <U1'),
        (lambda k, a: k(np.ma.array(a)), 'mask'),
        (lambda k, a: k([[1], [1, 2]]), 'no array'),
        (lambda k, a: k(np.zeros((1,) * 7)), 'at most 6 axes'),
        (lambda k, a: k.over(-1)(a), 'negative'),
        (lambda k, a: k.over((2.5,)), 'integer'),
        (lambda k, a: k.also(boundry='clamp'), "Did you mean 'boundary'"),
        (lambda k, a: k.also(boundary='mirror'), "'zero', 'clamp', 'wrap'"),
        (lambda k, a: k.also(boundary={'b': 'wrap'})(a), "names 'b'"),
        (lambda k, a: k.also(math='exact'), "'strict'"),
        (lambda k, a: k.also(seed=-1), 'seed cannot be -1'),
        (lambda k, a: k.into(np.zeros(3, np.int32))(a), 'into'),
        (lambda k, a: k.on('reference')(cw.asarray(a, device='cpu')), "device 'cpu'"),
        (lambda k, a: cw.kernel(abs), 'plain function'),
    ],
)
def test_wrong_calls(call, message):
    kernel = cw.kernel(lambda cell, a: a[cell])
    kernel(np.zeros(3))
    with pytest.raises(cw.ArgumentError, match=message):
        call(kernel, np.zeros(3))


def test_a_group_has_a_limit():
    with pytest.raises(cw.DeviceError, match='at most 64 members'):
        cw.Device('+'.join(['reference'] * 65))


def test_every_error_is_one_of_cellwises():
    with pytest.raises(cw.Error, match='no such device'):
        cw.Device('abacus')
