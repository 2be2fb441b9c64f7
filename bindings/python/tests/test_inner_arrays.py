"""Arrays inside a kernel: rows, slices, local arrays, own slices and accumulators."""

import cellwise as cw
import numpy as np
import pytest
from support import assert_close, check, numbers


def test_rows_and_slices():
    def parts(cell, a):
        y, x = cell
        window = a[max(y - 1, 0) : y + 2, x - 1 : x + 2]
        return [
            a[y][x],
            window.sum(),
            window.size,
            a[::-1, 1::2][y, 1],
            a.T[x, y],
            a[y, 1:][-1],
            a[..., x][None].max(),
        ]

    check(parts, numbers((4, 5), np.float64))


def test_every_slice_is_pythons():
    def sliced(cell, a):
        start, stop = cell.y - 7, cell.x - 7
        return [
            a[start:stop].sum(),
            a[start:stop:2].sum(),
            a[start:stop:-2].sum(),
            a[start::-1].sum(),
            len(a[:stop:-3]),
        ]

    check(sliced, 2 ** np.arange(5), shape=(15, 15))


def test_the_boundary_of_a_slice_is_its_own():
    inner = cw.kernel(lambda cell, a: a[1:-1][cell.x - 1]).over(4)
    a = np.array([1.0, 2, 3, 4])
    assert inner(a).tolist() == [0, 2, 3, 0]
    assert inner.also(boundary='clamp')(a).tolist() == [2, 2, 3, 3]
    assert inner.also(boundary='wrap')(a).tolist() == [3, 2, 3, 2]


@pytest.mark.parametrize('dtype', ['float32', 'float64', 'int32', 'uint8'])
def test_reductions(dtype):
    def reduced(cell, a):
        row = a[cell.x]
        return (
            row.sum(),
            np.mean(row),
            row.min(),
            np.max(a),
            row.argmin(),
            np.argmax(row),
            row.std(),
            np.linalg.norm(row),
            (row > 1).any(),
            np.count_nonzero(row),
            row @ a[0],
        )

    check(reduced, numbers((5, 20), dtype), shape=(5,))


def test_arithmetic_on_rows():
    def softmax(cell, a):
        shifted = np.exp(a[cell.y] - a[cell.y].max())
        return shifted[cell.x] / shifted.sum() + np.dot(a[cell.y, : cell.x], a[0, : cell.x])

    check(softmax, numbers((3, 30)))
    check(
        lambda cell, a, b: (a @ b).sum(axis=0)[cell.x],
        numbers((6, 20)),
        numbers((20, 6)),
        shape=(6,),
    )


def test_shapes_that_do_not_match_are_a_fault():
    with pytest.raises(cw.KernelFault, match='do not match'):
        cw.kernel(lambda cell, a, b: a @ b).over(1)(numbers(9), numbers(8))


def test_pixels_as_vectors(device):
    tint = np.array([1, 0.5, 0.25], np.float32)

    def shade(cell, image):
        colour = np.zeros(3, np.float32)
        for y in range(cell.y + 1):
            colour = colour * 0.5 + image[y, cell.x] * tint
        red, green, blue = colour
        if red > green:
            colour = np.cross(colour, tint) + np.array([blue, 0, red], np.float32)
        return np.clip(colour, -1, 1)

    check(shade, numbers((4, 5, 3)), shape=(4, 5), device=device)


def test_a_local_array_takes_its_shape_from_the_call():
    def smallest(cell, a, count):
        kept = np.full(count, np.inf)
        for value in a[cell.x]:
            if value < kept[-1]:
                kept[-1] = value
                kept[:] = np.sort(kept)
        kept *= 2
        return kept

    kernel = check(smallest, numbers((3, 9), np.float64), 2, shape=(3,))
    assert kernel.over(3)(numbers((3, 9), np.float64), 5).shape == (3, 5)


def test_edit_distance():
    def distance(cell, words, other):
        word = words[cell.x]
        previous = np.arange(len(other) + 1)
        current = np.zeros(len(other) + 1, int)
        for i in range(len(word)):
            current[0] = i + 1
            for j in range(len(other)):
                current[j + 1] = min(
                    previous[j + 1] + 1, current[j] + 1, previous[j] + (word[i] != other[j])
                )
            previous, current = current, previous
        return previous[-1]

    check(distance, numbers((6, 7), np.uint8) % 3, numbers(5, np.uint8) % 3, shape=(6,))


def test_local_matrices_and_aliases():
    def fill(matrix, value):
        matrix[1] = value

    def matrices(cell, a):
        m = np.eye(3)
        row = m[2]
        row[cell.x % 3] += a[cell]
        fill(m, [1, 2, cell.x])
        m[0, 1:] = m[0, :-1]
        return m @ m[:, cell.x - 3] + np.median(m)

    check(matrices, numbers(4, np.float64))


def test_own_slices(device):
    @cw.kernel(slices={'u': 0})
    def smooth(cell, u, rates):
        for i in range(1, len(u)):
            u[i] += rates[cell] * u[i - 1]
        return u[-1]

    u, rates = numbers((6, 4)), numbers(4)
    wanted = u.copy()
    for i in range(1, 6):
        wanted[i] += rates * wanted[i - 1]
    assert_close(smooth.on(device)(u, rates), (wanted[-1], wanted))
    assert_close(u, numbers((6, 4)))


def test_a_whole_slice_at_once():
    @cw.kernel(slices='out')
    def centre(cell, out, a):
        out[:] = a[cell.x] - a[cell.x].mean()
        out *= 2

    a = numbers((3, 40))
    assert_close(centre(np.empty_like(a), a), 2 * (a - a.mean(1, keepdims=True)))


def test_accumulators(device):
    @cw.kernel(accumulators={'sums': 'sum', 'least': 'min'})
    def scatter(cell, bins, values, sums, least):
        sums[bins[cell]] += values[cell]
        sums[0] -= 1
        least[bins[cell]] = min(least[bins[cell]], values[cell])

    bins, values = numbers(300, np.int32) % 7, numbers(300, np.int32)
    sums, least = np.ones(7, np.int32), np.full(7, 50, np.int32)
    got = scatter.on(device)(bins, values, sums, least)
    np.add.at(sums, bins, values)
    np.minimum.at(least, bins, values)
    sums[0] -= 300
    assert_close(got, (sums, least))


def test_an_accumulator_may_be_empty(device):
    @cw.kernel(accumulators='counts')
    def tally(cell, values, counts):
        counts[values[cell]] += 1

    assert tally.on(device)(np.arange(9, dtype=np.int32), np.zeros(0, np.int32)).shape == (0,)


def test_into(device):
    step = cw.kernel(lambda cell, a: a[cell.y, cell.x - 1] + 10)
    start = np.arange(6, dtype=np.float32).reshape(2, 3)
    u = cw.asarray(start, device=device)
    old = u[:]
    assert step.into(u, np.s_[1:, 1:])(u) is u
    assert (u.tolist(), old.tolist()) == ([[0, 1, 2], [3, 13, 14]], start.tolist())

    host = start.copy()
    step.on(device).into(host[:, ::-1])(host)
    assert host.tolist() == [[11, 10, 10], [14, 13, 10]]

    pairs = cw.zeros((3, 2), np.int32, device)
    cw.kernel(lambda cell: [cell.x, 7], dtype=np.int32).over(3).into(pairs, np.s_[1:])()
    assert pairs.tolist() == [[0, 0], [1, 7], [2, 7]]


def test_into_refuses_an_array_that_would_lose_the_write():
    class OnDisk:
        shape = (3,)

        def __array__(self, dtype=None, copy=None):
            return np.zeros(3, np.float32)

    with pytest.raises(cw.ArgumentError, match='only a copy'):
        cw.kernel(lambda cell, a: a[cell]).into(OnDisk())(numbers(3))


def test_in_searches_all_axes():
    a = np.arange(12).reshape(3, 4)
    check(lambda cell, a: [cell.x * 3 in a, cell.x in a[1], cell.x not in a[:, :2]], a, shape=(6,))


def test_a_product_in_place():
    def square(cell, a):
        m = a[cell.x].copy()
        m @= m
        return m[0]

    check(square, numbers((3, 2, 2), np.float64), shape=(3,))


@pytest.mark.parametrize('dtype', [np.int64, np.uint64])
def test_means_of_large_integers_do_not_wrap(dtype):
    def statistics(cell, a):
        row = a[cell.x]
        return [row.mean(), row.std(), np.median(row)]

    most = np.iinfo(dtype).max
    check(statistics, np.array([[most, most // 2, most, most], [1, 2, 3, 5]], dtype), shape=(2,))
