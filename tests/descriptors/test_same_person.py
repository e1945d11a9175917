import numpy as np
import pytest

from benchmarks import same_person as bench
from featurex.descriptors.same_person import may_be_split, same_person
from featurex.stats.families import linked


def pictures(people, seed=0):
    """Two descriptors of each picture: the sum of its person's part, its own, and that of the light."""
    rng = np.random.default_rng(seed)
    return [
        rng.normal(size=(max(people) + 1, 600))[people]
        + rng.normal(0, 0.7, (len(people), 600))
        + rng.normal(size=(len(people), 3)) @ rng.normal(0, 0.15, (3, 600))
        for _ in range(2)
    ]


@pytest.mark.parametrize(
    "people",
    [range(60), [*range(60), 3, 17], [*range(12)] * 2, [*range(20)] * 4, [*range(290), *range(0, 290, 9)]],
    ids=["nobody", "two", "everybody", "four each", "more than a block"],
)
def test_the_planted_pairs_are_found_and_no_others(people):
    people = np.array(people)
    assert linked(len(people), same_person(pictures(people)).pairs).tolist() == people.tolist()


def test_two_strangers_who_are_unlike_the_rest_are_not_one_person():
    descriptors = pictures(np.arange(60))
    for rows in descriptors:
        rows[:2] = 1.5 * rows[:2] + np.random.default_rng(1).normal(0, 2.5, 600)
    assert not len(same_person(descriptors).pairs)


@pytest.mark.parametrize("count", [1, 7, 30])
def test_too_few_faces_or_equal_ones_give_no_pair(count):
    assert same_person([np.ones((count, 50))] * 2).pairs.shape == (0, 2)


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [([3] * 6 + [2, 1] * 6, True), ([3] * 12, False), ([2] * 19 + [1, 1], False), ([11] + [1] * 20, False)],
    ids=["some split", "all whole", "pairs", "one morph"],
)
def test_groups_are_doubted_where_many_are_large_and_they_differ(sizes, expected):
    assert may_be_split(np.arange(len(sizes)).repeat(sizes)) == expected


@pytest.mark.slow
def test_london_people_are_found_when_they_smile_and_canadians_are_distinct(shared):
    smiling = bench.photos_in(shared("data/london/smiling"))
    for paths, least in (
        (bench.doubled(20), 18),
        (bench.photos_in(shared("data/london/neutral")) + smiling, 29),
    ):
        first, second = bench.people_of(paths)[bench.found_pairs(paths)].T
        assert (first == second).all() and len(first) >= least
    assert not len(bench.found_pairs(bench.photos_in(shared("data/canada/photos"))))
