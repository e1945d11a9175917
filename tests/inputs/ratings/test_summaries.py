"""Blocks, test-retest reliability and principal components."""

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

from featurex import InputError, Study


def crossed(faces, raters):
    return pd.MultiIndex.from_product([range(faces), range(raters)], names=["face", "rater"]).to_frame(
        index=False
    )


def test_lenient_raters_do_not_lift_their_faces_and_blocks_are_named():
    rng, table = np.random.default_rng(0), crossed(40, 12)
    truth = rng.normal(0, 1, 40)
    table["trust"] = truth[table.face] + np.linspace(-3, 3, 12)[table.rater] + rng.normal(0, 0.3, len(table))
    some = table[rng.random(len(table)) < 0.3]
    errors = []
    for plain in (False, True):
        means = Study.ratings(some, plain_means=plain, range=(-9, 9)).means
        assert list(means) == ["id", "trust"]
        errors.append(np.std(means.trust - truth[means.id.astype(int)]))
    assert errors[0] < 0.25 < 0.8 < errors[1]
    is_own = (table.face < 20) == (table.rater < 6)
    means = Study.ratings(table[is_own].assign(warm=table.trust), range=(-9, 9)).means
    assert means.rating_block.tolist() == ["block 1"] * 20 + ["block 2"] * 20
    means = Study.ratings(table.assign(warm=table.trust.where(is_own)), range=(-9, 9)).means
    assert list(means) == ["id", "trust", "warm", "rating_block_warm"]


def test_test_retest_reliability_leaves_out_leniency():
    rng, table = np.random.default_rng(0), crossed(100, 20)
    lasting = rng.normal(0, 1, len(table)) + 3 * rng.normal(0, 1, 20)[table.rater]
    first, second = (table.assign(rating=lasting + rng.normal(0, 1, len(table))) for _ in range(2))
    result = Study.ratings(pd.concat([first, second]), repeated="last", range=(-20, 20))
    row = result.reliability.iloc[0]
    assert (
        row.retest_ci_low < 0.5 < row.retest_ci_high < row.retest_ci_low + 0.08 and row.retest_pairs == 2000
    )
    own = table.rater == 0
    assert result.raters.retest[0] == pytest.approx(np.corrcoef(first.rating[own], second.rating[own])[0, 1])
    np.testing.assert_allclose(result.means.rating, second.groupby("face").rating.mean())


def test_components_match_scikit_learn(tmp_path):
    rng, table, traits = np.random.default_rng(0), crossed(60, 4), list("abcdef")
    planted = rng.normal(0, 1, (60, 2)) @ [[1, 1, 1, -1, 0, 0], [0, 0, 0, 0, 1, 1]]
    table[traits] = planted[table.face] + rng.normal(0, 0.5, (240, 6))
    result = Study.ratings(table, tmp_path / "means.csv", range=(-9, 9))
    means, names = pd.read_csv(tmp_path / "means.csv"), ["rating_pc1", "rating_pc2"]
    assert list(means) == ["id", *traits, *names] and result.components.above_noise.all()
    standard = (means[traits] - means[traits].mean()) / means[traits].std()
    reference = PCA(2, whiten=True).fit(standard)
    np.testing.assert_allclose(abs(means[names]), abs(reference.transform(standard)), atol=1e-6)
    np.testing.assert_allclose(result.components.variance_share.unique(), reference.explained_variance_ratio_)
    for row in result.components.itertuples():
        assert row.loading == pytest.approx(means[row.trait].corr(means[row.component]), abs=1e-6)
    assert (tmp_path / "means_components.png").read_bytes().startswith(b"\x89PNG")
    assert Study.ratings(table, components=0, range=(-9, 9)).components is None
    with pytest.raises(InputError, match="`components` cannot be 7"):
        Study.ratings(table, components=7, range=(-9, 9))
