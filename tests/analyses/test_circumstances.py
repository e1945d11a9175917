"""Findings are checked against their circumstances, and corrected over all the runs of an analysis."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats

from featurex import Study
from featurex.analyses.batches import is_rating_block
from featurex.analyses.circumstances import Circumstances
from featurex.errors import InputError
from tests.report.reading import words

SIZE = 60
IDS = np.array([f"person{number:03}" for number in range(SIZE)])
SITE = np.arange(SIZE) >= 30


def page_of(study):
    return " ".join(words((study.path / "report.html").read_text(encoding="utf-8")).split())


@pytest.fixture
def sites(model, tmp_path, undrawn):
    """Two folders whose shapes differ. `fake` and `sex` follow only the folder, and `real` follows shape too."""
    weights, noise = model.weights(SIZE), model.rng.normal(size=(2, SIZE))
    # Chance must not tie this noise to the shapes.
    noise[0] -= (known := np.column_stack([weights, noise[1]])) @ np.linalg.lstsq(known, noise[0])[0]
    weights[:, 0] += 5 * SITE
    shapes = model.shapes(weights) * (1 + 0.1 * SITE)[:, None, None]
    for name, own in (("north", ~SITE), ("south", SITE)):
        (tmp_path / name).mkdir()
        np.savez(tmp_path / name / "shapes.npz", points=shapes[own], ids=IDS[own])
    columns = {
        "fake": 3 * SITE + noise[0],
        "real": 2 * SITE + weights[:, 1] + 0.2 * noise[1],
        "sorted": np.where(SITE, "b", "a"),
        "sex": np.where(SITE ^ (np.arange(SIZE) % 8 == 0), "male", "female"),
        "width": 2 * SITE + noise[1],
    }
    study = Study(tmp_path / "study", jobs=1, progress=False)
    files = [tmp_path / name / "shapes.npz" for name in ("north", "south")]
    study.import_shapes(files, subjects=pd.DataFrame({"id": IDS, **columns}))
    return study


def test_a_difference_between_sites_is_no_evidence_in_any_analysis(sites):
    traits = sites.traits("fake,real,sorted", repeats=1, permutations=199)
    signature = sites.signature("fake,real,sorted", permutations=199, max_components=3)
    for result, table in ((traits, traits.verdicts), (signature, signature.summary)):
        assert table.q_unchecked.max() < 0.05 and table.evidence.tolist() == [False, True, True]
        assert table.circumstances.fillna("").tolist() == ["folder", "folder", ""]
        assert sum(line.startswith("Cannot be told apart from the folder") for line in result.findings) == 1
        assert sum("finding survives the removal of the folder" in line for line in result.findings) == 1
    assert not signature.pcs.query("trait == 'fake'").evidence.any()

    correlate = sites.correlate("fake", "width")
    morphospace = sites.morphospace(group="sex", model="fake", permutations=199)
    dimorphism = sites.dimorphism("sex", components=3, permutations=199)
    for table in (
        correlate.correlations,
        correlate.regression,
        morphospace.anova,
        morphospace.distances,
        dimorphism.verdicts,
    ):
        assert table.q_unchecked[0] < 0.05 and not table.evidence[0] and table.circumstances[0] == "folder"
    assert dimorphism.findings[0].startswith("Cannot be told apart from the folder")
    assert "north" not in page_of(sites)


def test_the_second_correlation_is_the_partial_one(sites):
    row = sites.correlate("fake", "width").correlations.iloc[0]
    given = sites.correlate("fake", "width", covariates="folder").correlations.iloc[0]
    assert row.p_checked == pytest.approx(given.p) and np.isnan(given.p_checked)


def test_a_studied_circumstance_is_left_in(sites):
    result = sites.correlate("fake", "width", studied="Folder")
    assert result.correlations.evidence[0] and "named the folder as part" in result.section["methods"]
    assert sites.correlate("fake", "sorted").correlations.evidence[0]
    with pytest.raises(InputError, match="`studied` cannot be 'weather'"):
        sites.correlate("fake", "width", studied="weather")


def test_a_block_of_raters_counts_and_a_new_one_outdates_the_result(model, imported, undrawn):
    noise = model.rng.normal(size=(2, SIZE))
    study = imported(model.shapes(model.weights(SIZE)), trust=3 * SITE + noise[0], age=3 * SITE + noise[1])
    assert study.correlate("trust", "age").correlations.evidence[0]
    (result,) = study.update(subjects=pd.DataFrame({"id": IDS, "rating_block_trust": 1 + SITE})).values()
    assert result.findings[0].startswith("Cannot be told apart from the block of raters")
    assert all(map(is_rating_block, ["rating_block", "means.rating_block", "Means.Rating Block_trust"]))
    assert not any(map(is_rating_block, ["block", "rating_blocks", "my_rating_block"]))


def test_a_trait_that_follows_the_pose_in_photos(sample_study, undrawn):
    study = sample_study()
    photos = pd.read_csv(study.path / "photos.csv")
    twin, other = photos.pitch.to_numpy() + np.random.default_rng(0).normal(0, 0.5, (2, 100))
    table = pd.DataFrame({"id": photos.id, "twin": twin, "other": other})
    found = study.correlate("twin", "other,pitch", subjects=table).correlations
    assert found.evidence.tolist() == [False, True] and found.circumstances[0] == "pose"


def test_two_studios_differ_in_size_until_their_folder_is_studied(sample, tmp_path, undrawn):
    paths, rng = sorted(sample.glob("f*.jpg"))[:14], np.random.default_rng(0)
    for number, path in enumerate(paths):
        (folder := tmp_path / "photos" / str(number % 2)).mkdir(parents=True, exist_ok=True)
        with Image.open(path) as photo:
            photo.resize([side * (2 + number % 2) // 2 for side in photo.size]).save(folder / path.name)
    large = np.arange(14) % 2
    table = pd.DataFrame(
        {"id": [path.stem for path in paths], "site": large, "score": 9 * large + rng.normal(size=14)}
    )
    study = Study(tmp_path / "study", jobs=1, progress=False)
    study.extract([tmp_path / "photos/0", tmp_path / "photos/1"], subjects=table, descriptors="none")
    row = study.correlate("score", "site").correlations.iloc[0]
    assert not row.evidence and row.circumstances.startswith("size")
    assert study.correlate("score", "site", studied="folder").correlations.evidence[0]


def test_a_curve_a_step_and_a_spread_are_found_and_a_studio_is_left_alone():
    rng, none = np.random.default_rng(0), np.empty((200, 0))
    measured, noise, labels = rng.normal(0, 3, 200), rng.normal(size=200), np.arange(200) % 2
    known = Circumstances([("folder", labels)], {"pose": measured[:, None]})
    for trait in (measured**2 / 9 + noise, 2 * (measured > 0) + noise):
        adjustment = known.adjustment(trait, none)
        assert "pose" in adjustment.names
        rest = (
            trait
            - (columns := np.column_stack([np.ones(200), adjustment.columns]))
            @ np.linalg.lstsq(columns, trait)[0]
        )
        assert rest.std() < 1.1
    evened = known.adjustment(noise * (1 + 3 * labels), none).values
    assert evened[labels == 1].std() == pytest.approx(evened[labels == 0].std(), rel=0.2)
    weak = noise + (0.2 - np.corrcoef(noise, measured)[0, 1]) * measured / 3
    assert Circumstances([], {"pose": measured[:, None]}).adjustment(weak, none)
    assert not Circumstances([], {"pose": measured[:, None] / 3}).adjustment(weak, none)


def test_the_report_corrects_over_all_runs_and_outdates_none(model, imported, undrawn):
    rng = np.random.default_rng(0)
    base, noise = rng.normal(size=SIZE), rng.normal(size=(4, SIZE))
    noise -= np.outer(noise @ (centred := base - base.mean()), centred) / (centred @ centred)
    traits = {"lucky": noise[0] / noise[0].std() + 0.3 * base / base.std()} | {
        f"x{n}": noise[n] for n in (1, 2, 3)
    }
    study = imported(model.shapes(model.weights(SIZE)), base=base, **traits)
    first = study.correlate("lucky", "base", name="a")
    assert first.findings[0].startswith("lucky rises with base")
    assert study.correlate("lucky", "base", name="again").findings == first.findings
    p = [
        first.correlations.p[0],
        *(study.correlate(f"x{n}", "base", name=f"x{n}").correlations.p[0] for n in (1, 2, 3)),
    ]
    q = stats.false_discovery_control(p)[0]
    assert "rises with" not in page_of(study) and f"q = {q:.3f}). Its run alone gave q = " in page_of(study)
    assert not study.update() and not (study.path / "earlier").exists()
    again = study.correlate("lucky", "base", name="a")
    assert again.findings[0].startswith("No evidence") and "correlations_all" not in again.figures
    assert [block["rows"][0][-1] for block in again.section["blocks"]] == ["no"]


def test_a_covariate_can_be_a_line_or_categories(model, imported, undrawn):
    age, values = 18 + np.arange(SIZE) % 6, model.rng.normal(size=(2, SIZE))
    study = imported(
        model.shapes(model.weights(SIZE)), a=values[0], b=values[1], **{"Age (years)": age, "dose": age / 4}
    )

    def partial(columns):
        design = np.column_stack([np.ones(SIZE), columns])
        return np.corrcoef((values.T - design @ np.linalg.lstsq(design, values.T)[0]).T)[0, 1]

    line, categories = partial(age), partial(age[:, None] == np.arange(19, 24))
    for covariate, r in (
        ("I(age (years))", line),
        ("Age (years)", categories),
        ("dose", line),
        ("factor(dose)", categories),
    ):
        assert study.correlate("a", "b", covariates=covariate).correlations.r[0] == pytest.approx(r)
    with pytest.raises(InputError, match="both a trait and a covariate"):
        study.correlate("a", "b", covariates="I(a)")


def test_a_group_that_alone_has_textures_cannot_be_told_apart_from_them():
    group, none = SITE * 1.0, np.empty((SIZE, 0))
    assert Circumstances([("folder", SITE * 1)]).check(0.001, group, none, lambda _: 0.001).names == ()
    check = Circumstances([("texture", SITE * 1)]).check(0.001, group, none, lambda _: 0.001)
    assert (check.names, check.p) == (("texture",), 1)
