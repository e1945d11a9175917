"""Tables of no platform, and the commands that are printed where they are unclear."""

import numpy as np
import pandas as pd
import pytest

from featurex import Study


def wide(truth, title, trait="trust"):
    return pd.DataFrame(getattr(truth, trait), columns=[title.format(face) for face in truth.faces])


def long(truth):
    rows = [(f"p{rater}", *trial) for rater in range(9) for trial in truth.trials(rater)]
    return pd.DataFrame(rows, columns=["rater", "face", "trust", "warm"])


@pytest.mark.parametrize("title", ["{{}}_{}", "{}.{{}}", "{{}} - {}"])
@pytest.mark.parametrize("second", ["age", "very_warm"])
def test_titles_with_a_face_and_a_trait(truth, saved, read, title, second):
    table = wide(truth, title.format("trust")).join(wide(truth, title.format(second), "warm"))
    table = table.assign(rater_age=range(20, 29), Q1=1)
    truth.check(read(saved(table), hint=0), **{"trust": "trust", second: "warm"})


def test_titles_with_no_separator(truth, saved, read):
    table = pd.DataFrame(
        np.c_[truth.trust, truth.warm], columns=[f"{t}{n}" for t in ("trust", "warm") for n in range(6)]
    )
    truth.check(read(saved(table), hint=0), "012345", trust="trust", warm="warm")


@pytest.mark.parametrize(
    "others", [{f"bfi{n}": [1, 3, 5] * 3 for n in (1, 2, 3)}, {"f07": range(40, 49)}, {"f07": 1}]
)
def test_columns_of_another_pattern_or_scale_are_no_faces(truth, saved, read, others):
    truth.check(read(saved(wide(truth, "{}").assign(**others)), hint=0), rating="trust")


def test_faces_under_two_patterns(truth, saved, read):
    ids = ["f1", "f2", "f3", "m1", "m2", "m3"]
    truth.check(read(saved(pd.DataFrame(truth.trust, columns=ids)), hint=0), ids, rating="trust")


def test_words_may_be_faces_or_traits(truth, saved, read):
    names = ["anna", "ben", "cleo", "dan", "eva", "finn"]
    table = pd.DataFrame(truth.trust, columns=names)
    truth.check(read(saved(table.assign(rater=range(9)))), names, rating="trust")
    truth.check(read(saved(table.assign(id=range(9))), hint=1), names, rating="trust")
    table = long(truth).rename(columns={"face": "Bild"}).assign(calm=lambda own: own.warm)
    truth.check(read(saved(table), hint=0), trust="trust", warm="warm", calm="warm")


def test_no_trait_is_dropped_for_its_name(truth, saved, read):
    table = long(truth).rename(columns={"trust": "mean", "warm": "age"})
    table = table.assign(years=table.rater.str[1].astype(int) + 20, norm=table.face.str[2], rt=range(54))
    truth.check(read(saved(table)), mean="trust", age="warm")


def test_no_raters_give_the_one_way_icc(truth, saved, read):
    table = long(truth)[["face", "trust"]].rename(columns={"trust": "rating"})
    truth.check(read(saved(table)), rating="trust")
    between, within = 9 * truth.trust.mean(axis=0).var(ddof=1), truth.trust.var(axis=0, ddof=1).mean()
    result = Study.ratings(table)
    assert result.reliability.icc[0] == pytest.approx(1 - within / between)
    assert result.raters.empty and np.isnan(result.reliability.alpha[0])
    truth.check(read(saved(long(truth).rename(columns={"rater": "Vp"})), hint=0), trust="trust", warm="warm")


def test_a_file_for_each_rater(truth, saved, read):
    for rater, own in long(truth).groupby("rater"):
        path = saved(own.drop(columns="rater"), f"{rater}.csv")
    truth.check(read(path.parent), trust="trust", warm="warm")
    assert Study.ratings(path.parent).raters.rater[0] == "p0"


@pytest.mark.parametrize("same_raters", [True, False])
def test_a_file_for_each_trait(truth, saved, read, same_raters):
    for trait in ("trust", "warm"):
        table = long(truth).rename(columns={trait: "rating"})[["rater", "face", "rating"]]
        path = saved(table if same_raters else table.assign(rater=table.rater + trait), f"{trait}.csv")
    truth.check(read(path.parent, hint=0), trust="trust", warm="warm")


def test_repeats_that_a_column_explains(truth, saved, read):
    table = long(truth).melt(["rater", "face"], var_name="Frage")
    truth.check(read(saved(table), hint=0), trust="trust", warm="warm")
    truth.check(read(saved(table), "--trials", "Frage=warm"), value="warm")
    truth.check(read(saved(table.rename(columns={"Frage": "block"})), hint=0), trust="trust", warm="warm")
    again = pd.concat([table[:54].assign(Frage="first"), table[:54].assign(Frage="second")])
    truth.check(read(saved(again), hint=0), value="trust")
