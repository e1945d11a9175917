import numpy as np
import pandas as pd
import pytest
from PIL import Image

from featurex import Study
from featurex.analyses.targets import Trait
from featurex.analyses.traits import features
from featurex.analyses.traits.features import feature_sets
from featurex.analyses.traits.tables import Group, trait_study
from featurex.faces.deep import DEEP_WIDTH

pytestmark = pytest.mark.usefixtures("undrawn")


def made_up(size, photos=1):
    """Every array is noise, except that the colour holds a trait. A subject's photos are nearly the same."""
    rng = np.random.default_rng(0)
    trait = rng.normal(size=size)

    def arrays(name):
        own = np.random.default_rng(list(name.encode()))
        rows = own.normal(size=(size, 24)) + (name == "colour") * 2 * trait[:, None]
        rows = np.tile(rows, (photos, 1)) + own.normal(0, 0.05, (size * photos, 24))
        return (rows + np.arange(24) ** 2 % 17).reshape(-1, 12, 2) if name == "shape" else rows

    traits = [Trait("real", trait), Trait("noise", rng.normal(size=size))]
    sets = feature_sets(["all"], arrays, np.tile(np.arange(size), photos))
    return {"all": Group(list(map(str, range(size))), traits, sets, np.empty((size, 0)))}


@pytest.mark.parametrize(
    ("size", "photos", "limits", "learners"),
    [
        (12, 1, {}, 2),
        (60, 2, {}, 2),
        (60, 1, {"MOST_ROWS": 50}, 2),
        (60, 1, {"MOST_ROWS": 40, "MOST_UNCUT_ROWS": 50}, 1),
    ],
)
def test_all_finds_a_trait_that_one_part_holds_at_any_size(monkeypatch, size, photos, limits, learners):
    for name, limit in limits.items():
        monkeypatch.setattr(features, name, limit)
    study = trait_study(made_up(size, photos), repeats=1, permutations=199)
    assert len(study.regression) == len(study.classification) == 2 * learners
    real, noise = study.best_regressors.itertuples()
    assert noise.ci_low < 0
    if size > 12:
        assert real.r > 0.7 and study.best_classifiers.auc[0] > 0.8
        assert study.verdicts.evidence.tolist() == [True, False]


def test_deep_features_join_all(sample, photos, deep_model, tmp_path):
    Image.open(photos / "f01.jpg").convert("L").save(photos / "f01.jpg")  # It has no a* or b*.
    study = Study(tmp_path / "study", jobs=1, progress=False)
    study.extract(photos, subjects=pd.read_csv(sample / "subjects.csv"))
    alone, joined = (
        study.traits("iq", features=names, deep_model=deep_model, repeats=1, permutations=9)
        for names in ("all", "deep,all")
    )
    widths = joined.regression.groupby("features").dimensions.max()
    assert (widths["deep"], widths["all"]) == (DEEP_WIDTH, alone.regression.dimensions[0] + DEEP_WIDTH)
    assert joined.regression.rmse.notna().all() and joined.best_dimensions.empty
    assert "hair, clothes and backdrop" in joined.section["methods"]
    assert "standardised to a level, frontal face" in alone.section["methods"]
    assert study.update() == {}


def test_without_photos_all_is_the_shape(imported, model):
    weights = model.weights(40)
    result = imported(model.shapes(weights), score=weights[:, 0]).traits("score", repeats=1, permutations=99)
    rows = result.regression[result.regression.features == "all"]
    assert (rows.dimensions == model.mean.size).all() and rows.r.min() > 0.8
    assert "all (Procrustes coordinates; 72 dimensions)" in result.section["methods"]
