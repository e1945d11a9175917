"""`featurex morph`: a continuum between two faces."""

import logging
import math
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from featurex.analyses.average.pictures import TEXTURE_METHODS, WARP_METHODS, Pictures, bare_head
from featurex.analyses.naming import rows_named
from featurex.analyses.photo_means import Mean, photo_means
from featurex.analyses.runs import track_results
from featurex.commands.stimuli.delivery import (
    check_folder,
    listed_settings,
    unknown_face,
    write_files,
    write_methods,
)
from featurex.commands.stimuli.settings import MorphSettings
from featurex.errors import counted, listing
from featurex.faces.transforms import similarity
from featurex.formats.pictures import encode_animation
from featurex.formats.suffixes import is_image
from featurex.formats.tables import fold, read_written, write_table
from featurex.inputs.photos.originals import Original, check_in_reach, originals_of, outside_image
from featurex.inputs.snapshot import Snapshot
from featurex.parallel import Workers, opencv_on_one_thread
from featurex.pictures.morphing import morphed
from featurex.pictures.portrait import Portrait
from featurex.store.state import result_folder
from featurex.workspace.kept_outputs import delivering_faces

log = logging.getLogger("featurex")
_WORTH_PROCESSES = 20_000_000  # pixels to make
_BATCH = 6  # the steps for which the two photos are read once
_ANIMATION_SIDE, _MOST_FRAMES = 600, 51


def make_morph(snapshot: Snapshot, settings: MorphSettings, workers: Workers) -> pd.DataFrame:
    first, last = (_photos_named(snapshot, name, settings.name) for name in (settings.first, settings.last))
    check_folder(snapshot, settings.output, [each.path for each in first + last], "morph.csv")
    check_in_reach(first + last)
    # Unaligned ends keep their own size, which for an average is not that of the study's photos.
    is_alone = settings.separately or settings.align == "none"
    pictures = Pictures.of(
        first + last if is_alone else originals_of(snapshot.sample("photos")), settings, workers
    )
    pictures.misfits(first + last, [settings.first] * len(first) + [settings.last] * len(last))
    first, last = ([pictures.prepared(photo) for photo in photos] for photos in (first, last))
    placed = np.array([pictures.frame.points(bare_head(photo)) for photo in first + last])
    shapes = placed[: len(first)].mean(axis=0), placed[len(first) :].mean(axis=0)

    def end(photos: list[Original], shape: np.ndarray) -> Original | Portrait:
        """Give one end of the morph. For a subject with several photos, this is their average."""
        mean = Mean(np.ones(len(photos)), settings.texture)
        return (
            photos[0]
            if len(photos) == 1
            else photo_means(photos, [mean], shape, pictures.frame.size, workers)[0]
        )

    maker = _Maker(pictures, (end(first, shapes[0]), end(last, shapes[1])), shapes, settings.texture)
    numbers, shares = range(1, settings.steps + 1), np.linspace(0, 1, settings.steps).tolist()
    stems = [f"morph_{number:0{max(2, len(str(settings.steps)))}}" for number in numbers]
    table = pd.DataFrame(
        {"file": [stem + settings.suffix for stem in stems], "step": numbers, "share": shares}
    )
    table = table.assign(first=settings.first, last=settings.last, width=pictures.frame.size[0])
    table = table.assign(height=pictures.frame.size[1], **listed_settings(settings) | pictures.placing)
    animated = set(np.linspace(1, settings.steps, _MOST_FRAMES).round())

    ids = _ids_behind(snapshot, first + last)
    with delivering_faces(snapshot, settings.output, ids, leftovers="*") as folder:
        batches = [shares[start : start + _BATCH] for start in range(0, len(shares), _BATCH)]
        is_large = settings.steps * math.prod(pictures.frame.size) > _WORTH_PROCESSES
        frames, made = (
            [],
            chain.from_iterable(workers.map(maker.steps, batches, "Morphing", worth_it=is_large)),
        )
        for number, stem, (files, frame) in zip(numbers, stems, made, strict=True):
            write_files(folder, stem, files)
            frames += [frame] if number in animated else []
        write_files(folder, "morph", {".gif": encode_animation(frames)})
        write_table(folder / "morph.csv", table)
        write_methods(
            folder,
            f"A continuum of {settings.steps} pictures went from one face to another, in even steps of shape "
            "and colour.",
            WARP_METHODS,
            TEXTURE_METHODS if settings.texture else "",
            pictures.methods,
        )
    log.info("Wrote %s and morph.gif to %s.", counted(settings.steps, "picture"), settings.output)
    return table


@dataclass(frozen=True)
class _Maker:
    """Holds what another process needs to make the steps of a morph."""

    pictures: Pictures
    ends: tuple[Original | Portrait, Original | Portrait]
    shapes: tuple[np.ndarray, np.ndarray]
    texture: bool

    def steps(self, shares: list[float]) -> list[tuple[dict[str, bytes | str], np.ndarray]]:
        """Make the files of each of these steps, by suffix, and its frame of the animation."""
        with opencv_on_one_thread():
            first, last = (
                end.portrait_for(similarity(end.points, shape)) if isinstance(end, Original) else end
                for end, shape in zip(self.ends, self.shapes, strict=True)
            )
            size = self.pictures.frame.size
            faces = (morphed((first, last), self.shapes, size, share, self.texture) for share in shares)
            return [
                (each.files, each.reduced(_ANIMATION_SIDE)) for each in map(self.pictures.finished, faces)
            ]


def _photos_named(snapshot: Snapshot, name: str, label: str | None) -> list[Original]:
    sample = snapshot.sample("photos")
    averages, scheme = _averages(snapshot, label), sample.collection.point_scheme
    for average, path in averages.items():
        # Subject 1 comes before the average of group 1, and that before subject 001.
        if fold(average) == fold(name) and name not in (*sample.ids, *sample.subjects):
            return [outside_image(path, scheme)]
    if len(rows := rows_named(sample, name)):
        return originals_of(sample.take(rows))
    if is_image(name):
        return [outside_image(Path(name).expanduser(), scheme)]
    others = f" ({listing(averages)})" if averages else ", once `featurex average` has made it"
    raise unknown_face(snapshot, sample, name, f", an image with its template, or an average{others}")


def _ids_behind(snapshot: Snapshot, photos: list[Original]) -> list[str] | None:
    """Give the ids of these photos, or None if one is an average or an outside image, which may show anybody."""
    ids = {entry.digest: entry.id for entry in snapshot.indexes["photos"].made}
    return [ids[each.digest] for each in photos] if all(each.digest in ids for each in photos) else None


def _averages(snapshot: Snapshot, label: str | None) -> dict[str, Path]:
    """Give the pictures of a current result of `average`, by name."""
    result = result_folder("average", label)
    if not (manifest := track_results(snapshot).current(result)):
        return {}
    folder = snapshot.folder / result
    table = read_written((folder / "averages.csv").read_bytes(), manifest.tables["averages"])
    return {
        name: folder / file for name, file in zip(table.average, table.file, strict=True) if is_image(file)
    }
