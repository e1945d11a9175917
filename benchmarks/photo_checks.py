"""How often `extract` names a flaw that was drawn on a photo, and how often it flags a photo that has none.

python -m benchmarks.photo_checks

The checks' limits were set on London and the generated portraits. The unposed faces had no part in them.
"""

import shutil
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from benchmarks import photo_flaws as flaws
from benchmarks.common import LONDON
from featurex import Study

SETS = {"London": LONDON / "neutral", "Canada": LONDON.parent / "canada/photos"}


def blurred(pixels, points, rng, most=0.04):
    return flaws.blurred(pixels, points, rng, sigma=rng.uniform(0.04, most), grain=rng.uniform(0, 8))


def shaken(pixels, points, rng, degrees=None):
    return flaws.shaken(pixels, points, rng, degrees=degrees, grain=rng.uniform(0, 8))


# Each change, and the words that count in its reason.
FLAWS = {
    "blur of 4%, grain of 0 to 8": (blurred, "blurred"),
    "blur of 4 to 10%, grain of 0 to 8": (partial(blurred, most=0.1), "blurred"),
    "shake of 20%, in any direction": (shaken, "blurred"),
    "shake of 20%, sideways": (partial(shaken, degrees=0), "blurred"),
    "chin off the frame": (flaws.cut, "chin.* cut off"),
    "mouth off the frame": (partial(flaws.cut, above="upper_lip_top"), "mouth.* cut off"),
    "grey from above the chin": (flaws.greyed, "chin.* (?:cut off|hidden)"),
    "mask": (flaws.masked, "mouth.* hidden"),
    "sunglasses": (flaws.with_sunglasses, "eyes.* hidden"),
    "long beard": (flaws.bearded, "chin.* hidden"),
    "closed eyes": (flaws.lids_lowered, "closed"),
}
HARMLESS = {
    "narrow eyes": partial(flaws.lids_lowered, opening=0.17),
    "spectacles": flaws.with_spectacles,
    "light from one side": flaws.side_lit,
    "grey": flaws.grey,
    "grain of 8": lambda pixels, points, rng: flaws.grainy(pixels, 8, rng),
    "head on a plain ground": flaws.cut_out,
    "frame just below the chin": flaws.framed_closely,
}
FALSE_ALARMS = "blurred|cut off|hidden|closed"


def portraits(folder, rng):
    """Each photo cut to its head and scaled to a pupil distance of 60 to 160 px, with its template."""
    for path in sorted(folder.glob("*.jpg")):
        points = np.loadtxt(path.with_suffix(".tem"), skiprows=1, max_rows=189)
        unit = flaws.pupil_distance(points)
        left, top = np.maximum(points[:2].mean(axis=0) - 2 * unit, 0).astype(int)
        head = cv2.imread(path, cv2.IMREAD_COLOR_RGB)[top : top + int(5 * unit), left : left + int(4 * unit)]
        scale = rng.uniform(60, 160) / unit
        pixels = cv2.resize(head, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        yield pixels, (points - (left, top) + 0.5) * scale - 0.5


def extracted(folder):
    with tempfile.TemporaryDirectory() as work:
        return (
            Study(Path(work) / "study", jobs=1, progress=False)
            .extract(folder, descriptors="none")
            .photos.fillna({"reason": ""})
        )


def count(faces, change, words, rng):
    """How many changed photos have these words in their reason, of those in which a face was found."""
    with tempfile.TemporaryDirectory() as folder:
        for number, (pixels, points) in enumerate(faces):
            cv2.imwrite(f"{folder}/{number}.jpg", change(pixels, points, rng)[..., ::-1])
        table = extracted(folder).query("status != 'failed'")
    return f"{table.reason.str.contains(words).sum()} of {len(table)}"


def one_among_the_others(faces, change, words, rng):
    """How many changed photos have these words in their reason, when one photo in ten of a study is changed."""
    found = 0
    for first in range(3):
        with tempfile.TemporaryDirectory() as folder:
            for number, (pixels, points) in enumerate(faces):
                is_odd = number % 10 == first
                picture = change(pixels, points, rng) if is_odd else pixels
                cv2.imwrite(f"{folder}/{'odd' * is_odd}{number}.jpg", picture[..., ::-1])
            odd = extracted(folder).query("id.str.startswith('odd')")
        found = np.add(found, [odd.reason.str.contains(words).sum(), len(odd)])
    return "{} of {}".format(*found)


def mirrored_copies(photos):
    """How many photos are known as copies of their mirror images, which were reduced and compressed again."""
    with tempfile.TemporaryDirectory() as folder:
        for path in photos:
            shutil.copy(path, folder)
            mirror = cv2.resize(cv2.imread(path)[:, ::-1], None, fx=0.8, fy=0.8, interpolation=cv2.INTER_AREA)
            cv2.imwrite(f"{folder}/{path.stem}_mirror.jpg", mirror, [cv2.IMWRITE_JPEG_QUALITY, 85])
        return f"{extracted(folder).reason.str.contains('is a duplicate').sum()} of {len(photos)}"


def ordinary_photos():
    """Print how many ordinary photos are flagged and why, and how many mirror images are found among them."""
    for name in ("portraits", "unposed"):
        folder = LONDON.parent / name / "photos"
        table = extracted(folder)
        print(
            f"\n{name}: {(table.status != 'ok').sum()} of {len(table)} flagged, {(~table.used).sum()} not used"
        )
        sentences = table.reason.str.replace(r"\d+(\.\d+)?", "N", regex=True).str.findall(r"[^ .][^.]+")
        print(sentences.explode().value_counts().to_string(header=False))
        print("Mirror images found:", mirrored_copies(sorted(folder.glob("*.jpg"))[::3]))


def main():
    rng, counts = np.random.default_rng(2), {}
    for name, folder in SETS.items():
        faces = list(portraits(folder, rng))
        changes = FLAWS | {f"harmless: {kind}": (change, FALSE_ALARMS) for kind, change in HARMLESS.items()}
        counts[name] = {kind: count(faces, *changes[kind], rng) for kind in changes}
        counts[name]["colour cast"] = one_among_the_others(faces, flaws.tinted, "another colour", rng)
    print(pd.DataFrame(counts).to_string())

    for folder in (*SETS.values(), LONDON / "smiling"):
        table = extracted(folder)
        people = pd.read_csv(folder.parent / "subjects.csv", dtype=str).set_index("id")
        table = table.assign(person=table.id.str.partition("_")[0]).join(people, on="person")
        table = table.assign(flagged=table.status != "ok", by_these=table.reason.str.contains(FALSE_ALARMS))
        print(f"\nUnchanged photos in {folder.parent.name}/{folder.name}")
        for column in people.columns.intersection(["gender", "ethnicity"]):
            rates = {"photos": ("id", "size"), "flagged": ("flagged", "sum"), "by_these": ("by_these", "sum")}
            print(table.groupby(column).agg(**rates).to_string())
        print(table.loc[table.flagged, ["id", "reason"]].to_string(index=False, header=False))
    ordinary_photos()


if __name__ == "__main__":
    main()
