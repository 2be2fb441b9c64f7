"""The code keeps to the architecture page's table, and the libraries to their headers."""

import functools
import os
import re
import subprocess
import unittest

from support import BUILD, ROOT, project_files

FOR_ALL = ['cellwise/error.hpp', 'cellwise/half.hpp', 'cellwise/vocabulary.hpp']
# Where the compiler looks for a header, after the folder of the file that names it.
# The folders of back ends that the others may use.
SHARED_BY_BACK_ENDS = ('host', 'gpu')
SEARCHED = ['include', 'src', 'tools', 'bench', 'bindings/node/addon']
LINK = re.compile(r"""#include [<"](.+)[>"]|(?:require\(|from |import )'(\.[^']+)'""")

PYTHON_LINK = re.compile(r'^\s*from (\.+)(\w*)[\w.]* import (.*)', re.M)

# Any other header that ends in .h is taken for the operating system's.
LIBRARIES = ('GLFW emscripten epoxy fmt jerror jpeglib llvm-c nanobind napi oneapi png wgpu '
             'xxhash zip zlib')
SYSTEM = re.compile('|'.join([
    rf'#include <(?!(?:{LIBRARIES.replace(" ", "|")})[/.]).*\.h>',
    r'\b(?:getenv|_WIN32|__APPLE__|__linux__)\b',
    r'"/(?:proc|sys|dev|tmp)\b',
    r'\.(?:so|dylib|dll)[.\d]*"']))
# The benchmark and the tests start other programs, and are no part of the product.
MAY_KNOW_SYSTEM = ['src/system', 'bench', 'scripts', 'tests', 'tools/support/process.cpp']


def resolve(name, folders):
    for folder in folders:
        for ending in ('', '.js', '.d.ts', '.py', '.pyi'):
            if (ROOT / folder / (name + ending)).exists():
                return os.path.normpath(f'{folder}/{name}')
    return None


@functools.cache
def allowed_by_layer():
    page = (ROOT / 'docs/architecture.md').read_text()
    table = page[page.index('| Folder | Job | May use |'):].split('\n\n')[0]
    return {folder: [folder] + [resolve(name, ['include', 'src', '.', 'bindings/python/cellwise'])
                                for name in re.findall('`(.+?)`', uses) + FOR_ALL]
            for folder, uses in re.findall(r'^\| `(.+?)/` \|.*\|(.*)\|$', table, re.M)}


def lies_in(path, places):
    return any(f'{path}/'.startswith(f'{place}/') for place in places)


def python_links(path, text):
    for dots, module, names in PYTHON_LINK.findall(text):
        for name in [module] if module else re.findall(r'\w+', names):
            yield resolve('../' * (len(dots) - 1) + name, [os.path.dirname(path)])


def crosses_back_ends(path, used):
    own, other = (re.match(r'src/backends/(\w+)/', each) for each in (path, used))
    return bool(own and other) and other[1] not in (own[1], *SHARED_BY_BACK_ENDS)


def breaches(path, text):
    layers = allowed_by_layer()
    own = [folder for folder in layers if lies_in(path, [folder])]
    if not own:
        return [f'{path} is in no layer']
    used = (resolve(header or module, [os.path.dirname(path)] + (SEARCHED if header else []))
            for header, module in LINK.findall(text))
    return [f'{path} uses {each}' for each in (*used, *python_links(path, text)) if each
            and (not lies_in(each, layers[max(own, key=len)]) or crosses_back_ends(path, each))]


class Layers(unittest.TestCase):
    def test_every_file_keeps_to_its_layer(self):
        code = [path for path in project_files() if re.search(r'/.*\.([ch]pp|m?js|ts|py)$', path)
                and not re.search('tests?/|^scripts/|^cmake/', path)]
        self.assertGreater(len(code), 400)
        found = [each for path in code for each in breaches(path, (ROOT / path).read_text())]
        self.assertEqual(found, [])

    def test_a_breach_is_found(self):
        for path, text in [('src/ir/new.cpp', '#include "passes/lower.hpp"'),
                           ('src/passes/new.cpp', '#include <cellwise/array.hpp>'),
                           ('src/io/new.cpp', '#include "../runtime/call.hpp"'),
                           ('bindings/node/src/gpujs/new.js', "require('../native')"),
                           ('src/codegen/llvm/new.cpp', '#include "codegen/ptx/writer.hpp"'),
                           ('src/backends/cuda/new.cpp', '#include "backends/gles/egl.hpp"'),
                           ('bindings/python/cellwise/_frontend/new.py', 'from .. import _kernel'),
                           ('src/elsewhere/new.cpp', '')]:
            self.assertEqual(len(breaches(path, text)), 1, path)

    def test_only_one_folder_knows_the_operating_system(self):
        code = [path for path in project_files()
                if path.endswith(('.cpp', '.hpp')) and not lies_in(path, MAY_KNOW_SYSTEM)]
        self.assertGreater(len(code), 300)
        found = [f'{path} has {each}' for path in code
                 for each in SYSTEM.findall((ROOT / path).read_text())]
        self.assertEqual(found, [])

    def test_knowledge_of_the_system_is_found(self):
        for text in ['#include <unistd.h>', '#include <sys/mman.h>', '#include <windows.h>',
                     '#ifdef _WIN32', 'std::getenv("HOME")', '"/proc/self"', '"libEGL.so.1"']:
            self.assertRegex(text, SYSTEM)

    def test_only_the_public_api_is_exported(self):
        headers = ''.join(path.read_text() for path in ROOT.glob('include/**/*.hpp'))
        declared = set(re.findall(r'\w+', re.sub('//.*', '', headers))) - {'runtime', 'Driver'}
        for library in ('libcellwise.so', 'libcellwise_io.so'):
            symbols = subprocess.check_output(
                ['nm', '--dynamic', '--defined-only', '--demangle', '--just-symbols',
                 BUILD / 'lib' / library], text=True).splitlines()
            self.assertTrue(symbols)
            for symbol in symbols:
                name = re.split(r'[(<\[]', symbol.split(' for ')[-1])[0].split(' ')[-1]
                parts = re.findall(r'\w+', name)
                self.assertTrue(parts[0] == 'cellwise' and declared.issuperset(parts), symbol)
