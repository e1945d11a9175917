import shutil

import cv2
import numpy as np
import pandas as pd
import pytest

from featurex import InputError, Study
from featurex.analyses.dimorphism.analysis import study_dimorphism
from featurex.analyses.dimorphism.scoring import Cohort, ScoringOptions
from featurex.analyses.weights import is_dominated

pytestmark = pytest.mark.usefixtures("undrawn")
PEOPLE = [f"{gender}{number:02}" for gender in "fm" for number in range(1, 9)]
NOISE = [f"noise{number}" for number in range(8)]


def retaken(pixels, rng):
    """The face in another light, a little turned, and with its lower half moved as in an expression."""
    height, width = pixels.shape[:2]
    y, x = np.mgrid[:height, :width].astype(np.float32)
    smile = np.exp(-((x / width - 0.5) ** 2 + (y / height - 0.68) ** 2) / 0.02)
    across = x + rng.normal(0, 0.04) * (y - height / 2) - 0.2 * smile * (x - width / 2)
    moved = cv2.remap(pixels, across, y - rng.uniform(3, 7) * smile, cv2.INTER_LINEAR, borderMode=1)
    light = 0.85 + rng.choice([-0.35, 0.35]) * (x[..., None] / width - 0.5)
    return (moved * light + rng.normal(0, 3, moved.shape)).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def doubled(sample, tmp_path_factory):
    """A study in which each of sixteen demo faces has two ids, with one value of each trait."""
    root, rng = tmp_path_factory.mktemp("doubled"), np.random.default_rng(0)
    (root / "photos").mkdir()
    for person in PEOPLE:
        shutil.copy(sample / f"{person}.jpg", root / f"photos/{person}a.jpg")
        cv2.imwrite(root / f"photos/{person}b.jpg", retaken(cv2.imread(sample / f"{person}.jpg"), rng))
    table = pd.DataFrame(rng.normal(size=(16, 8)), columns=NOISE).assign(sex=[name[0] for name in PEOPLE])
    table["few"] = table.noise0.where(table.index < 7)
    table = pd.concat([table.assign(id=[person + take for person in PEOPLE]) for take in "ab"])
    study = Study(root / "study", jobs=1, progress=False)
    study.extract(root / "photos", subjects=table)
    return study


def test_one_face_under_two_ids_gives_no_evidence_for_noise(doubled, command):
    options = "--features", "hog", "--repeats", 1, "--permutations", 999, "--jobs", 1
    status, printed = command("traits", doubled.path, "--traits", ",".join(NOISE), *options)
    assert status == 0 and "f01a = f01b" in printed and "--id-pattern" in printed
    pairs, verdicts, best = (
        pd.read_csv(doubled.path / f"traits/{name}.csv")
        for name in ("same_person", "verdicts", "best_regressors")
    )
    assert pairs[["subject", "other_subject"]].to_numpy().tolist() == [[f"{p}a", f"{p}b"] for p in PEOPLE]
    assert not verdicts.evidence.any()
    # With a double in the training fold, the nearest neighbour would know the answer.
    assert best.r.mean() < 0.2
    report = (doubled.path / "report.html").read_text(encoding="utf-8")
    assert "16 pairs of subjects" in report and "took families whole" in report and "f01" not in report


def test_signature_and_dimorphism_keep_the_pairs_together_too(doubled):
    signature = doubled.signature(NOISE, permutations=99, max_components=5)
    # With a double in the training fold, R² would be near 1.
    assert not signature.summary.evidence.any() and signature.summary.r2.mean() < 0.2
    assert set(signature.summary.validation) == {"10-fold"}
    assert signature.pcs.p.min() >= 0.01 and (signature.pcs.p <= 0.05).mean() < 0.1
    for result in (signature, doubled.dimorphism("sex", permutations=19, components=3)):
        assert len(result.same_person) == 16
        assert "32 subjects count as 16" in result.findings[-1]


def test_too_few_people_are_refused_however_many_ids_they_have(doubled):
    with pytest.raises(InputError, match="14 subjects with a value count as only 7"):
        doubled.signature("few")


def test_people_under_three_ids_who_may_be_split_need_a_column(sample, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    rng, rows = np.random.default_rng(0), []
    for number, person in enumerate(PEOPLE[:12]):
        pixels = cv2.imread(sample / f"{person}.jpg")
        for take, each in enumerate([pixels, retaken(pixels, rng), retaken(pixels, rng)][: 2 + number % 2]):
            cv2.imwrite(photos / f"{person}{take}.jpg", each)
            rows.append({"id": f"{person}{take}", "person": person, "score": number})
    study = Study(tmp_path / "study", jobs=1, progress=False)
    study.extract(photos, subjects=pd.DataFrame(rows))
    with pytest.raises(InputError, match=r"under three ids or more.*`family`"):
        study.correlate("score", with_="fwhr")
    assert study.correlate("score", with_="fwhr", family="person").correlations.n[0] == 30


def test_nobody_in_the_demo_is_taken_for_another(sample_study):
    result = sample_study().signature("iq", permutations=1, max_components=1)
    assert "same_person" not in result.tables and result.summary.validation[0] == "leave-one-out"


def test_a_column_keeps_twins_together(model, imported, command):
    pair = np.r_[np.arange(25), np.arange(30)]
    shapes = model.mean + model.rng.normal(size=(30, *model.mean.shape))[pair]
    shapes += model.rng.normal(0, 0.2, shapes.shape)
    twins = [f"T{number}" if number < 25 else "" for number in pair]
    noise = model.rng.normal(size=30)[pair]
    study = imported(shapes, twins=twins, noise=noise, sex=np.where(pair % 2, "F", "M"), own=range(55))
    assert study.signature("noise", permutations=99).summary.evidence[0]
    assert (
        command("signature", study.path, "--traits", "noise", "--permutations", 99, "--family", "Twins")[0]
        == 0
    )
    assert pd.read_csv(study.path / "signature/summary.csv").p[0] > 0.05

    result = study.traits("noise", family="twins", repeats=1, permutations=99)
    assert result.verdicts.p[0] > 0.05 and "55 subjects count as 30" in result.findings[-1]
    assert "same_person" not in result.tables
    apart, together = (
        study.dimorphism("sex", components=20, permutations=99, family=family) for family in ("own", "twins")
    )
    assert apart.summary.auc[1] > together.summary.auc[1] and together.summary.auc_low[1] < 0.5
    assert apart.anova.p[0] <= 0.05 < together.anova.p[0]
    assert "all counted as independent" in apart.findings[-1]
    with pytest.raises(InputError, match="1 F and 1 M, counting each"):
        study.dimorphism("sex", family="sex")
    with pytest.raises(InputError, match="no column 'kin'"):
        study.traits("noise", family="kin")


def test_one_model_scores_a_whole_family_though_there_are_pairs_for_a_hold_out(model):
    families = np.r_[np.arange(320), np.arange(20)]
    cohort = Cohort(model.shapes(model.weights(320))[families, :8], families % 2 == 1, families=families)
    found = study_dimorphism(cohort, ScoringOptions(3), 1)
    assert set(found.sets) == {"cross-validated"}
    assert found.scores["cva", "included"][320:] == pytest.approx(found.scores["cva", "included"][:20])


def test_one_person_under_four_ids_is_still_one_face():
    weights = np.r_[np.ones(4), np.full(20, 0.01)]
    assert is_dominated(weights, np.r_[0, 0, 0, 0, 1:21]) and not is_dominated(weights)
