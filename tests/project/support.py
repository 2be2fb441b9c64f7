import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get('CELLWISE_BUILD', ROOT / 'build'))


def block(name):
    """A block of code from the manual."""
    return (BUILD / 'manual' / name).read_text()


class InFolder(unittest.TestCase):
    """Gives each test an empty folder outside the checkout, and the command on its PATH."""

    prefix = 'cellwise é '

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix=self.prefix)
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.env = {**os.environ, 'PATH': f'{BUILD}/bin:{os.environ["PATH"]}',
                    'CELLWISE_CACHE_DIR': '', 'CELLWISE_DEVICE': ''}

    def attempt(self, *command, cwd=None):
        return subprocess.run(command, cwd=cwd or self.folder, env=self.env, text=True,
                              capture_output=True)

    def output(self, *command, cwd=None):
        process = self.attempt(*command, cwd=cwd)
        self.assertEqual(process.returncode, 0, process.stdout + process.stderr)
        return process.stdout

    def shell(self, script, cwd=None):
        return self.output('bash', '-euc', script, cwd=cwd)


def project_files():
    names = subprocess.check_output(
        ['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard'],
        cwd=ROOT, text=True)
    return [name for name in names.split('\0') if (ROOT / name).is_file()]
