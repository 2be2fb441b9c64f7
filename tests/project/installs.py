"""Runs the README's example, outside the checkout, through each way of installing.

These build Cellwise several times, so scripts/test-installs runs them apart from the other tests.
"""

import json
import os
import re
import shlex
import shutil
import unittest

from support import BUILD, ROOT, InFolder, block, project_files

PRINTED = '7 10 15 22 '
OPTIONS = shlex.split(os.environ.get('CELLWISE_CMAKE_OPTIONS', ''))
PROJECT = '''cmake_minimum_required(VERSION 3.25)
project(user CXX)
add_executable(my_program main.cpp)
'''
HAS_EMSCRIPTEN = (ROOT / '.deps/emscripten').exists()
# The seed fixes the first weights, since some never learn.
TRAINING = '''let seed = 1;
Math.random = () => (seed = (seed * 16807) % 2147483647) / 2147483647;
const net = new (require('brain.js').NeuralNetworkGPU)({ hiddenLayers: [4] });
const inputs = [[0, 0], [0, 1], [1, 0], [1, 1]];
net.train(inputs.map((input) => ({ input, output: [input[0] ^ input[1]] })),
          { errorThresh: 0.05, learningRate: 0.6 });
console.log(net.gpu.device, inputs.map((input) => Math.round(net.run(input)[0])).join());
'''


def available(listing):
    return {device['name'] for device in json.loads(listing) if device['available']}


class Installs(InFolder):
    # Shells split what pkg-config prints at spaces.
    prefix = 'cellwise-'

    def setUp(self):
        super().setUp()
        self.env.update(CMAKE_GENERATOR='Ninja', CMAKE_CXX_COMPILER_LAUNCHER='ccache',
                        CMAKE_BUILD_PARALLEL_LEVEL=str(len(os.sched_getaffinity(0))),
                        CELLWISE_DEPS=str(ROOT / '.deps'))
        self.devices = available(self.output('cellwise', 'devices', '--json'))
        (self.folder / 'main.cpp').write_text(block('readme/cellwise.inc'))

    def repository(self):
        """The files of the checkout as they are now, committed."""
        copy = self.folder / 'repository'
        for name in project_files():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
        self.shell('git init -q -b main; git add -A; '
                   'git -c user.name=test -c user.email=test@example.com commit -qm Copy', copy)
        return copy

    def check_program(self, program, devices):
        for device in devices:
            self.assertEqual(self.output('env', f'CELLWISE_DEVICE={device}', program), PRINTED)

    def check_cmake(self, lines, options, devices):
        (self.folder / 'CMakeLists.txt').write_text(PROJECT + lines)
        self.output('cmake', '-B', 'user', '--fresh', *options)
        self.output('cmake', '--build', 'user')
        self.check_program('user/my_program', devices)

    def check_prefix(self, prefix, devices, pkg_config='pkg-config'):
        listing = self.output(prefix / 'bin/cellwise', 'devices', '--json')
        self.assertEqual(available(listing), devices)
        self.check_cmake(block('installing/with-cmake.cmake'), [f'-DCMAKE_PREFIX_PATH={prefix}'],
                         devices)
        libraries = next(prefix.rglob('cellwise.pc')).parents[1]
        self.env['PKG_CONFIG_PATH'] = str(libraries / 'pkgconfig')
        self.shell(block('installing/with-pkg-config.sh').replace('pkg-config', pkg_config)
                   .replace('c++ -std', f'ccache c++ -Wl,-rpath,{libraries} -std'))
        self.check_program('./my_program', devices)

    def check_example(self, device, *command):
        example = block('npm/cellwise-for-node-and-the-browser.js')
        (self.folder / 'example.cjs').write_text(example + 'console.log(gpu.device);')
        self.assertEqual(self.output('env', *command, 'example.cjs').splitlines(),
                         [*re.findall('^// (.*)', example, re.M), device], command)

    def check_npm(self):
        for device in self.devices:
            self.check_example(device, f'CELLWISE_DEVICE={device}', 'node')
        example = block('readme/cellwise.js')
        self.assertEqual(self.output('node', '-e', example).splitlines(),
                         re.findall('  // (.*)', example))
        self.assertEqual(
            self.output('node', '--input-type=module', '-e',
                        "import * as all from 'cellwise'; console.log(Object.keys(all).join())"),
            self.output('node', '-p', "[...Object.keys(require('.')), 'default'].sort().join()",
                        cwd=ROOT / 'bindings/node'))
        if HAS_EMSCRIPTEN:
            self.output('node', '-p', "require.resolve('cellwise/dist/cellwise-browser.js')")
            self.check_example('wasm', 'node', '--no-addons')

    def test_an_installed_folder_that_is_moved(self):
        (self.folder / 'build').symlink_to(BUILD)
        self.shell(f'HOME={self.folder}; ' + block('installing/from-a-checkout.sh'))
        self.check_prefix((self.folder / '.local').rename(self.folder / 'moved'), self.devices)

    def test_the_debian_package(self):
        (self.folder / 'build').mkdir()
        shutil.copy(BUILD / 'CPackConfig.cmake', self.folder / 'build')
        self.shell(block('installing/as-a-debian-package.sh'))
        [package] = self.folder.glob('build/cellwise_*.deb')
        depends = self.output('dpkg-deb', '--field', package, 'Depends')
        self.assertRegex(depends, 'libllvm19.*libtbb')
        self.output('apt-get', 'install', '--simulate', package)
        self.output('dpkg-deb', '--extract', package, 'root')
        self.check_prefix(self.folder / 'root/usr', self.devices)

    def test_fetch_content_with_no_back_end(self):
        options = [f'-DCELLWISE_URL={self.repository().as_uri()}', '-DCMAKE_UNITY_BUILD=ON',
                   *(f'-DCELLWISE_{part}=OFF' for part in ('CPU', 'GLES', 'WEBGPU', 'IO'))]
        self.check_cmake(block('installing/as-part-of-your-build.cmake'), options, ['auto'])

    def test_the_demo_and_static_libraries_with_each_back_end_off(self):
        clone = self.repository()
        self.env['CCACHE_BASEDIR'] = str(clone)
        (clone / '.deps').symlink_to(ROOT / '.deps')
        for part in ('CPU', 'GLES', 'WEBGPU'):
            self.output('cmake', '--preset', 'release', '--fresh', '-DCMAKE_UNITY_BUILD=ON',
                        '-DBUILD_SHARED_LIBS=OFF', '-DCELLWISE_EXAMPLES=OFF',
                        f'-DCELLWISE_{part}=OFF', *OPTIONS, cwd=clone)
            self.output('cmake', '--build', 'build', cwd=clone)
            prefix = self.folder / part
            self.output('cmake', '--install', 'build', '--prefix', prefix, cwd=clone)
            kept = {name for name in self.devices if not name.startswith(part.lower())}
            self.check_prefix(prefix, kept, 'pkg-config --static')

        # The README's other command is what has run the tests before these.
        demo, test = block('readme/cellwise.sh').splitlines()
        self.assertTrue(test.startswith('scripts/test '))
        self.output('cmake', 'build', '-DCELLWISE_EXAMPLES=ON', cwd=clone)
        self.shell(demo, clone)
        self.assertTrue((clone / 'build/demo.png').exists())

    @unittest.skipUnless(HAS_EMSCRIPTEN, 'the tarball needs Emscripten')
    def test_npm_from_the_tarball(self):
        tarball = self.output(ROOT / 'scripts/pack', *OPTIONS).splitlines()[-1]
        shutil.copy(ROOT / 'build' / tarball, self.folder)
        (self.folder / 'package.json').write_text(
            block('installing/under-a-package-that-uses-gpu-js.json'))
        # Whatever a package would build as it is installed, these tests must do without.
        self.shell('export npm_config_ignore_scripts=true npm_config_audit=false\n'
                   + block('installing/with-npm.sh'))
        self.check_npm()

        self.assertEqual(self.output('node', '--no-addons', '-e', TRAINING), 'wasm 0,1,1,0\n')
        self.env['CELLWISE_PACKAGE'] = str(self.folder / 'node_modules/cellwise')
        self.assertIn('hold in mode cpu', self.output(
            'env', '--unset=CI', 'node', '--no-addons',
            ROOT / 'bindings/node/test/language.test.js'))

        self.output('npm', 'install', '--no-audit', 'bun@1.5', 'deno@2.9')
        self.env.update(DO_NOT_TRACK='1', DENO_NO_UPDATE_CHECK='1')
        for runtime in (['node_modules/.bin/bun'], ['node_modules/.bin/deno', 'run', '-A']):
            self.check_example('cpu', 'CELLWISE_DEVICE=cpu', *runtime)
            self.check_example('wasm', 'CELLWISE_DEVICE=wasm', 'CELLWISE_ADDON=0', *runtime)

    def test_npm_from_git(self):
        self.output('npm', 'install', '--no-audit', '--prefix', self.folder,
                    f'git+{self.repository().as_uri()}')
        self.check_npm()

    def check_pip(self, command, cwd=None):
        """Runs the command in a new virtual environment, and then the README's example."""
        self.output('/usr/bin/python3', '-m', 'venv', 'venv')
        self.env.update(PATH=f'{self.folder}/venv/bin:{os.environ["PATH"]}',
                        CMAKE_ARGS=shlex.join(OPTIONS), CCACHE_BASEDIR=str(self.folder),
                        TMPDIR=str(self.folder))
        self.shell(command, cwd)
        example = block('readme/cellwise.python')
        (self.folder / 'example.py').write_text(example)
        for device in self.devices:
            printed = self.output('env', f'CELLWISE_DEVICE={device}', 'python', 'example.py')
            self.assertEqual(printed.splitlines(), re.findall('  # (.*)', example), device)
        (self.folder / 'twice.py').write_text('def twice(cell, a):\n    return 2 * a[cell]\n')
        self.assertEqual(json.loads(self.output('cellwise', 'run', 'twice.py', 'a=[1,2]')), [2, 4])
        [package] = self.folder.glob('venv/lib/*/site-packages/cellwise')
        self.assertTrue((package / 'py.typed').exists() and (package / '_native.pyi').exists())
        return package

    def test_pip_from_a_checkout(self):
        self.check_pip(block('installing/with-pip.sh'), self.repository())

    def test_pip_from_git(self):
        self.check_pip(f'pip install git+{self.repository().as_uri()}')

    def test_pip_from_the_wheel(self):
        wheel = self.output(ROOT / 'scripts/wheel', *OPTIONS).splitlines()[-1]
        package = self.check_pip(f'pip install {ROOT / wheel}')
        program = ("import cellwise; cellwise.zeros(3, device='cpu').sum().item(); "
                   "print(open('/proc/self/maps').read())")
        loaded = self.output('python', '-c', program)
        for library in ('libLLVM', 'libtbb', 'libz3', 'libpng'):
            self.assertRegex(loaded, f'{package}[^ ]*/{library}')

    def test_the_packages_agree(self):
        root, packed = (json.loads((ROOT / folder / 'package.json').read_text())
                        for folder in ('.', 'bindings/node'))
        for field in ('version', 'engines', 'dependencies', 'optionalDependencies'):
            self.assertEqual(root[field], packed[field])
        self.assertEqual(root['version'], self.output('cellwise', '--version').split()[1])
