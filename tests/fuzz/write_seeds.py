"""Writes the fuzzers' first inputs into a subfolder for each."""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]


def letter(argument):
    """One that js.cpp takes for a value of about this type."""
    if isinstance(argument, bool):
        return 'b'
    if isinstance(argument, (int, float)):
        return '0' if argument % 1 == 0 else '1'
    rank = 0
    while isinstance(argument, list):
        argument, rank = argument[0], rank + 1
    return '4456'[min(rank, 3)]


def kernels():
    for name in ('cases.json', 'more-cases.json'):
        for case in json.loads((ROOT / 'tests/language' / name).read_text()):
            yield ''.join(map(letter, case.get('args', []))), case['source']
    for path in sorted(ROOT.glob('bench/*/*.js')):
        for types in ('4444', '5555', '5444', '1444'):
            yield types, path.read_text()


def units():
    """The input of each pass's cases, after a line that has ir.cpp run that pass."""
    for path in sorted(ROOT.glob('tests/passes/cases/*.ir')):
        for unit in re.findall(r'^=== .*?\n(.*?)^--- ', path.read_text(), re.M | re.S):
            yield f'// {path.stem}\n{unit}'


def write_images(folder):
    exif = Image.Exif()
    exif[0x0112] = 6  # The orientation.
    picture = Image.open(ROOT / 'examples/spheres.jpg').resize((20, 12))
    for mode in ('L', 'RGB', 'CMYK'):
        for progressive in (False, True):
            picture.convert(mode).save(folder / f'{mode}-{progressive}.jpg', exif=exif,
                                       progressive=progressive)
    for mode in ('1', 'L', 'P', 'RGBA'):
        picture.convert(mode).save(folder / f'{mode}.png', exif=exif)


def main(folder):
    for name in ('js', 'ir', 'npy', 'cwk', 'image'):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for i, (types, source) in enumerate(kernels()):
        (folder / f'js/seed-{i}').write_text(f'//{chr(48 + i % 42)}{types}\n{source}')
    for i, unit in enumerate(units()):
        (folder / f'ir/seed-{i}').write_text(unit)
    for i, dtype in enumerate('<f4 >f8 <f2 |b1 >i8 <u8 >i2 |u1 <c16'.split()):
        with open(folder / f'npy/seed-{i}', 'wb') as file:
            array = np.arange(6).reshape(2, 3).astype(dtype, order='CF'[i % 2])
            np.lib.format.write_array(file, array, version=(1 + i % 3, 0))
    for path in ROOT.glob('tests/io/*.cwk'):
        shutil.copy(path, folder / 'cwk')
    write_images(folder / 'image')


main(Path(sys.argv[1]))
