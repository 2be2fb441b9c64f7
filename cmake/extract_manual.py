"""Copies each block of code in the manual to FOLDER/PAGE/HEADING[-N].LANGUAGE, for the tests."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HEADING_OR_BLOCK = re.compile(r'^#+ (.*?)$|^```(\w*)\n(.*?)^```', re.M | re.S)


def pages() -> Iterator[tuple[str, Path]]:
    yield 'readme', ROOT / 'README.md'
    yield 'npm', ROOT / 'bindings/node/README.md'
    for path in sorted(ROOT.glob('docs/*.md')):
        yield path.stem, path


def blocks() -> Iterator[tuple[str, str]]:
    """Names and texts. A block with no language is not code."""
    for page, path in pages():
        seen: Counter[tuple[str, str]] = Counter()
        for heading, language, code in HEADING_OR_BLOCK.findall(path.read_text(encoding='utf-8')):
            if heading:
                slug = '-'.join(re.findall(r'[a-z0-9]+', heading.lower()))
            elif language:
                seen[slug, language] += 1
                number = f'-{seen[slug, language]}' if seen[slug, language] > 1 else ''
                yield f'{page}/{slug}{number}.{"inc" if language == "cpp" else language}', code


def main(folder: Path) -> None:
    wanted = {folder / name: code for name, code in blocks()}
    for path in set(folder.glob('*/*')) - set(wanted):
        path.unlink()
    for path, code in wanted.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        # An unchanged file keeps its time, so that nothing is compiled again.
        if not path.exists() or path.read_text(encoding='utf-8') != code:
            path.write_text(code, encoding='utf-8')


if __name__ == '__main__':
    main(Path(sys.argv[1]))
