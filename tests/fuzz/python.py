"""Fuzzes the Python front end: `python.py SECONDS [SEED]`.

It grafts pieces of the tests' kernels onto each other, and compiles the result. A refusal must be a
UserError or a DeviceError. Anything else is a finding, which is printed once for each place.
"""

import ast
import copy
import faulthandler
import linecache
import math
import random
import signal
import sys
import time
import traceback
import warnings
from pathlib import Path

import cellwise as cw
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
# What was being compiled, should the process crash.
LAST = ROOT / 'build/fuzz/python-last.py'
FORMS = ['ir', 'ir', 'ir', 'llvm', 'ptx', 'wgsl', 'gles30', 'gles20', 'wasm']
DTYPES = ['float32'] * 5 + ['float64', 'int32', 'int64', 'uint8', 'bool', 'complex64', 'float16']
CONSTANTS = '0 1 -1 2 7 2**31 -2**63 2**70 10**5000 0.5 math.inf 1j True None "text" ...'.split()
MOST_KEPT = 5000
MOST_SECONDS = 30


class TooSlow(BaseException):
    pass


def give_up(*_):
    raise TooSlow


def seeds():
    for path in [*ROOT.glob('bindings/python/tests/*.py'), ROOT / 'bench/peers/python_kernels.py']:
        for node in ast.walk(ast.parse(path.read_text())):
            is_function = isinstance(node, ast.FunctionDef | ast.Lambda)
            if is_function and node.args.args and node.args.args[0].arg == 'cell':
                names = ', '.join(each.arg for each in node.args.args)
                kernel = ast.parse(f'def kernel({names}): pass').body[0]
                kernel.body = node.body if isinstance(node.body, list) else [ast.Return(node.body)]
                yield kernel


def places(kernel, kind):
    """The owner, field and index of each node of a kind."""
    for owner in ast.walk(kernel):
        for field, value in ast.iter_fields(owner):
            for index, each in enumerate(value) if isinstance(value, list) else [(None, value)]:
                if isinstance(each, kind):
                    yield owner, field, index


def mutate(kernel, donor):
    kind = random.choice([ast.expr, ast.expr, ast.expr, ast.stmt, ast.operator, ast.cmpop])
    targets = list(places(kernel, kind))
    pieces = [each for each in ast.walk(donor) if isinstance(each, kind) and each is not donor]
    if not targets or not pieces:
        return
    piece = copy.deepcopy(random.choice(pieces))
    if kind is ast.expr and random.random() < 0.15:
        piece = ast.parse(random.choice(CONSTANTS), mode='eval').body
    own = [each.id for each in ast.walk(kernel) if isinstance(each, ast.Name)] or ['cell']
    for each in ast.walk(piece):
        is_foreign = isinstance(each, ast.Name) and each.id not in {*own, 'np', 'math', 'cw'}
        if is_foreign and not hasattr(__builtins__, each.id):
            each.id = random.choice(own)
    owner, field, index = random.choice(targets)
    if index is None:
        setattr(owner, field, piece)
    else:
        is_added = kind is ast.stmt and random.random() < 0.6
        getattr(owner, field)[index : index + (not is_added)] = [piece]


def argument(rank):
    if random.random() < 0.1:
        return random.choice([3, 0.5, True, np.float32(2), (1, 2)])
    return np.ones([4, 5, 6][:rank], random.choice(DTYPES))


def compiles(text, count):
    linecache.cache['<fuzz>'] = len(text), None, text.splitlines(keepends=True), '<fuzz>'
    namespace = {'np': np, 'math': math, 'cw': cw}
    try:
        exec(compile(text, '<fuzz>', 'exec'), namespace)
    except SyntaxError:
        return False
    for rank in random.sample([1, 2, 3], 2):
        try:
            kernel = cw.kernel(namespace['kernel']).on('reference').over([4, 5, 6][:rank])
            kernel.listing(random.choice(FORMS), *(argument(rank) for _ in range(count)))
        except (cw.UserError, cw.DeviceError):
            continue
        return True
    return False


def main(seconds, seed=0):
    random.seed(seed)
    faulthandler.enable()
    LAST.parent.mkdir(exist_ok=True)
    warnings.simplefilter('ignore')
    signal.signal(signal.SIGALRM, give_up)
    kernels = list(seeds())
    findings, tried, compiled = set(), 0, 0
    end = time.process_time() + seconds
    while time.process_time() < end:
        kernel = copy.deepcopy(random.choice(kernels))
        for _ in range(random.choice([1, 1, 2, 3])):
            mutate(kernel, random.choice([kernel, random.choice(kernels)]))
        text = ast.unparse(ast.fix_missing_locations(kernel)) + '\n'
        tried += 1
        LAST.write_text(text)
        signal.alarm(MOST_SECONDS)
        try:
            if compiles(text, len(kernel.args.args) - 1):
                compiled += 1
                kernels += [kernel] if len(kernels) < MOST_KEPT else []
        except (Exception, TooSlow) as error:
            cause = error.__cause__ or error
            place = type(cause), *traceback.extract_tb(cause.__traceback__)[-1][:2], str(cause)[:25]
            if place not in findings:
                findings.add(place)
                print(text, *traceback.format_exception(cause, limit=-3, chain=False), flush=True)
        signal.alarm(0)
    print(f'{tried} kernels, of which {compiled} compiled, and {len(findings)} findings')
    return bool(findings)


sys.exit(main(*map(int, sys.argv[1:])))
