"""Unpruned Gini trees and forests, grown only along the paths that test rows take.

scikit-learn spends most of a fit of this size outside the splitting, and a bank makes a million fits.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from featurex.compiling import compiled
from featurex.stats.problem import Split

TREES = 100
# So many bits of a word are read whether it has them or not, since the processor cannot guess their number.
_AT_ONCE = 4
# A count holds the members' weight in its lower half, and that of the high class in its upper half.
_HALF, _LOWER = 32, 2**32 - 1
_NODE = np.dtype(
    [
        *((name, np.uint32) for name in ("start", "stop")),  # its run of the members
        *((name, np.uint32) for name in ("first", "last")),  # its run of the test rows
        *((name, np.uint32) for name in ("first_slot", "end_slot")),  # the dimensions whose trees share it
        ("count", np.int64),
        ("key", np.uint64),  # Its random choices follow from its path, whichever other nodes are grown.
    ]
)
# Numba makes a float of a sum of signed and unsigned numbers.
_ONE, _TWO, _THREE = np.arange(1, 4, dtype=np.uint64)


class _Columns(NamedTuple):
    """The training rows, as (columns, rows)."""

    order: np.ndarray  # the row at each rank
    values: np.ndarray  # the value at each rank
    ranks: np.ndarray  # each row's rank


class _Room(NamedTuple):
    """Arrays to work in. Making them in the compiled code would double the time to compile it."""

    members: np.ndarray  # training rows, in a run for each node
    ordered: np.ndarray  # their ranks
    test_rows: np.ndarray  # in a run for each node
    counts: np.ndarray  # each row's
    before: np.ndarray  # the count of a node's members before each place, or 0 between equal values
    bits: np.ndarray  # one for each rank
    nodes: np.ndarray  # those that wait


def decision_tree(split: Split, labels: np.ndarray) -> np.ndarray:
    """Classify by one tree that takes the best split over all columns."""
    return _predict(split, labels, np.ones((1, len(labels)), np.int64), every_column=True)


def random_forest(split: Split, labels: np.ndarray) -> np.ndarray:
    """Classify by 100 trees on bootstrap samples, which split each node on one random column."""
    rows = len(labels)
    draws = np.random.default_rng(split.seed).integers(rows, size=(TREES, rows))
    weights = np.bincount((draws + rows * np.arange(TREES)[:, None]).ravel(), minlength=TREES * rows)
    return _predict(split, labels, weights.reshape(TREES, rows), every_column=False)


def _predict(split: Split, labels: np.ndarray, weights: np.ndarray, every_column: bool) -> np.ndarray:
    # In single precision, copies of a row stay equal after the PCA's rounding.
    train, test = (np.ascontiguousarray(rows.T, np.float32) for rows in (split.train, split.test))
    # With two bytes a rank, more columns fit in the processor's cache.
    index: type = np.uint16 if len(labels) < 2**16 else np.uint32
    order: np.ndarray = np.argsort(train, axis=1).astype(index)
    columns = _Columns(order, np.take_along_axis(train, order, axis=1), order.argsort().astype(index))
    sizes, slots = np.unique(np.minimum(split.dimensions, len(train)), return_inverse=True)
    rows, tests = len(labels), len(split.test)
    room = _Room(
        np.empty(rows, np.uint32),
        np.empty(rows + _AT_ONCE, np.uint32),
        np.arange(tests, dtype=np.uint32),
        np.empty(rows, np.int64),
        np.empty(rows, np.int64),
        np.zeros((rows + 63) // 64, np.uint64),
        np.empty(rows + len(sizes) + 2, _NODE),
    )
    steps = np.zeros((labels.shape[1], tests, len(sizes) + 1))
    _grow(
        columns,
        np.ascontiguousarray(1 + (labels.T.astype(np.int64) << _HALF)),
        weights.astype(np.int64),
        np.random.SeedSequence(split.seed).generate_state(len(weights), np.uint64),
        test,
        sizes.astype(np.uint64),
        sizes.searchsorted(np.arange(len(train)), "right").astype(np.uint32),
        every_column,
        room,
        steps,
    )
    return (steps.cumsum(axis=2).T[slots] / len(weights)).round(12)


@intrinsic
def _lowest_bit(_: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, args: builder.cttz(args[0], ir.IntType(1)(0))


@intrinsic
def _count_bits(_: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, args: builder.ctpop(args[0])


@compiled(nogil=True, error_model="numpy")
def _grow(
    columns: _Columns,
    units: np.ndarray,
    weights: np.ndarray,
    keys: np.ndarray,
    test: np.ndarray,
    sizes: np.ndarray,
    first_slots: np.ndarray,
    every_column: bool,
    room: _Room,
    steps: np.ndarray,
) -> None:
    """Grow a tree for each row of `weights`, each target and each of the rising `sizes`.

    `units` is (targets, rows): the count of one draw of a row. A node is split among the columns of its largest
    size. That split is as right for each smaller size that has the column, from `first_slots` on, so their trees
    share it. A leaf adds its share of the high class to `steps`, (targets, test rows, sizes + 1), at its first
    size, and takes it away after its last.
    """
    order, values, ranks = columns
    members, ordered, test_rows, counts, before, bits, nodes = room
    for tree in range(len(weights)):
        drawn = 0
        for row in range(len(members)):
            members[drawn] = row
            drawn += weights[tree, row] > 0
        for target in range(len(units)):
            node, waiting = nodes[0], 1
            node.start, node.stop, node.first, node.last = 0, drawn, 0, len(test_rows)
            node.first_slot, node.end_slot, node.count, node.key = 0, len(sizes), 0, keys[tree]
            for row in range(len(members)):
                counts[row] = weights[tree, row] * units[target, row]
                node.count += counts[row]

            while waiting:
                waiting -= 1
                node = nodes[waiting]
                start, stop, first, last = np.uint64(node.start), np.uint64(node.stop), node.first, node.last
                first_slot, end_slot, count = node.first_slot, node.end_slot, node.count
                total, high, size = count & _LOWER, count >> _HALF, sizes[np.uint32(end_slot - 1)]
                # The mixing of SplitMix64.
                key = node.key * np.uint64(0xBF58476D1CE4E5B9)
                key = (key ^ (key >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
                column = best_column = ((key >> np.uint64(32)) * size) >> np.uint64(32)

                # A cut is its gain's bits above its place, inverted. A maximum finds the first best with no branch.
                best = 0
                # After trying every column, one more pass leaves the members in the best one's order.
                for attempt in range(size + _ONE if 0 < high < total else 0):
                    if attempt == size:
                        column = best_column
                    # Sorting a node's members is setting a bit for each rank and reading them back.
                    for spot in range(start, stop):
                        rank = np.uint64(ranks[column, members[spot]])
                        bits[rank >> np.uint64(6)] |= _ONE << (rank & np.uint64(63))
                    place = start
                    for index in range(len(bits)):
                        word, bits[index] = bits[index], 0
                        free, place = place, place + _count_bits(word)  # type: ignore[call-arg]
                        while True:
                            for _ in range(_AT_ONCE):
                                ordered[free] = np.uint64(64 * index) + _lowest_bit(word)
                                word, free = word & (word - _ONE), free + _ONE
                            if not word:
                                break
                    left, previous, found = 0, np.float32(np.inf), 0
                    for spot in range(start, stop):
                        rank = ordered[spot]
                        member, value = order[column, rank], values[column, rank]
                        members[spot], before[spot], previous = member, left * (value > previous), value
                        left += counts[member]
                    # In a loop of their own, the gains are computed by the processor's vector units.
                    for spot in range(start, stop):
                        left = before[spot]
                        weight = left & _LOWER
                        excess = np.float32((left >> _HALF) * total - high * weight)
                        gain = np.float32(excess * excess / np.float32(weight * (total - weight)))
                        cut = (np.int64(gain.view(np.int32)) << _HALF) + _LOWER - np.int64(spot)
                        found = max(found, cut * (left > 0))
                    if found > best | _LOWER or not best:
                        best, best_column = found, column
                        left = before[~best & _LOWER]
                        # No column does better than one that parts the classes.
                        if best and (
                            not every_column or left == total - high or count - left == total - high
                        ):
                            break
                    column = column + _ONE if column + _ONE < size else np.uint64(0)

                if not best:
                    for seat in range(first, last):
                        steps[target, test_rows[seat], first_slot] += high / total
                        steps[target, test_rows[seat], end_slot] -= high / total
                    continue
                # The sizes that lack the column split this node again.
                shared = max(first_slots[best_column], first_slot)
                node.end_slot, node.key = shared, key + _THREE
                waiting += shared > first_slot

                place, middle = np.uint64(~best & _LOWER), np.uint64(first)
                below = np.float64(values[best_column, ranks[best_column, members[place - _ONE]]])
                threshold = (below + values[best_column, ranks[best_column, members[place]]]) / 2
                for seat in range(first, last):
                    test_row = test_rows[seat]
                    test_rows[seat], test_rows[middle] = test_rows[middle], test_row
                    middle += np.uint64(test[best_column, test_row] <= threshold)
                # A child is dropped if it has no test row, or none of the high class to add to one.
                node, left = nodes[waiting], before[place]
                node.start, node.stop, node.first, node.last = start, place, first, middle
                node.first_slot, node.end_slot, node.count, node.key = shared, end_slot, left, key + _ONE
                waiting += (middle > first) & (left > _LOWER)
                node, right = nodes[waiting], count - left
                node.start, node.stop, node.first, node.last = place, stop, middle, last
                node.first_slot, node.end_slot, node.count, node.key = shared, end_slot, right, key + _TWO
                waiting += (last > middle) & (right > _LOWER)
