"""`featurex stimuli`: a picture of each photo, all made alike."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from featurex.analyses.average.directions import rows_named
from featurex.analyses.average.pictures import (
    TEXTURE_METHODS,
    WARP_METHODS,
    Pictures,
    check_symmetry,
    heads_of,
)
from featurex.analyses.context import Context
from featurex.analyses.runs import track_results
from featurex.commands.stimuli.contact_sheet import contact_sheet, tile_side
from featurex.commands.stimuli.delivery import (
    check_folder,
    listed_settings,
    unknown_face,
    write_files,
    write_methods,
)
from featurex.commands.stimuli.settings import StimulusSettings
from featurex.errors import InputError, counted, listing
from featurex.formats.files import folded
from featurex.formats.pictures import encode_picture
from featurex.formats.tables import fold, read_table, write_table
from featurex.formats.tables.sexes import sexes
from featurex.inputs.photos.originals import Original, check_in_reach, originals_of
from featurex.inputs.sample import Sample
from featurex.inputs.snapshot import Snapshot
from featurex.parallel import Workers, opencv_on_one_thread
from featurex.pictures.framing import Head
from featurex.pictures.morphing import SLACK, symmetric_face, symmetric_shape
from featurex.pictures.portrait import Portrait, mirrored_points
from featurex.pictures.tones import greyed, match_histogram, match_luminance, tones
from featurex.store.documents import json_digest
from featurex.workspace.kept_outputs import delivering_faces
from featurex.workspace.output_guard import check_output

log = logging.getLogger("featurex")
_WORTH_PROCESSES = 24  # photos

Task = tuple[Original, Head]


def make_stimuli(snapshot: Snapshot, settings: StimulusSettings, workers: Workers) -> pd.DataFrame:
    sample, condition_methods = _meeting(snapshot, _chosen(snapshot, settings), settings.where)
    # A few chosen faces would take the place of a larger set.
    table_file = settings.output / "stimuli.csv"
    is_part = (
        (settings.only or settings.where)
        and table_file.is_file()
        and len(read_table(table_file).rows) > len(sample.ids)
    )
    check_folder(snapshot, settings.output, [], None if is_part else table_file.name)
    # Beside the folder, which can then be shared as it is.
    key_file = Path(f"{settings.output.resolve()}_key.csv")
    if settings.anonymous:
        check_output(snapshot, key_file)
    originals = originals_of(sample)
    check_in_reach(originals)
    scheme = originals[0].scheme
    if settings.symmetric:
        check_symmetry(scheme)
    heads = heads_of(originals, workers)
    if settings.symmetric:
        # Faces are aligned by the points that they will have.
        heads = [replace(head, points=symmetric_shape(head.points, scheme)) for head in heads]
    maker = _Maker(Pictures.of(heads, scheme, settings), settings, tile_side(len(heads)))
    tasks = list(zip(originals, heads, strict=True))
    if settings.match:
        each = np.array(list(workers.map(maker.tones, tasks, "Measuring greys", _WORTH_PROCESSES)))
        maker = replace(maker, histogram=each.mean(axis=0), sd=float(each.std(axis=1).mean()))

    stems = _stems(sample, settings)
    # In the order of their names, so that neither rows nor the files' times tell who is behind a code.
    order = sorted(range(len(stems)), key=stems.__getitem__)
    stems, tasks = [stems[row] for row in order], [tasks[row] for row in order]
    sample = sample.take(order)
    key = {"id": sample.ids, "subject": sample.subjects, "source": [str(each.path) for each, _ in tasks]}
    sizes = np.array([maker.size(head) for _, head in tasks])
    table = pd.DataFrame(
        {
            "file": [stem + settings.suffix for stem in stems],
            **key,
            "width": sizes[:, 0],
            "height": sizes[:, 1],
        }
    ).assign(**listed_settings(settings) | maker.pictures.placing)

    holders = {stem: [id] for stem, id in zip(stems, sample.ids, strict=True)}
    holders.setdefault("methods", [])
    with delivering_faces(snapshot, settings.output, sample.ids, holders, leftovers="*") as folder:
        thumbnails = []
        made = workers.map(maker.stimulus, tasks, "Making stimuli", _WORTH_PROCESSES)
        for stem, (files, thumbnail) in zip(stems, made, strict=True):
            write_files(folder, stem, files)
            thumbnails.append(thumbnail)
        sheet = "contact_sheet" + "_2" * ("contact_sheet" in map(folded, stems))
        write_files(folder, sheet, {".jpg": encode_picture(contact_sheet(thumbnails, stems), ".jpg")})
        write_table(folder / table_file.name, table.drop(columns=list(key)) if settings.anonymous else table)
        write_methods(folder, condition_methods, *maker.methods(len(stems)))
    log.info(
        "Wrote %s to %s. See %s.jpg and stimuli.csv there.",
        counted(len(stems), "picture"),
        settings.output,
        sheet,
    )
    if settings.anonymous:
        with delivering_faces(snapshot, key_file, sample.ids) as scratch:
            write_table(scratch, table[["file", *key]])
        log.info("%s, beside that folder, tells who is who.", key_file.name)
    return table


@dataclass(frozen=True)
class _Maker:
    """What another process needs to make a stimulus. `histogram` and `sd` are the set's, to match each face to."""

    pictures: Pictures
    settings: StimulusSettings
    tile: int
    histogram: np.ndarray | None = None
    sd: float = 0

    def size(self, head: Head) -> tuple[int, int]:
        return (
            head.size
            if self.settings.align == "none" and not self.settings.size
            else self.pictures.frame.size
        )

    def tones(self, task: Task) -> np.ndarray:
        with opencv_on_one_thread():
            face = self._placed(*task)
            return tones(face.pixels, self._region(face, task[0]))

    def stimulus(self, task: Task) -> tuple[dict[str, bytes | str], np.ndarray]:
        """Its files by suffix, and a thumbnail."""
        with opencv_on_one_thread():
            face = self._placed(*task)
            if self.histogram is not None:
                region = self._region(face, task[0])
                if self.settings.match == "histogram":
                    pixels = match_histogram(face.pixels, region, self.histogram)
                else:
                    pixels = match_luminance(face.pixels, region, float(self.histogram.mean()), self.sd)
                face = replace(face, pixels=pixels)
            picture = self.pictures.finished(face)
        if self.settings.mirror:
            points = mirrored_points(face.points, face.scheme, face.size[0])
            picture = replace(picture, pixels=np.ascontiguousarray(picture.pixels[:, ::-1]), points=points)
        return picture.files, picture.preview(self.tile)

    def methods(self, count: int) -> list[str]:
        settings = self.settings
        sentences = [f"Each of {counted(count, 'photo')} was resampled once, by bicubic interpolation."]
        if settings.mirror:
            sentences.append("Left and right were swapped.")
        if settings.symmetric:
            sentences += [
                "Each face was warped to the mean of its own shape and its mirror image's.",
                WARP_METHODS,
            ]
        if settings.symmetric == "both":
            sentences += ["Its colours were averaged with its mirror image's.", TEXTURE_METHODS]
        if self.histogram is not None:
            matched = (
                "histogram of greys was" if settings.match == "histogram" else "mean and SD of greys were"
            )
            where = "the unmasked part of" if settings.mask else "the outline of"
            sentences.append(
                f"Within {where} each face, the {matched} matched to the set's (mean {self.histogram.mean():.1f} "
                f"and SD {self.histogram.std() if settings.match == 'histogram' else self.sd:.1f}, in sRGB luma "
                "from 0 to 255)."
            )
        return [*sentences, self.pictures.methods]

    def _placed(self, original: Original, head: Head) -> Portrait:
        photo, frame = original.portrait(), replace(self.pictures.frame, size=self.size(head))
        if self.settings.symmetric == "both":
            face = symmetric_face(photo, frame.points(head), frame.size)
        else:
            face = photo.placed(frame.matrix(head), frame.size, frame.points(head), SLACK)
        return replace(face, pixels=greyed(face.pixels)) if self.settings.grey else face

    def _region(self, face: Portrait, original: Original) -> np.ndarray:
        if not (region := self.pictures.finish.region(face)).any():
            raise InputError(
                f"Too little of {original.path} is shown to match its greys. Give a larger `size`."
            )
        return region


def _chosen(snapshot: Snapshot, settings: StimulusSettings) -> Sample:
    sample = snapshot.sample("photos")
    rows = {name: rows_named(sample, name) for name in settings.only}
    for name in [name for name, own in rows.items() if not len(own)]:
        if "=" not in name:
            raise unknown_face(snapshot, sample, name, ", or a level, as in gender=female")
        rows[name] = _rows_of_level(snapshot, sample, *name.split("=", 1))
    return sample.take(np.unique(np.concatenate(list(rows.values())))) if rows else sample


def _meeting(snapshot: Snapshot, sample: Sample, where: str | None) -> tuple[Sample, str]:
    """Return the photos of a sample that meet a condition, and the methods' sentence on it."""
    if not where:
        return sample, ""
    context = Context(track_results(snapshot), Workers(), "photos", where=where)
    if not len(places := np.flatnonzero(np.isin(sample.ids, context.sample("photos").ids))):
        raise InputError("No photo in `only` meets `where`. Leave out one of the two.")
    log.info("%s", methods := context.choice_methods())
    return sample.take(places), methods


def _rows_of_level(snapshot: Snapshot, sample: Sample, variable: str, level: str) -> np.ndarray:
    table, column = Context(track_results(snapshot), Workers(), "photos").column(
        sample.subjects, variable.strip(), "only"
    )
    levels = table.levels(column)
    cells, wanted = list(map(fold, levels)), fold(level)
    same = sexes({*cells, wanted})
    rows = np.flatnonzero([same.get(cell, cell) == same.get(wanted, wanted) for cell in cells])
    if not len(rows):
        known = listing(sorted(set(levels) - {""}), 20)
        raise InputError(f"No usable photo has {column} = {level}. Give `only` one of its levels: {known}.")
    return rows


def _stems(sample: Sample, settings: StimulusSettings) -> list[str]:
    if not settings.anonymous:
        return [entry.stem for entry in sample.entries]
    # A code cannot be guessed without the photo's file, and differs between the versions of one photo.
    return [json_digest(entry.digest, entry.id, listed_settings(settings))[:12] for entry in sample.entries]
