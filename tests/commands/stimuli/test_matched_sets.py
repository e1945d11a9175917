import numpy as np
import pandas as pd
import pytest

from featurex import InputError

# Men score higher, so the plain extremes would be three women against three men.
TABLE = pd.DataFrame(
    {
        "id": [f"{sex}0{number}" for sex in "fm" for number in range(1, 7)],
        "sex": ["female"] * 6 + ["male"] * 6,
        "bold": [1, 2, 3, 4, 8, 9, 5, 6, 10, 11, 12, None],
    }
)


def test_two_sets_are_balanced_and_described(sample_study, command, tmp_path):
    study, output = sample_study(), tmp_path / "sets"
    TABLE.to_csv(tmp_path / "means.csv", index=False)
    flags = "--contrast", "bold", "--extremes", 2, "--size", "60x80", "-o", output
    status, printed = command(
        "stimuli", study.path, "--subjects", tmp_path / "means.csv", *flags, "--alike", "sex"
    )
    assert status == 0 and "89 subjects left out" in printed
    table = pd.read_csv(output / "stimuli.csv")
    assert all(
        (output / file).exists() and file.startswith(name) for file, name in table[["file", "set"]].values
    )
    chosen = table[["id", "set"]].merge(TABLE)
    shares, means = pd.crosstab(chosen.set, chosen.sex), chosen.groupby("set").bold.mean()
    assert shares.loc["low"].tolist() == shares.loc["high"].tolist() and means["high"] - means["low"] >= 7
    balance = pd.read_csv(output / "balance.csv", index_col="variable")
    assert balance.loc["bold", ["mean_high", "mean_low"]].tolist() == means.tolist()
    assert balance.d["sex = male"] == 0 and balance.d_unmatched["sex = male"] > 1
    assert "two sets of 2" in (output / "methods.txt").read_text(encoding="utf-8")

    plain = study.stimuli(output, contrast="bold", extremes=2, size="60x80", anonymous=True)
    assert plain.groupby("set").id.apply(sorted).to_dict() == {"high": ["m04", "m05"], "low": ["f01", "f02"]}
    assert "bold" not in pd.read_csv(output / "stimuli.csv") and "bold" in pd.read_csv(f"{output}_key.csv")
    assert len(list(output.rglob("*.png"))) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"contrast": "bold", "extremes": 6}, "there are 6 and 5"),
        ({"contrast": "bold", "alike": "bold"}, "both differ and be alike"),
        ({"contrast": "bold", "alike": "sex", "extremes": 5}, "No two sets of 5"),
        ({"contrast": "bold", "alike": "sexx"}, "Give `alike`"),
        ({"alike": "sex"}, "Give `contrast`"),
    ],
)
def test_impossible_sets_are_refused(sample_study, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        sample_study().stimuli(tmp_path / "sets", subjects=TABLE, **options)
    assert not (tmp_path / "sets").exists()


def test_faces_that_the_frame_cuts_are_not_chosen(sample_study, tmp_path):
    study, frame = sample_study(), {"size": "120x140", "eye_distance": 40}
    study.stimuli(tmp_path / "all", subjects=TABLE, only=list(TABLE.id), eye_level=50, **frame)
    chins = pd.Series(
        {id: np.loadtxt(tmp_path / f"all/{id}.tem", skiprows=1, max_rows=189)[129, 1] for id in TABLE.id}
    ).sort_values()
    # The lower edge passes just above the lowest chin.
    frame["eye_level"] = 50 + 139.5 - chins.iloc[-2:].mean()
    lengths = chins.rename("length").rename_axis("id").reset_index()
    sets = study.stimuli(tmp_path / "sets", subjects=lengths, contrast="length", extremes=2, **frame)
    assert chins.index[-1] not in set(sets.id) and not sets.misfit.str.contains("cuts").any()
    assert "the frame would cut" in (tmp_path / "sets/methods.txt").read_text(encoding="utf-8")
