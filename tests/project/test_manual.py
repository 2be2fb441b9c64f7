"""The manual's shell commands and JavaScript, and that no block of code goes untested."""

import json
import re
import shlex
import textwrap
from pathlib import Path

from support import BUILD, ROOT, InFolder, block, project_files


class Manual(InFolder):
    def setUp(self):
        super().setUp()
        for name in ('bench', 'examples'):
            (self.folder / name).symlink_to(ROOT / name)
        (self.folder / 'node_modules').mkdir()
        (self.folder / 'node_modules/cellwise').symlink_to(ROOT / 'bindings/node')

    def check_transcript(self, text):
        command, printed = text.removeprefix('$ ').split('\n', 1)
        self.assertEqual(self.shell(command), printed)

    def test_every_block_is_used_by_a_test(self):
        tests = ''.join((ROOT / path).read_text() for path in project_files()
                        if re.search(r'tests?/.*\.(cpp|js|py)$', path))
        # The Python package's tests run every block in Python. The gallery's are excerpts.
        names = [f'{path.parent.name}/{path.name}' for path in BUILD.glob('manual/*/*')
                 if path.suffix != '.python' and path.parent.name != 'gallery']
        self.assertGreater(len(names), 30)
        self.assertEqual([name for name in names if name not in tests], [])

    def test_links_lead_somewhere(self):
        for page in [ROOT / 'README.md', *ROOT.glob('docs/*.md')]:
            prose = re.sub('```.*?```|`.*?`', '', page.read_text(), flags=re.S)
            for picture in re.findall('<img src="(.*?)"', prose):
                self.assertTrue((page.parent / picture).exists(), f'{page}: {picture}')
            for target, anchor in re.findall(r'\]\((?!http)([^)#]*)#?([^)]*)\)', prose):
                path = page.parent / target if target else page
                self.assertTrue(path.exists(), f'{page}: {target}')
                if anchor:
                    headings = re.findall('^#+ (.*)', path.read_text().lower(), re.M)
                    anchors = [re.sub(r'[^\w -]', '', each).replace(' ', '-') for each in headings]
                    self.assertIn(anchor, anchors, page)

    def test_readme(self):
        example = block('readme/cellwise.js')
        self.assertEqual(self.output('node', '-e', example).splitlines(),
                         re.findall('  // (.*)', example))

    def test_the_gallery_quotes_its_examples(self):
        sections = (ROOT / 'docs/gallery.md').read_text().split('\n## ')[1:-1]
        self.assertEqual(len(sections), len(list(ROOT.glob('docs/gallery/*'))))
        for section in sections:
            [name] = re.findall(r'\]\(\.\./(examples/.*?)\)', section)
            [excerpt] = re.findall(r'^```\w*\n(.*?)^```', section, re.M | re.S)
            source = '\n' + (ROOT / name).read_text()
            indented = [textwrap.indent(excerpt, ' ' * depth) for depth in range(9)]
            self.assertTrue(any(f'\n{each}' in source for each in indented), f'{name}:\n{excerpt}')
            [picture] = re.findall('<img src="(.*?)"', section)
            self.assertEqual(Path(picture).stem, Path(name).stem)
            self.assertLess((ROOT / 'docs' / picture).stat().st_size, 30_000, picture)

    def test_the_gallery_has_every_example(self):
        page = (ROOT / 'docs/gallery.md').read_text()
        self.assertCountEqual(
            re.findall(r'\]\(\.\./(examples/.*?)\)', page),
            [name for name in project_files() if re.fullmatch(r'examples/.*\.(cpp|js|py)', name)])

    def test_tutorial(self):
        (self.folder / 'spread.js').write_text(block('tutorial/the-same-in-javascript.js'))
        self.check_transcript(block('tutorial/the-same-in-javascript.console'))
        self.assertRegex(self.shell(block('tutorial/seeing-what-it-costs.sh')),
                         '(?s)reference.*median.*Schedule')

    def test_command(self):
        self.check_transcript(block('command/the-command.console'))

    def test_compiler_tools(self):
        (self.folder / 'shift.js').write_text(block('compiler-tools/compiler-tools.js'))
        self.check_transcript(block('compiler-tools/compiler-tools.console'))

        (self.folder / 'sum.ir').write_text(block('compiler-tools/the-text.ir'))
        self.assertIn('cells [x=4 lanes=x]',
                      self.shell('cellwise-opt lower_reads tile_grid < sum.ir'))
        command, message = block('compiler-tools/forms.console').removeprefix('$ ').split('\n', 1)
        self.assertEqual(self.attempt('bash', '-c', command).stderr, message)

        before, after = block('compiler-tools/cases.ir').split('\n', 1)[1].split('--- becomes\n')
        (self.folder / 'case.ir').write_text(before)
        self.assertIn(after, self.shell('cellwise-opt simplify < case.ir'))

    def test_kernel_language(self):
        (self.folder / 'blur.js').write_text(block('kernel-language/javascript-kernels.js'))
        self.assertEqual(json.loads(self.shell('cellwise run blur.js image=[[0,9]]')), [[3, 6]])

        kernel = ('(text) => { let hash = 7, seed = 1; for (let i = 0; i < text.length; i++) {'
                  + block('kernel-language/numbers.js') + '} return [hash & 65535, seed % 1000] }')
        text = json.dumps(list(b'a text that is long enough to wrap'))
        (self.folder / 'hash.js').write_text(kernel)
        self.assertEqual(
            json.loads(self.output('cellwise', 'run', 'hash.js', f'text={text}', '--size', '1')),
            [json.loads(self.output('node', '-p', f'JSON.stringify(({kernel})({text}))'))])

    def test_gpujs(self):
        script = block('gpujs/moving-over-from-gpu-js.js') + 'new GPU().sum([1, 2])'
        self.assertEqual(self.output('node', '-p', script), '3\n')

        before = "import { GPU } from 'cellwise'; const gpu = new GPU({ mode: 'cpu' });"
        (self.folder / 'cancel.mjs').write_text(before + block('gpujs/cancelling.js'))
        self.assertEqual(self.output('node', 'cancel.mjs'), 'AbortError\n')

    def test_solvers(self):
        script = ("const gpu = new (require('cellwise').GPU)({ mode: 'cpu' });"
                  + block('solvers/in-javascript-and-the-command.js') + '`${counts} ${columns}`')
        self.assertEqual(self.output('node', '-p', script), '1,0,2 1,2,4,6\n')

    def test_gradients(self):
        script = ("const gpu = new (require('cellwise').GPU)({ mode: 'cpu' });"
                  + block('gradients/in-javascript.js') + '`${value} ${slope}`')
        self.assertEqual(self.output('node', '-p', script), '5 2,4\n')

    def test_contributing(self):
        (self.folder / 'build').symlink_to(BUILD)
        counts = re.findall(r'PASSED  \] (\d+)', self.shell(block('contributing/tests.sh')))
        self.assertEqual(len(counts), 2)
        self.assertNotIn('0', counts)

    def test_benchmark(self):
        for line in block('benchmark/benchmark.sh').splitlines():
            # scripts/bench builds this and runs it. One untimed workload shows that it works.
            words = shlex.split(line, comments=True)[1:]
            if 'webgpu,gles31' in words and not (BUILD / 'lib/cellwise').exists():
                continue
            self.assertIn('saxpy', self.output('cellwise-bench', *words, '--no-timing', 'saxpy'))
