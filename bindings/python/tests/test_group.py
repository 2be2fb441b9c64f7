"""Whole jobs under mpirun: what happens where processes differ, fail or die, and their files."""

import os
import shutil
import subprocess
import sys
import textwrap

import cellwise as cw
import numpy as np
import pytest
from support import BUILD, ENVIRONMENT, numbers

OPTIONS = {'openmpi': ['--allow-run-as-root', '--oversubscribe'], 'mpich': []}
START = """
import os, sys
import cellwise as cw, numpy as np
me = cw.group.process()
twice = cw.kernel(lambda cell, a: 2 * a[cell])
def report(work):
    try:
        work()
    except cw.Error as error:
        open(f'{me}.txt', 'w').write(f'{type(error).__name__}: {error}')
"""


def mpirun(folder, count, *command, mpi='openmpi', succeeds=True, **variables):
    launcher = shutil.which(f'mpirun.{mpi}')
    if launcher is None and os.environ.get('CI') != 'true':
        pytest.skip(f'it needs {mpi}')
    job = subprocess.run(
        [launcher, *OPTIONS[mpi], '-n', str(count), *command],
        cwd=folder,
        env=ENVIRONMENT | {'CELLWISE_DEVICE': 'mpi:cpu'} | variables,
        stdin=subprocess.DEVNULL,
        text=True,
        capture_output=True,
        timeout=120,
    )
    assert (job.returncode == 0) == succeeds, job.stdout + job.stderr
    return job.stdout if succeeds else job.stderr


def run_job(folder, count, script, start=START, **options):
    """Gives the errors that the processes have reported."""
    (folder / 'job.py').write_text(start + textwrap.dedent(script))
    mpirun(folder, count, sys.executable, 'job.py', **options)
    return [each.read_text() for each in sorted(folder.glob('?.txt'))]


@pytest.mark.parametrize('mpi', OPTIONS)
def test_different_calls_are_an_error_in_every_process(tmp_path, mpi):
    errors = run_job(tmp_path, 2, 'report(lambda: twice(cw.zeros(8 + me)))', mpi=mpi)
    assert len(errors) == 2
    assert errors[0] == errors[1]
    assert "process 0 calls kernel '<lambda>' over [8] and process 1 calls" in errors[0]


@pytest.mark.parametrize('mpi', OPTIONS)
def test_a_process_that_has_ended_is_not_waited_for(tmp_path, mpi):
    (error,) = run_job(tmp_path, 2, 'a = cw.zeros(8)\nif me == 0: report(a.tolist)', mpi=mpi)
    assert 'process 0 reads an array and process 1 has ended' in error


def test_a_failure_in_one_process_is_raised_in_all_and_the_group_goes_on(tmp_path):
    errors = run_job(
        tmp_path,
        3,
        """
        stop = cw.Stop()
        if me == 1: stop.request()
        report(lambda: twice.also(stop=stop)(cw.zeros(9)))
        assert twice(np.arange(5)).tolist() == [0, 2, 4, 6, 8]
        """,
    )
    assert errors == ['Cancelled: the kernel was cancelled'] * 3


def test_an_array_too_large_for_one_process_is_an_error_in_all(tmp_path):
    errors = run_job(
        tmp_path,
        2,
        """
        import resource
        assert twice(np.arange(3)).tolist() == [0, 2, 4]
        if me == 1:
            used = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (used + 2**26, resource.RLIM_INFINITY))
        report(lambda: cw.zeros(2**26, np.float32))
        assert twice(np.arange(3)).tolist() == [0, 2, 4]
        """,
    )
    assert [each.partition(':')[0] for each in errors] == ['DeviceError'] * 2


@pytest.mark.parametrize('device', ['reference', 'reference+reference'])
def test_a_call_without_cells_does_all_but_compute(device):
    @cw.kernel
    def positive(cell, a):
        assert a[cell] > 0
        return a[cell]

    @cw.kernel(accumulators='counts')
    def tally(cell, values, counts):
        counts[0] += values[cell]

    ones, counts = cw.asarray(np.ones(4), device=device), cw.zeros(2, np.float64, device)
    with pytest.raises(cw.KernelFault):
        tally(positive(-ones)[:0], counts).tolist()
    with pytest.raises(cw.KernelFault):
        positive.into(ones.copy(), np.s_[2:2])(positive(-ones)).tolist()
    assert counts.tolist() == [0, 0]

    noise = cw.kernel(lambda cell: cw.random()).on(device)
    stream = noise.also(random=cw.RandomStream(1))
    stream.over(0)()
    assert stream.over(3)().tolist() == noise.also(random=cw.RandomStream(1, 1)).over(3)().tolist()
    stop = cw.Stop()
    stop.request()
    with pytest.raises(cw.Cancelled):
        noise.also(stop=stop).over(0)()


def test_an_own_slice_wraps_around_the_whole_array():
    @cw.kernel(slices={'line': 0}, boundary='wrap')
    def diagonal(cell, line):
        line[cell.x - len(line)] = 1

    assert (diagonal.on('reference+reference')(np.zeros((5, 5))) == np.eye(5)).all()


def test_an_array_of_one_element_stands_for_a_number(tmp_path):
    cw.kernel(lambda cell, a, k: a[cell] * k).save(tmp_path / 'k.cwk', np.ones(3), 2.0)
    scale = cw.load_kernel(tmp_path / 'k.cwk', 'reference+reference')
    assert scale(np.ones(3), np.full((1, 1), 3.0)).tolist() == [3, 3, 3]


def test_a_file_opens_with_any_number_of_processes(tmp_path):
    values = numbers((7, 3), np.float64)
    np.save(tmp_path / 'a.npy', values)
    (tmp_path / 'a.npy').chmod(0o640)
    for count in (3, 2):
        run_job(tmp_path, count, "cw.group.save('a.npy', twice(cw.group.load('a.npy')))")
    np.testing.assert_array_equal(np.load(tmp_path / 'a.npy'), 4 * values)
    assert (tmp_path / 'a.npy').stat().st_mode & 0o777 == 0o640
    assert sorted(each.name for each in tmp_path.iterdir()) == ['a.npy', 'job.py']


@pytest.mark.parametrize('stored', ['<f4', '>f8', 'fortran'])
def test_the_command_reads_and_writes_shares(tmp_path, stored):
    values = numbers((3, 5))
    np.save(tmp_path / 'u.npy', values.T.copy().T if stored == 'fortran' else values.astype(stored))
    (tmp_path / 'k.js').write_text('function (u) { return 2 * u[this.thread.y][this.thread.x]; }')
    mpirun(tmp_path, 4, 'cellwise', 'run', 'k.js', 'u=u.npy', '-o', 'end.npy')
    np.testing.assert_array_equal(np.load(tmp_path / 'end.npy'), 2 * values)


def test_the_command_prints_once(tmp_path):
    (tmp_path / 'k.js').write_text('function (u) { return 2 * u[this.thread.x]; }')
    printed = mpirun(tmp_path, 2, 'cellwise', 'run', 'k.js', 'u=[1,2,3]')
    assert printed.replace(' ', '') == '[2,4,6]\n'


def test_the_command_takes_an_array_as_a_python_kernels_constant(tmp_path):
    (tmp_path / 'k.py').write_text('A = None\ndef k(cell):\n    return A[cell]\n')
    printed = mpirun(tmp_path, 2, 'cellwise', 'run', 'k.py', '--size', '2', '--const', 'A=[1.5,2]')
    assert printed.replace(' ', '') == '[1.5,2]\n'


def test_a_process_killed_while_it_writes_fails_the_job_and_leaves_the_file(tmp_path):
    np.save(tmp_path / 'a.npy', [1, 2, 3])
    script = """
        import resource, signal
        a = twice(cw.zeros(1 << 16))
        if me == 1:
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
            resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
        cw.group.save('a.npy', a)
        """
    run_job(tmp_path, 2, script, succeeds=False)
    assert (tmp_path / '.cellwise-a.npy').stat().st_size == 200_000
    assert np.load(tmp_path / 'a.npy').tolist() == [1, 2, 3]


def test_a_communicator_of_mpi4py_is_adopted(tmp_path):
    script = """
        from mpi4py import MPI
        import cellwise as cw, numpy as np
        rank = MPI.COMM_WORLD.rank
        device = cw.group.adopt(MPI.COMM_WORLD.Split(rank // 2), 'cpu')
        count = cw.group.process_count(device)
        total = cw.group.from_share(np.array([rank + 1]), count, device).sum().item()
        assert MPI.COMM_WORLD.allgather((count, total)) == [(2, 3), (2, 3), (1, 3)]
        """
    run_job(tmp_path, 3, script, start='', MPI4PY_MPIABI='openmpi', MPI4PY_LIBMPI='libmpi.so.40')


def test_the_wrong_library_for_an_mpirun_is_refused(tmp_path):
    opens = [sys.executable, '-c', 'import cellwise; cellwise.Device()']
    errors = mpirun(tmp_path, 2, *opens, succeeds=False, CELLWISE_MPI_LIBRARY='libmpich.so.12')
    assert '2 processes were started' in errors


def test_a_missing_library_is_named_with_the_remedy(tmp_path):
    opens = [sys.executable, '-c', 'import cellwise; cellwise.Device()']
    errors = mpirun(tmp_path, 1, *opens, succeeds=False, CELLWISE_MPI_LIBRARY='/no/libmpi')
    assert 'install Open MPI or MPICH' in errors


@pytest.mark.parametrize(
    'example', [['heat', 'heat.png'], ['lattice', 'lattice.png'], ['conjugate']]
)
def test_an_example_runs_unchanged(tmp_path, example):
    name, *files = example
    mpirun(tmp_path, 2, str(BUILD / 'bin' / name), *files, CELLWISE_DEVICE='mpi')
    assert all(cw.load(tmp_path / each, 'cpu').size for each in files)
