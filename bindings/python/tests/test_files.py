"""Pictures, saved kernels and the command."""

import json

import cellwise as cw
import numpy as np
import pytest
from support import ROOT, assert_close, numbers, run


def test_pictures(tmp_path):
    pixels = numbers((20, 30, 4), np.uint8)
    cw.save(tmp_path / 'é.png', pixels)
    assert_close(cw.load(tmp_path / 'é.png', 'cpu', depth=8), pixels)
    assert_close(cw.draw(pixels / 255), pixels)
    with pytest.raises(cw.ArgumentError, match='np.save'):
        cw.save(tmp_path / 'a.npy', pixels)
    with pytest.warns(UserWarning, match='clamped'):
        cw.save(tmp_path / 'bright.png', np.full((2, 2), 7.0))
    with pytest.raises(cw.ArgumentError, match='absent.png'):
        cw.load(tmp_path / 'absent.png')


def test_an_image_shows_itself(tmp_path):
    ramp = cw.asarray(np.tile(np.linspace(-1, 3, 256), (20, 1)), device='cpu')
    (tmp_path / 'shown.png').write_bytes(ramp._repr_png_())
    assert cw.load(tmp_path / 'shown.png', depth=8)[7, :, 0].tolist() == list(range(256))
    assert ramp[0]._repr_png_() is None


WEIGHTS = np.arange(300, dtype=np.float32)


@cw.kernel(boundary='clamp', math='strict', slices={'sums': 0})
def saved(cell, a, count, flip, sums):
    window = np.zeros(count, np.float32)
    for i in range(count):
        window[i] = a[cell.x + i] * WEIGHTS[i + 1]
        sums[i] = window.sum()
    return window[-1] > 0 if flip else window[0] > 0, complex(window[0], cell.x)


def test_a_saved_kernel_runs_without_its_source(tmp_path, device):
    a, sums = numbers(9), np.zeros((3, 9), np.float32)
    saved.save(tmp_path / 'saved.cwk', a, 3, True, sums)
    loaded = cw.load_kernel(tmp_path / 'saved.cwk', device)
    for flip in (True, False):
        wanted = saved(a[:5], 3, flip, sums[:, :5])
        got = loaded(a[:5], 3, flip, sums[:, :5])
        assert [each.dtype for each in got] == [each.dtype for each in wanted]
        assert_close(got, wanted)
    with pytest.raises(cw.KernelFault, match="compiled for 'count' being 3"):
        loaded(a, 2, True, sums)
    with pytest.raises(cw.ArgumentError, match='must be an array of float32'):
        loaded(a.astype(np.int32), 3, True, sums)


def test_the_file_of_version_5():
    a, sums = numbers(9), np.zeros((3, 9), np.float32)
    assert_close(
        cw.load_kernel(ROOT / 'tests/io/version-5.cwk')(a, 3, True, sums), saved(a, 3, True, sums)
    )


def test_a_kernel_from_javascript(tmp_path):
    (tmp_path / 'pair.js').write_text('(a, k) => [a[this.thread.x] * k, 1]')
    run('cellwise', 'export', 'pair.js', 'a=[1,2]', 'k=2', '-o', 'pair.cwk', cwd=tmp_path)
    assert cw.load_kernel(tmp_path / 'pair.cwk')(np.float32([1, 2]), k=3).tolist() == [
        [3, 1],
        [6, 1],
    ]


KERNEL_FILE = """import cellwise as cw
from neighbour import twice

GAIN = 1
print('noise')

@cw.kernel(boundary={'b': 'wrap'})
def mix(cell, a, b, k=10):
    return twice(a[cell.x + 1]) * GAIN + b[cell.x - 1] * k

def unused():
    pass

if __name__ == '__main__':
    raise SystemExit('not as a script')
"""


@pytest.fixture
def command(tmp_path):
    (tmp_path / 'mix é.py').write_bytes(
        b'\xef\xbb\xbf' + KERNEL_FILE.replace('\n', '\r\n').encode()
    )
    (tmp_path / 'neighbour.py').write_text('def twice(x):\n    return 2 * x\n')

    def command(verb, *words, file='mix é.py', succeeds=True):
        return run(
            'cellwise', verb, file, *words, '--device', 'cpu', cwd=tmp_path, succeeds=succeeds
        )

    return command


def test_the_command_runs_a_python_file(command, tmp_path):
    assert json.loads(command('run', 'b=[1,2]', 'a=[100,200]')) == [420, 10]
    assert json.loads(
        command(
            'run', 'a=[100,200]', 'b=[1,2]', 'k=0.5', '--const', 'GAIN=3', '--boundary', 'a=clamp'
        )
    ) == [1201, 1200.5]
    np.save(tmp_path / 'a.npy', np.array([0, 1e-300]))
    command('run', 'a=a.npy', 'b=[0]', '--size', '1', '-o', 'out.npy')
    assert np.load(tmp_path / 'out.npy').tolist() == [2e-300]
    assert 'fn main' in command('show', 'a=random:9', 'b=random:9', '--as', 'wgsl')
    assert 'median' in command('bench', 'a=random:9', 'b=random:9')


def test_the_command_takes_pictures_and_a_plain_function(command, tmp_path):
    pixels = numbers((5, 6, 4), np.uint8)
    cw.save(tmp_path / 'in.png', pixels)
    (tmp_path / 'flip.py').write_text('def flip(cell, image):\n    return image[::-1][cell]\n')
    command('run', 'image=in.png', '-o', 'out.png', file='flip.py')
    assert_close(cw.load(tmp_path / 'out.png', depth=8), pixels[::-1])


def test_the_command_keeps_the_types_of_values(command, tmp_path):
    def printed(body, *words):
        names = ', '.join(each.partition('=')[0] for each in words)
        (tmp_path / 'k.py').write_text(f'def k(cell, {names}):\n    return {body}\n')
        return json.loads(command('run', *words, file='k.py'))

    assert printed('a[cell] * 16777217 + 1', 'a=[1,3]') == [16777218, 50331652]
    assert printed('a[i[cell]]', 'a=[0.5,1.5]', 'i=[1,0]') == [1.5, 0.5]
    assert printed('a[cell] + n', f'a=[{2**53 + 1}]', f'n={2**53 + 3}') == [2**54 + 4]
    assert printed('~a[cell]', 'a= [true,false]') == [0, 1]
    np.savez(tmp_path / 'all.npz', flags=[True, False], bytes=np.uint8([200, 100]))
    np.save(tmp_path / 'two.npy', 2.0)
    assert printed('~a[cell]', 'a=all.npz:flags') == [0, 1]
    assert printed('a[cell] * n', 'a=all.npz:bytes', 'n=two.npy') == [400, 200]


def test_the_command_keeps_the_depth_of_a_picture(command, tmp_path):
    cw.save(tmp_path / 'in.png', np.full((2, 2, 4), 1001, np.uint16))
    (tmp_path / 'dim.py').write_text('def dim(cell, image):\n    return image[cell] * 0.3\n')
    command('run', 'image=in.png', '-o', 'out.png', file='dim.py')
    assert (cw.load(tmp_path / 'out.png', depth=16) == 300).all()


@pytest.mark.parametrize('kind', ['float16', 'bfloat16'])
def test_the_command_saves_narrow_floats_as_a_picture(command, tmp_path, kind):
    (tmp_path / 'k.js').write_text('function (a) { return a[0][this.thread.x]; }')
    command('run', 'a=[[0,0.25,1]]', '--output-type', kind, '-o', 'out.png', file='k.js')
    assert cw.load(tmp_path / 'out.png', depth=8)[0, :, 0].tolist() == [0, 64, 255]


def test_the_command_exports_a_module(command, tmp_path):
    command('export', 'a=random:3', 'b=random:3', 'k=2', '--for', 'cpu', '-o', 'mix.mjs')
    program = "import f from './mix.mjs'; console.log((await f([1, 2], [10, 20], 3)).data.join())"
    assert run('node', '--input-type=module', '-e', program, cwd=tmp_path) == '64,30\n'


def test_the_command_reports_mistakes(command, tmp_path):
    assert "needs a value for 'b'" in command('run', 'a=[1]', succeeds=False)
    twice = ['--const', 'GAIN=[1]'] * 2
    assert 'given twice' in command('run', 'a=[1]', 'b=[1]', *twice, succeeds=False)
    (tmp_path / 'two.py').write_text('def two(cell, a):\n    return a[cell], a[cell] + 1\n')
    assert 'several outputs' in command(
        'export', 'a=random:3', '-o', 'two.mjs', file='two.py', succeeds=False
    )
    assert 'No such file' in command('run', file='absent.py', succeeds=False)
    (tmp_path / 'bad.py').write_text('def bad(cell, a):\n    a[0] = 1\n')
    assert command('run', 'a=[1]', file='bad.py', succeeds=False).startswith(
        'bad.py:2:5: a kernel cannot'
    )
    (tmp_path / 'bad.py').write_text('def bad(cell a):\n')
    assert 'SyntaxError' in command('run', 'a=[1]', file='bad.py', succeeds=False)
