import numpy as np
import pandas as pd
import pytest

from featurex import InputError, Study


@pytest.fixture
def study(model, imported, undrawn):
    weights, rng = model.weights(40), np.random.default_rng(0)
    weights[:20, 0] += 4
    columns = {"sex": ["m"] * 20 + ["f"] * 20, "site": list("ab") * 20, "noise": rng.normal(size=40)}
    return imported(model.shapes(weights), **columns)


def test_a_result_that_used_a_score_is_outdated_with_it_and_remade_after_it(study):
    with pytest.raises(InputError, match=r"no column 'cva'.*site.*averageness.*once it has run"):
        study.average(along="cva")
    study.dimorphism("sex", components=3, permutations=9)
    study.average(traits="CVA")
    study.measure()
    scores = study.dimorphism("sex", components=4, permutations=9, positive="f").scores
    assert study.status().results == {"dimorphism": "current", "average": "out of date", "measure": "current"}
    members = study.update()["average"].members
    assert set(members.subject[members.average == "cva_high"]) == set(scores.nlargest(10, "cva").subject)
    study.exclude("person000")
    order = list(study.update())
    assert order.index("dimorphism") < order.index("average")
    with pytest.raises(InputError, match="no column 'cva'"):
        study.dimorphism("sex", age="cva")


def test_what_was_made_from_the_shape_is_no_discovery(study):
    study.dimorphism("sex", components=3, permutations=9)
    traits = study.traits("cva,sex", repeats=1, permutations=99)
    signature = study.signature("cva,sex", permutations=99)
    for result, table in ((traits, traits.verdicts), (signature, signature.summary)):
        assert table.evidence.tolist() == [False, True]
        assert np.isnan(table.p[0]) and table.q[1] == table.p[1]
        assert "by construction" in result.findings[1]
    assert not signature.pcs.evidence[signature.pcs.trait == "cva"].any()
    assert (signature.folder / "morphs/all_cva_regression_high.csv").exists()
    assert study.traits("cva", features="sex", repeats=1, permutations=99).verdicts.evidence[0]
    with pytest.raises(InputError, match="computed from the shapes"):
        study.dimorphism("averageness")


def test_groups_of_several_columns(study):
    ids = study.landmarks().ids
    summary = study.measure(
        group=["sex", "lab"], subjects=pd.DataFrame({"id": ids[1:], "lab": list("ab") * 19 + ["a"]})
    )
    assert summary.summary.groupby("group").n.first().to_dict() == {"f a": 10, "f b": 10, "m a": 10, "m b": 9}
    assert summary.left_out.to_numpy().tolist() == [[ids[0], "every group", "no lab"]]


def test_checks_and_types_serve_as_variables(sample_study, undrawn):
    study = sample_study()
    study.exclude(study.landmarks().ids[14:])
    sizes = study.taxonomy(k=2, parts="nose").clusters["size"]
    assert (
        study.measure(group="nose_type").subjects.group.value_counts().sort_index().tolist() == sizes.tolist()
    )
    assert "yaw" in study.signature("iq", covariates="yaw", permutations=9).section["methods"]


def test_folders_are_groups(model, tmp_path, undrawn):
    study = Study(tmp_path / "study", jobs=1, progress=False)
    for site, count in (("north", 5), ("south", 7)):
        (folder := tmp_path / site / "points").mkdir(parents=True)
        ids = [f"{site[0]}{number}" for number in range(count)]
        np.savez(folder / "all.npz", points=model.shapes(model.weights(count)), ids=ids)
        study.import_shapes(folder if site == "north" else folder / "all.npz")
        assert ("folder" in study.table()) == (site == "south")
    groups = study.morphospace(group="folder", permutations=9).disparity
    assert dict(zip(groups.group, groups.n, strict=True)) == {"north/points": 5, "south/points": 7}


@pytest.mark.parametrize(("typed", "meant"), [("age", r"Age \(years\)"), ("averagness", "averageness")])
def test_a_name_that_is_nearly_right_is_offered(model, imported, typed, meant):
    study = imported(model.shapes(model.weights(12)), score=range(12), **{"Age (years)": range(20, 32)})
    with pytest.raises(InputError, match=f"Did you mean '{meant}'"):
        study.correlate("score", typed)


def test_a_second_wave_with_other_titles_is_pointed_out(model, imported, caplog):
    study = imported(model.shapes(model.weights(12)))
    ids = [f"person{number:03}" for number in range(12)]
    study.update(subjects=pd.DataFrame({"id": ids[:6], "age": 20, "gender": "f"}))
    study.update(subjects=pd.DataFrame({"ID": ids[6:], "Age": 30, "sex": "m"}))
    assert "has sex, which the earlier subjects lack, and lacks their gender." in caplog.text
