"""How often a face in plain view is left out, by group, and how often a cover or a pair of spectacles is found.

python -m benchmarks.occlusion

The check was trained on `portraits` and on London's views. Canada and `unposed` had no part in it, and the
covers here are drawn by other code than those of the training.
"""

import tempfile
import tomllib
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from benchmarks import photo_flaws as flaws
from benchmarks.common import DATA, LONDON
from featurex import Study
from featurex.landmarks import find_face

LABELS = tomllib.loads(Path(__file__).with_name("face_labels.toml").read_text(encoding="utf-8"))
# Each cover, and the part that it hides.
COVERS = {
    "sunglasses": (flaws.with_sunglasses, "eye"),
    "mask": (flaws.masked, "mouth"),
    "hand over the mouth": (flaws.with_hand, "mouth"),
    "hand over an eye": (lambda *face: flaws.with_hand(*face, over="left_pupil"), "eye"),
}


def extracted(folder):
    """Give the rows of `photos.csv` for the photos in which a face was found."""
    with tempfile.TemporaryDirectory() as work:
        study = Study(Path(work) / "study", jobs=1, progress=False)
        table = study.extract(folder, descriptors="none").photos
    table[["hidden", "reason"]] = table[["hidden", "reason"]].astype("string").fillna("")
    table = table.assign(id=table.id.astype(str), covered=table.reason.str.contains("(?:is|are) hidden"))
    return table[table.status != "failed"].set_index("id")


def labelled(name):
    return {trait: ids.split() for trait, ids in LABELS[name].items()}


def ids_where(table, **conditions):
    return {name.replace("_", " "): table.query(query).index for name, query in conditions.items()}


def portrait_groups():
    prompts = pd.read_csv(DATA / "portraits/prompts.csv", index_col="id")
    sexes = {"women": "prompt_sex == 'female'", "men": "prompt_sex == 'male'"}
    return ids_where(prompts, **sexes, over_55="prompt_age > 55") | labelled("portraits")


def unposed_groups():
    """Group the faces by the mean impressions of that set's raters, and by the labels."""
    means = pd.read_csv(DATA / "unposed/means.csv", dtype={"id": str}).set_index("id")
    return ids_where(
        means,
        women="gender < 50",
        men="gender >= 50",
        under_13="age < 13",
        over_55="age > 55",
        dark_skin="`skin-color` > `skin-color`.quantile(0.8)",
        rated_Black="black > 50",
        rated_Asian="asian > 50",
    ) | labelled("unposed")


def print_left_out(name, table, groups):
    print(f"\n{name}: left out, and of those how many for a covered part")
    for group, ids in ({"all": table.index} | groups).items():
        if len(rows := table[table.index.isin(ids)]):
            print(f"  {group}: {(rows.hidden != '').sum()} of {len(rows)}; {rows.covered.sum()}")
    print(table.hidden[table.hidden != ""].to_dict())


def print_spectacles(table, wearers):
    wears = table.index.isin(wearers)
    print(
        f"\nSpectacles found: on {table.spectacles[wears].sum():.0f} of {wears.sum()} who wear them,", end=" "
    )
    print(f"and on {table.spectacles[~wears].sum():.0f} of {(~wears).sum()} who do not")


def print_covers(paths, rng):
    """Draw each cover on each photo, at a pupil distance of 40 to 140 px."""
    faces = []
    for path in paths:
        pixels, points = cv2.imread(path, cv2.IMREAD_COLOR_RGB), find_face(path).landmarks
        scale = rng.uniform(40, 140) / flaws.pupil_distance(points)
        small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        faces.append((small, (points + 0.5) * scale - 0.5))
    for kind, (cover, part) in COVERS.items():
        with tempfile.TemporaryDirectory() as folder:
            for number, face in enumerate(faces):
                cv2.imwrite(f"{folder}/{number}.jpg", cover(*face, rng)[..., ::-1])
            hidden = extracted(folder).hidden.str.split()
        print(f"  {kind}: {sum(part in parts for parts in hidden)} of {len(hidden)}")


def main():
    print_left_out("portraits (training)", extracted(DATA / "portraits/photos"), portrait_groups())
    print_left_out("London's views (training)", extracted(LONDON / "views"), {})
    print_left_out("Canada (test)", extracted(DATA / "canada/photos"), {})
    unposed, groups = extracted(DATA / "unposed/photos"), unposed_groups()
    sunglasses = groups.pop("sunglasses")
    print_left_out("unposed, in plain view (test)", unposed.drop(sunglasses), groups)
    print_left_out("unposed, with sunglasses (test)", unposed.loc[sunglasses], {})
    print_spectacles(unposed, [*groups["spectacles"], *sunglasses])
    print("\nCovers that were found, when drawn on every third face of unposed")
    paths = [DATA / f"unposed/photos/{id}.jpg" for id in unposed.index.drop(sunglasses)[::3]]
    print_covers(paths, np.random.default_rng(0))


if __name__ == "__main__":
    main()
