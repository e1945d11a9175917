"""k-means over a range of K, Dunn's index in memory that grows as the rows do, and silhouettes."""

from collections.abc import Iterator, Sequence

import numpy as np

from featurex.stats.problem import extended_centres, extended_rows, squared_distances

_MOST_ITERATIONS = 500
_BLOCK, _SAMPLING_STEP = 512, 101
# Starts are compared once fewer than one row in this many changes cluster. The best then runs to its end.
_ROWS_A_MOVE = 200


def kmeans_sweep(
    rows: np.ndarray, counts: Sequence[int], starts: int, rng: np.random.Generator
) -> np.ndarray:
    """Return (len(counts), n) labels: for each number of clusters, the best of `starts` runs of k-means."""
    centred = rows - rows.mean(axis=0)
    points = extended_rows(centred / (abs(centred).max() or 1))
    # The first K centres of a k-means++ seeding are a seeding for K.
    seeds = _seed(points, max(counts), starts, rng)
    labellings, most_moved = [], len(rows) // _ROWS_A_MOVE
    for count in counts:
        centres, labels, costs = _lloyd(points, seeds[:, :count], most_moved)
        best = costs.argmin()
        final = labels[best]
        if most_moved:
            final = _lloyd(points, centres[best, None], 0)[1][0]
        labellings.append(np.unique(final, return_inverse=True)[1])
    return np.stack(labellings)


def rough_sweep(rows: np.ndarray, counts: Sequence[int], rng: np.random.Generator) -> np.ndarray:
    """Return (len(counts), n) labels from one start of k-means for each count. A label may be unused."""
    centred = rows - rows.mean(axis=0)
    points = extended_rows(centred / (abs(centred).max() or 1))
    seeds = _seed(points, max(counts), 1, rng).repeat(len(counts), axis=0)
    # Spare centres wait where no row is nearest to them.
    seeds[np.arange(max(counts)) >= np.array(counts)[:, None]] = 10
    return _lloyd(points, seeds, len(rows) // _ROWS_A_MOVE)[1]


def topped_up(
    rows: np.ndarray, labels: np.ndarray, movable: np.ndarray, fewest: int, wanted: int
) -> np.ndarray:
    """Continue k-means from the given labels, with a minimum size (Bradley, Bennett and Demiriz, 2000).

    Each cluster gets `fewest` of the rows whose indices are `movable`, of which there must be `wanted` for each.
    It gets up to `wanted` if they are near: if a move adds less than a typical row's cost.
    """
    for _ in range(_MOST_ITERATIONS):
        squares = squared_distances(rows, cluster_centres(rows, labels))
        before, labels, count = labels, squares.argmin(axis=1), squares.shape[1]
        if np.bincount(labels[movable], minlength=count).min() < wanted:
            from scipy.optimize import linear_sum_assignment

            least = squares.min(axis=1)
            costs = (squares.T - least)[:, movable].repeat(wanted, axis=0)
            limits = np.tile(np.where(np.arange(wanted) < fewest, np.inf, np.median(least)), count)
            seats, seated = linear_sum_assignment(np.minimum(costs, limits[:, None]))
            taken = costs[seats, seated] < limits[seats]
            labels[movable[seated[taken]]] = seats[taken] // wanted
        if (labels == before).all():
            break
    return labels


def cluster_centres(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the (clusters, columns) means, for labels from 0 with none unused."""
    return np.stack([rows[labels == label].mean(axis=0) for label in range(labels.max() + 1)])


def spread_points(points: np.ndarray, count: int) -> np.ndarray:
    """Choose `count` of the (n, dims) points, each the farthest from those before, and return their indices."""
    axes, chosen, distances = points.T.copy(), [], np.full(len(points), np.inf)
    for _ in range(count):
        chosen.append(distances.argmax())
        distances = np.minimum(distances, ((axes - axes[:, chosen[-1], None]) ** 2).sum(axis=0))
    return np.array(chosen)


def dunn(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return Dunn's index for (..., n) labels of (n, columns) rows.

    It is the least distance between clusters, divided by the largest distance within a cluster.
    """
    centred = rows - rows.mean(axis=0)
    neighbours, gaps = _nearest_rows(centred)
    ratios = [
        (_least_between(centred, each, neighbours, gaps), _largest_within(centred, each))
        for each in labels.reshape(-1, len(rows))
    ]
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.sqrt(np.divide(*np.transpose(ratios))).reshape(labels.shape[:-1])


def dunn_of_few(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return Dunn's index for (labellings, n) labels. Up to a few hundred rows, this is faster than `dunn`."""
    squares = squared_distances(rows, rows)
    between = _first_pair(squares, labels, together=False)
    within = np.maximum(-_first_pair(-squares, labels, together=True), 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.sqrt(between / within)


def _first_pair(values: np.ndarray, labels: np.ndarray, together: bool) -> np.ndarray:
    """Return each labelling's least (n, n) value among the pairs that are in one cluster, or among the others.

    The pairs with the lowest values are searched first, since one of them nearly always serves.
    """
    least, sample = np.full(len(labels), np.inf), np.sort(values.ravel()[::_SAMPLING_STEP])
    for limit in (*sample[[len(sample) // 50, len(sample) // 8, len(sample) // 3]], np.inf):
        first, second = np.divmod(np.flatnonzero(values <= limit), len(values))
        first, second = first[first < second], second[first < second]
        is_open = np.isinf(least)
        own = np.ascontiguousarray(labels[is_open].T)
        serves = (own[first] == own[second]) == together
        least[is_open] = np.where(serves, values[first, second, None], np.inf).min(axis=0, initial=np.inf)
        if np.isfinite(least).all():
            break
    return least


def silhouettes(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return Rousseeuw's silhouette width of each row, for labels from 0 with none unused.

    The width is 0 for a row that is alone in its cluster, and for all rows if there is only one cluster.
    """
    sizes, each = np.bincount(labels), np.arange(len(rows))
    if not 1 < len(sizes) < len(rows):
        return np.zeros(len(rows))
    centred, members = rows - rows.mean(axis=0), np.eye(len(sizes))[labels]
    sums = np.zeros(members.shape)
    for down, across, block in _blocks(centred, centred):
        if down == across:
            np.fill_diagonal(block, 0)
        sums[down] += np.sqrt(block) @ members[across]
    within = sums[each, labels] / np.maximum(sizes[labels] - 1, 1)
    between = np.where(members, np.inf, sums / sizes).min(axis=1)
    larger = np.maximum(within, between)
    return np.divide(
        between - within, larger, out=np.zeros(len(rows)), where=(sizes[labels] > 1) & (larger > 0)
    )


def adjusted_rand(labels: np.ndarray, others: np.ndarray) -> float:
    """Return Hubert and Arabie's adjusted Rand index of two labellings from 0.

    scikit-learn's function would take a second to import.
    """

    def pairs(classes: np.ndarray) -> int:
        sizes = np.bincount(classes)
        return int(sizes @ (sizes - 1))

    first, second, both = pairs(labels), pairs(others), pairs(labels * (others.max() + 1) + others)
    if first == second == both:
        return 1.0
    expected = first * second / (len(labels) * (len(labels) - 1))
    return (both - expected) / ((first + second) / 2 - expected)


def _seed(points: np.ndarray, count: int, starts: int, rng: np.random.Generator) -> np.ndarray:
    """Choose (starts, count, columns) centres by greedy k-means++.

    Each centre is the best of a few rows that are drawn by squared distance.
    """
    rows, each = points[:, :-2], np.arange(starts)
    chosen = [rng.integers(len(rows), size=starts)]
    nearest = abs(extended_centres(rows[chosen[0]]) @ points.T)
    for draws in rng.random((count - 1, starts, 2 + int(np.log(count)))):
        totals = nearest.cumsum(axis=1, dtype=np.float64)
        candidates = np.array(
            [t.searchsorted(d) for t, d in zip(totals, draws * totals[:, -1:], strict=True)]
        )
        distances = abs(extended_centres(rows[candidates]) @ points.T).reshape(*candidates.shape, -1)
        options = np.minimum(nearest[:, None], distances)
        best = options.sum(axis=2).argmin(axis=1)
        chosen.append(candidates[each, best])
        nearest = options[each, best]
    return rows[np.transpose(chosen)]


def _lloyd(
    points: np.ndarray, seeds: np.ndarray, most_moved: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Run k-means from all the (starts, clusters, columns) seeds at once. Return centres, labels and costs."""
    starts, count, columns = seeds.shape
    centres, sums = seeds.copy(), np.zeros((starts, count, columns + 2))
    labels = np.full((starts, len(points)), -1, np.int32)
    running, numbers = np.arange(starts), np.arange(count, dtype=np.int32)[:, None]
    for _ in range(_MOST_ITERATIONS):
        before, after = labels[running], _nearest_centres(points, centres[running])
        moved = before != after
        changed = np.flatnonzero(moved.any(axis=0))
        joins = np.subtract(
            after[:, None, changed] == numbers, before[:, None, changed] == numbers, dtype=np.float32
        )
        labels[running] = after
        sums[running] += (joins.reshape(len(running) * count, -1) @ points[changed]).reshape(
            len(running), count, -1
        )
        np.divide(sums[..., :-2], sums[..., -2:-1], out=centres, where=sums[..., -2:-1] > 0)
        running = running[moved.sum(axis=1) > most_moved]
        if not len(running):
            break
    return centres, labels, (sums[..., -1] - sums[..., -2] * np.vecdot(centres, centres)).sum(axis=1)


def _nearest_centres(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return the (starts, n) labels of the nearest centres.

    Positive floats sort as their bits do. With the label in the last bits, `min` does the work of `argmin`,
    and is several times faster.
    """
    starts, count = centres.shape[:2]
    extended, last_bits = extended_centres(centres), 2 ** (count - 1).bit_length() - 1
    labels = np.empty((starts, len(points)), np.int32)
    step = _BLOCK**2 // len(extended)
    for first in range(0, len(points), step):
        bits = (extended @ points[first : first + step].T).view(np.int32).reshape(starts, count, -1)
        bits &= ~last_bits
        bits |= np.arange(count, dtype=np.int32)[:, None]
        labels[:, first : first + step] = bits.min(axis=1) & last_bits
    return labels


def _blocks(
    rows: np.ndarray, others: np.ndarray, upper: bool = False
) -> Iterator[tuple[slice, slice, np.ndarray]]:
    """Yield squared distances, a block at a time. `upper` skips the blocks below the diagonal."""
    for top in range(0, len(rows), _BLOCK):
        for left in range(top if upper else 0, len(others), _BLOCK):
            down, across = slice(top, top + _BLOCK), slice(left, left + _BLOCK)
            yield down, across, squared_distances(rows[down], others[across])


def _nearest_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's nearest other row, and the squared distance to it."""
    neighbours, points, step = np.empty(len(rows), int), extended_rows(rows, np.float64), _BLOCK // 4
    for top in range(0, len(rows), step):
        block = extended_centres(rows[top : top + step], np.float64) @ points.T
        np.fill_diagonal(block[:, top:], np.inf)
        neighbours[top : top + step] = block.argmin(axis=1)
    return neighbours, ((rows - rows[neighbours]) ** 2).sum(axis=1)


def _least_between(rows: np.ndarray, labels: np.ndarray, neighbours: np.ndarray, gaps: np.ndarray) -> float:
    least = gaps[labels != labels[neighbours]].min(initial=np.inf)
    # Only rows with some row nearer than that can be in a nearer pair.
    rows, labels = rows[gaps < least], labels[gaps < least]
    for label in np.unique(labels)[:-1]:
        for *_, block in _blocks(rows[labels == label], rows[labels > label]):
            least = min(least, block.min())
    return least


def _largest_within(rows: np.ndarray, labels: np.ndarray) -> float:
    largest = 0.0
    for label in np.unique(labels):
        members = rows[labels == label]
        radii = np.linalg.norm(members - members.mean(axis=0), axis=1)
        # No two rows are further apart than the sum of their distances from the centre.
        outer = members[(radii + radii.max()) ** 2 > largest]
        for *_, block in _blocks(outer, outer, upper=True):
            largest = max(largest, block.max())
    return largest
