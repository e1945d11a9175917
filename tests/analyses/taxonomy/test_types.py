import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

from featurex import InputError
from featurex.analyses.survey.agreement import Stimuli, agreement, fleiss_kappa, rank_table
from featurex.analyses.taxonomy.codebook import OUTLIER, Codebook
from featurex.analyses.taxonomy.codes import group_prefixes, read_code
from featurex.analyses.taxonomy.stability import (
    jaccard,
    share_explained,
    sides_agreement,
    stability,
)
from featurex.analyses.taxonomy.structure import NULL_DRAWS, structure_test
from featurex.analyses.taxonomy.tables import Circumstances, ValidatedTaxonomy, assignments
from featurex.analyses.taxonomy.types import Taxonomy, cluster_counts, find_types, is_average
from featurex.stats.clustering import kmeans_sweep

SIZES = [20, 17, 15, 13, 11, 9, 7, 5]


def planted(sizes, sides, seed=0):
    patterns = np.random.default_rng(0).uniform(40, 200, (len(sizes), 1, 10, 14))
    truth = np.repeat(np.arange(len(sizes)), sizes)
    images = patterns[truth] + np.random.default_rng(seed + 1).normal(0, 8, (len(truth), sides, 10, 14))
    return images.astype(np.uint8), truth


@pytest.mark.parametrize(("part", "sides"), [("nose", 1), ("eye", 2)])
def test_planted_types_come_out_by_size_and_a_loner_is_removed(part, sides):
    images, truth = planted([*SIZES, 1], sides)
    types = find_types(images)
    np.testing.assert_array_equal(types.placement.face_labels, np.where(truth == 8, OUTLIER, truth))
    ids = [f"id{n}" for n in range(len(truth))]
    found = {part: stability(types.placement.scores, types.labels, types.sweep.k)}
    photos = Circumstances(truth * 1.0, truth * 0.0, np.zeros((len(ids), 3)), truth * 0.0, truth >= 0)
    tables = ValidatedTaxonomy(Taxonomy("white", "W", ids, ids, {part: types}), found, photos).tables()
    letter = part[0].upper()
    assert tables["clusters"].cluster.tolist() == [f"W{letter}{n:02}" for n in range(1, 9)]
    assert tables["faces"].code.iloc[[0, -1]].tolist() == [f"W-{letter}01", f"W-{letter}00"]
    assert tables["members"].outlier.sum() == sides
    nearest = tables["members"].sort_values("distance").drop_duplicates("cluster").set_index("cluster").id
    assert nearest[tables["clusters"].cluster].tolist() == tables["clusters"].representative.tolist()
    assert tables["clusters"].jaccard.min() > 0.9
    row = tables["stability"].iloc[0]
    assert (row.structure, row.seed_agreement, row.tone_explained) == ("clustered", 1, 1)
    assert (
        assignments("W", {part: types.codebook.place(images)}).code.tolist() == tables["faces"].code.tolist()
    )


@pytest.mark.parametrize("shape", ["standard_normal", "random", "standard_exponential"])
def test_a_continuum_is_unclustered_although_each_face_has_twin_sides(shape):
    rng = np.random.default_rng(1)
    scores = getattr(rng, shape)((100, 1, 20)) / np.arange(1, 21) ** 0.7 + rng.normal(0, 0.01, (100, 2, 20))
    found = stability(scores, kmeans_sweep(scores.reshape(200, -1), [10], 10, rng).reshape(100, 2), [10])
    assert found.structure == "unclustered"
    assert found.mean_jaccard < 0.75
    assert found.test.p > 0.05 or shape != "standard_normal"


def test_new_parts_get_their_type_and_strange_ones_are_far():
    codebook = find_types(planted(SIZES, 2)[0]).codebook
    images, truth = planted(SIZES, 2, seed=5)
    images[0, 1] = np.random.default_rng(9).integers(255, size=(10, 14))
    table = assignments("W", {"eye": codebook.place(images)})
    assert table.eye.tolist() == table.right_eye.tolist() == [f"WE{n + 1:02}" for n in truth]
    assert np.flatnonzero(table.eye_far).tolist() == [0]
    assert (table.eye != table.eye_runner_up).all()
    assert (table.eye_distance < table.eye_runner_up_distance).all()


def test_noise_passes_the_test_of_structure_no_more_than_chance_and_drawing_stops_early():
    rng, counts = np.random.default_rng(0), cluster_counts(20, top_up=False)
    tests = [structure_test(rng.normal(size=(20, 10)) / np.arange(1, 11), counts, rng) for _ in range(40)]
    assert 0.38 < np.mean([test.p for test in tests]) < 0.65
    assert sum(test.p <= 0.05 for test in tests) <= 4
    assert np.median([len(test.null_silhouettes) for test in tests]) < NULL_DRAWS / 3


def test_a_part_nearest_a_removed_outlier_gets_a_type_if_one_is_within_reach():
    centres = np.array([[0.0], [-20], [10]])
    book = Codebook(np.zeros((1, 1)), np.ones((1, 1, 1)), centres, np.array([5, 4]), limit=8)
    placement = book.place(np.array([6.0, 9, -40]).reshape(3, 1, 1, 1))
    assert placement.face_labels.tolist() == [0, OUTLIER, 1]
    assert placement.far.tolist() == [False, True, True]


@pytest.mark.parametrize("k", [None, 10])
@pytest.mark.parametrize("sides", [1, 2])
def test_types_of_a_continuum_are_topped_up_to_several_people(k, sides):
    rng = np.random.default_rng(0)
    images = rng.standard_t(3, (45, 1, 1, 30)) / np.arange(1, 31) ** 0.5 + rng.normal(
        0, 0.2, (45, sides, 1, 30)
    )
    assert not find_types(images, 10, top_up=False).shareable.all()
    types = find_types(images, k)
    assert types.shareable.all()
    assert (len(types.sizes) == k) if k else (types.sizes.min() >= 3)
    assert types.sizes.tolist() == sorted(np.bincount(types.labels[types.labels != OUTLIER]), reverse=True)


def test_an_average_is_of_three_people_and_at_most_half_of_one():
    assert [is_average(np.array(list(each))) for each in ("abc", "aabc", "aabb", "aaabc", "")] == [
        1,
        1,
        0,
        0,
        0,
    ]


@pytest.mark.parametrize("sizes", [[9, 8, 7, 2, 1], [9, 8, 7, 1], [9, 1]])
def test_what_leaves_the_study_is_made_of_large_types_alone_and_chooses_alike(sizes):
    images, truth = planted(sizes, 1)
    types = find_types(images, len(sizes), top_up=False)
    assert types.shareable.tolist() == [size >= 3 for size in sizes]
    book, large = types.codebook.restricted(types.shareable), types.shareable[truth]
    means = np.array([images[truth == label].mean(axis=0).ravel() for label in np.unique(truth[large])])
    held = np.vstack([book.mean.ravel(), book.axes.reshape(-1, book.mean.size)])
    np.testing.assert_allclose(np.linalg.lstsq(means.T, held.T)[1], 0, atol=1e-4)
    assert not book.centres[~types.shareable].any()
    placement = book.place(images)
    np.testing.assert_array_equal(placement.face_labels[large], truth[large])
    np.testing.assert_allclose(placement.remoteness[large], types.placement.remoteness[large], rtol=1e-4)
    assert placement.far[~large].all()
    assert set(assignments("W", {"nose": placement}).nose_runner_up) <= {"", "WN01", "WN02", "WN03"}


def test_many_images_get_the_eigenfeatures_of_an_exact_fit():
    rng = np.random.default_rng(0)
    pixels = (
        (128 + 60 * rng.normal(size=(1100, 300)) / np.arange(2, 302) ** 0.5).clip(0, 255).astype(np.uint8)
    )
    exact = PCA(45, svd_solver="full").fit(pixels).explained_variance_ratio_.sum()
    assert find_types(pixels.reshape(-1, 1, 15, 20), k=3).explained == pytest.approx(exact, abs=0.003)


def test_a_fixed_k_keeps_every_cluster():
    images, truth = planted([9, 8, 7, 1], 1)
    types = find_types(images, k=4, top_up=False)
    assert adjusted_rand_score(truth, types.labels[:, 0]) == 1
    assert types.sizes.tolist() == [9, 8, 7, 1]


def test_a_small_group_caps_k_and_the_eigenfeatures():
    images = planted([3, 3, 2], 1)[0]
    assert find_types(images, top_up=False).sweep.k.tolist() == [2, 3, 4]
    types = find_types(images)
    assert types.sweep.k.tolist() == [2]
    assert len(types.codebook.axes) == 7


@pytest.mark.parametrize(("last", "structure"), [(4, "too small"), (5, "clustered")])
def test_structure_is_judged_from_thirty_subjects_however_many_photos(last, structure):
    images = planted([5, 5, 5, 5, 5, last], 1)[0]
    subjects = [f"s{n}" for n in range(len(images))] * 2
    types = find_types(np.concatenate([images, images]), subjects=subjects)
    assert stability(types.placement.scores, types.labels, types.sweep.k, subjects).structure == structure


@pytest.mark.parametrize("sides", [1, 2])
def test_several_photos_of_one_subject_make_no_type(sides):
    images, truth = planted([9, 9, 9, 3], sides)
    types = find_types(images, subjects=[f"s{n // 3}" for n in range(30)], top_up=False)
    assert types.sweep.k.tolist() == [2, 3, 4, 5]
    np.testing.assert_array_equal(types.placement.face_labels == OUTLIER, truth == 3)
    assert types.sizes.tolist() == [9 * sides] * 3


def test_measures_of_agreement():
    overlaps = jaccard(np.array([0, 0, 0, 2, 2]), np.array([1, 1, 0, 0, 0]), 3)
    np.testing.assert_allclose(overlaps, [2 / 3, np.nan, 2 / 3])
    assert sides_agreement(np.array([[0, 0], [1, 1], [0, 1], [OUTLIER, OUTLIER]])) == (0.5, 0.25)
    noise = np.random.default_rng(0).normal(size=600)
    assert share_explained(noise, np.arange(600) % 150) < 0.1
    assert share_explained(noise + np.arange(600) % 2 * 2, np.arange(600) % 2) == pytest.approx(0.5, abs=0.06)


def test_kappa_equals_the_usual_worked_example():
    counts = [[0, 0, 0, 0, 14], [0, 2, 6, 4, 2], [0, 0, 3, 5, 6], [0, 3, 9, 2, 0], [2, 2, 8, 1, 1]]
    counts += [[7, 7, 0, 0, 0], [3, 2, 6, 3, 0], [2, 5, 3, 2, 2], [6, 5, 2, 1, 0], [0, 2, 2, 3, 7]]
    assert fleiss_kappa(np.array(counts)) == pytest.approx((0.378, 0.210), abs=5e-4)


def test_answers_are_ranked_by_the_distance_between_representatives():
    scores = np.array([[0.0], [10], [3], [0.5], [9]])
    panel = Stimuli(np.array([0, 1, 2, 0, 1]), np.arange(3), abs(scores[:3] - scores[:3].T), sides=1)
    assert sorted(panel.targets(9, np.random.default_rng(0))) == [3, 4]
    answers = pd.DataFrame({"rater": list("aabb"), "target": [3, 4, 3, 4], "choice": [0, 0, 2, 1]})
    answers["rank"] = ranks = panel.ranks(answers.target, answers.choice)
    assert ranks.tolist() == [0, 2, 1, 0]
    table = rank_table(ranks, 3)
    assert table.selected.tolist() == ["Expected", "1st closest", "2nd closest"]
    assert table.cumulative.tolist() == [0.5, 0.75, 1]
    summary = agreement(answers, 3)
    assert summary["ci_low"] < summary["expected"] == 0.5 < summary["ci_high"]


def test_prefixes_are_unique():
    assert group_prefixes(["white", "west_asian", "1"]) == {"white": "W", "west_asian": "WA", "1": "G1"}
    assert group_prefixes(["white", "welsh"]) == {"white": "WH", "welsh": "WE"}
    assert len(set(group_prefixes(["a b", "a-b", "<>", "?", "ab"]).values())) == 5


def test_codes_are_read_as_typed_or_refused_with_the_cause():
    counts = {"W": {"mouth": 3, "nose": 12}}
    assert read_code(" w-n12m1", counts) == ("W", {"mouth": 0, "nose": 11})
    causes = {
        "WM01": "not a face code",
        "B-M01": "Choose from: W",
        "W-M04": "M01 to M03",
        "W-E01": "no part has",
    }
    for code, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read_code(code, counts)
