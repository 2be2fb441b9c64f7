"""Runs the manual's Python. A comment after a `print` is what that prints."""

import re
import sys

import cellwise as cw
import pytest
from conftest import DEVICES
from support import ROOT, run

PAGES = [
    page
    for page in [ROOT / 'README.md', *sorted(ROOT.glob('docs/*.md'))]
    # The gallery has excerpts, which tests/project compares with their sources.
    if '```python' in page.read_text() and page.stem != 'gallery'
]


@pytest.mark.parametrize('page', PAGES, ids=lambda page: page.stem)
def test_page(page, tmp_path):
    if page.stem == 'cuda' and 'cuda' not in DEVICES:
        pytest.skip('it needs an NVIDIA GPU')
    code = '\n'.join(re.findall(r'^```python\n(.*?)^```', page.read_text(), re.M | re.S))
    (tmp_path / 'page.py').write_text(code)
    printed = run(sys.executable, '-W', 'error', 'page.py', cwd=tmp_path).splitlines()
    promised = re.findall(r'^print\(.*?\)(?: +# (.*))?$', code, re.M)
    assert [
        line if wanted else '' for line, wanted in zip(printed, promised, strict=True)
    ] == promised
    if page.stem == 'python-tutorial':
        picture = cw.load(tmp_path / 'julia.png', 'cpu')
        shown = cw.load(ROOT / 'docs/julia.jpg', 'cpu')
        assert abs(picture.reshape(500, 2, 500, 2, 4).mean((1, 3)) - shown).mean() < 0.02
