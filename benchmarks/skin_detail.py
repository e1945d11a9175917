"""The detail of skin in an average, as a share of the mean detail of its members.

python benchmarks/skin_detail.py
"""

import cv2
import numpy as np
from common import DATA, LONDON
from warps import SIZE, UNIT, photos, portrait, shapes

from featurex.pictures.average import average
from featurex.pictures.portrait import as_bytes
from featurex.schemes import FRL

# The centres of the squares of each place and half their side, in pupil distances from between the pupils.
SQUARES = {
    "Cheeks": ([(-0.55, 0.55), (0.55, 0.55)], 0.15),
    "Forehead": ([(0, -0.55)], 0.12),
    "Nose": ([(0, 0.25)], 0.07),
}
MEMBERS = 60


def detail(face):
    """For each place, the SD of what a blur of 1% of the pupil distance removes."""
    grey, unit = cv2.cvtColor(as_bytes(face.pixels), cv2.COLOR_RGB2GRAY), face.pupil_distance
    fine = grey - cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.01 * unit)
    left, right = face.points[:2]
    across = right - left
    axes = np.array([across, [-across[1], across[0]]])

    def square(centre, reach):
        (x, y), half = np.rint((left + right) / 2 + centre @ axes).astype(int), round(reach * unit)
        return fine[y - half : y + half, x - half : x + half].std()

    return np.array(
        [np.mean([square(each, reach) for each in centres]) for centres, reach in SQUARES.values()]
    )


def members_detail(faces):
    return np.mean([detail(face) for face in faces], axis=0)


def row(name, paths):
    faces = [portrait(path, "detector") for path in paths]
    scale = np.median([face.pupil_distance for face in faces]) / UNIT
    shape, size = shapes(paths, "detector").mean(axis=0) * scale, tuple(round(side * scale) for side in SIZE)
    textured, smooth = (
        detail(average(faces, [1] * len(faces), shape, FRL, size, texture)) / members_detail(faces)
        for texture in (True, False)
    )
    print(f"| {name} | {' | '.join(f'{share:.0%}' for share in (*textured, smooth[0]))} |")


if __name__ == "__main__":
    print(f"| Members | {' | '.join(SQUARES)} | Cheeks without texture |\n{'| --- ' * 5}|")
    row("London", photos("London")[:MEMBERS])
    row("Canada", photos("Canada"))
    for name, folder in (("Unposed faces", "unposed"), ("Portraits", "portraits")):
        row(name, sorted((DATA / folder / "photos").glob("*.jpg"))[:MEMBERS])
    four = [path for path in photos("London") if path.stem[:3] in ("010", "013", "086", "124")]
    row("Four London faces", four)
    theirs = detail(portrait(LONDON / "webmorph/f_white.jpg")) / members_detail(map(portrait, four))
    print(f"| WebMorph's average of those four | {' | '.join(f'{share:.0%}' for share in theirs)} | |")
