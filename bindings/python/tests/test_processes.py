"""Threads, signals, processes and the places where Python is typed."""

import concurrent.futures
import linecache
import os
import pickle
import pty
import subprocess
import sys
import threading

import cellwise as cw
import numpy as np
import pytest
from support import ENVIRONMENT, run, run_script


@cw.kernel
def search(cell, step):
    """It never ends for a step of 0."""
    n = cell.x
    while n < 100:
        n += step
    return n


def test_other_threads_run_meanwhile_and_can_stop_a_kernel():
    stop = cw.Stop()
    endless = search.over(64).also(stop=stop)
    endless(1)
    threading.Timer(0.1, stop.request).start()
    with pytest.raises(cw.Cancelled):
        endless(0)


def test_threads_share_kernels_and_pipelines():
    scale = cw.kernel(lambda cell, a, k: a[cell] * k)
    twice = cw.pipeline(lambda a, k: scale(scale(a, k), k))

    def work(k):
        a = np.arange(1 + k % 5, dtype=[np.float32, np.int32, np.float64][k % 3])
        return (scale(a, k) == a * k).all() and (twice(a, k % 4) == a * (k % 4) ** 2).all()

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(200)))


def test_ctrl_c(tmp_path):
    printed = run_script(
        tmp_path,
        """
        import os, signal, threading
        import numpy as np, cellwise as cw

        @cw.kernel
        def search(cell, a):
            n = a[cell]
            while n != 100:
                n = (n + 2) % 1000
            return n

        def interrupt(ended):
            while not ended.wait(0.2):
                os.kill(os.getpid(), signal.SIGINT)

        piped = cw.pipeline(lambda a: search(a) + 1)
        for call in (search, piped, search):
            signal.signal(signal.SIGINT, signal.default_int_handler)
            print(call(np.zeros(64, int))[0])
            ended = threading.Event()
            try:
                threading.Thread(target=interrupt, args=[ended]).start()
                call(np.ones(64, int))
            except KeyboardInterrupt:
                ended.set()
                print('stopped')
        """,
    )
    assert printed.split() == ['100', 'stopped', '101', 'stopped', '100', 'stopped']


@pytest.mark.parametrize('method', ['fork', 'spawn'])
def test_multiprocessing(tmp_path, method):
    printed = run_script(
        tmp_path,
        f"""
        import multiprocessing
        import numpy as np, cellwise as cw

        @cw.kernel
        def shifted(cell, a):
            return a[cell.x + 1]

        def total(a):
            return float(cw.sum(shifted(a)))

        if __name__ == '__main__':
            ones = np.ones(1_000_000, np.float32)
            print(total(ones))
            with multiprocessing.get_context('{method}').Pool(2) as pool:
                print(*pool.map(total, [ones, np.ones(5), cw.asarray([1, 2], device='cpu')]))
                print(*pool.map(shifted.also(boundary='wrap').over(3), [np.arange(2)]))
        """,
    )
    assert printed.splitlines() == ['999999.0', '999999.0 4.0 2.0', '[1 0 1]']


def test_forked_children_draw_numbers_of_their_own(tmp_path):
    printed = run_script(
        tmp_path,
        """
        import multiprocessing
        import cellwise as cw

        noise = cw.kernel(lambda cell: cw.random()).over(4)

        def draw():
            print(noise(), flush=True)

        draw()
        for _ in range(2):
            child = multiprocessing.get_context('fork').Process(target=draw)
            child.start()
            child.join()
        draw()
        """,
    )
    assert len(set(printed.splitlines())) == 4


def test_kernels_are_pickled_by_name():
    assert pickle.loads(pickle.dumps(search)) is search
    assert pickle.loads(pickle.dumps(search.over(2).on('reference')))(7).tolist() == [105, 106]


def test_a_notebooks_cells():
    namespace = {}
    cells = [
        'import math\nimport cellwise as cw\ndef root(x):\n    return math.sqrt(x)\n',
        'one, two = cw.kernel(lambda cell: root(cell.x)), cw.kernel(lambda cell: -root(cell.x))\n',
    ]
    for number, text in enumerate(cells):
        file = f'<cell {number}>'
        linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
        exec(compile(text, file, 'exec'), namespace)
    assert (namespace['one'].over(5)()[4], namespace['two'].over(5)()[4]) == (2, -2)


TYPED = """import math, cellwise as cw
def helper(x):
    return math.floor(x)

def helper(x):
    return math.floor(x + 1)

@cw.kernel
def squares(cell):
    total = helper(
0.5)
    for i in range(cell.x):
        total += 2 * i + 1
    return total

print('got', squares.over(4)(), cw.kernel(lambda cell: -cell.x).over(2)())
"""


def test_the_prompt(tmp_path):
    keyboard, terminal = pty.openpty()
    environment = ENVIRONMENT | {'HOME': str(tmp_path), 'TERM': 'dumb', 'PYTHON_BASIC_REPL': '1'}
    with subprocess.Popen(
        [sys.executable, '-q'], stdin=terminal, stdout=terminal, stderr=terminal, env=environment
    ):
        os.close(terminal)
        shown = ''
        for line in [*TYPED.splitlines(), 'exit()']:
            start = len(shown)
            while not shown[start:].endswith(('>>> ', '... ')):
                shown += os.read(keyboard, 4096).decode()
            os.write(keyboard, line.encode() + b'\n')
    os.close(keyboard)
    assert 'got [ 1  2  5 10] [ 0 -1]' in shown


def test_a_line_that_the_history_has_dropped(tmp_path):
    script = """
        import readline
        import cellwise as cw
        lines = ['def f(cell):', ' x = cell.x', ' x += 1', ' x += 1', ' return x']
        for line in dict.fromkeys(lines):
            readline.add_history(line)
        exec(compile('\\n'.join(lines), '<stdin>', 'exec'))
        print(cw.kernel(f).over(2)())
    """
    assert run_script(tmp_path, script) == '[2 3]\n'


def test_a_program_on_the_command_line():
    assert run(sys.executable, '-c', TYPED, 'argument') == 'got [ 1  2  5 10] [ 0 -1]\n'


def test_a_function_without_a_text_says_so():
    namespace = {}
    exec('def lost(cell): return 1', namespace)
    with pytest.raises(cw.CompileError, match='define it in a file'):
        cw.kernel(namespace['lost']).over(1)()
