"""`featurex stimuli`: a picture of each photo, all made alike."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from featurex.analyses.average.pictures import (
    TEXTURE_METHODS,
    WARP_METHODS,
    Pictures,
    bare_head,
    check_symmetry,
)
from featurex.commands.stimuli.choosing import Chosen, chosen_photos
from featurex.commands.stimuli.contact_sheet import contact_sheet, tile_side
from featurex.commands.stimuli.delivery import check_folder, listed_settings, write_files, write_methods
from featurex.commands.stimuli.greys import SPECTRAL, GreyMatch
from featurex.commands.stimuli.settings import StimulusSettings
from featurex.errors import InputError, counted
from featurex.faces.transforms import similarity, transform
from featurex.formats.files import folded
from featurex.formats.pictures import encode_picture
from featurex.formats.tables import read_table, write_table
from featurex.inputs.photos.originals import Original, check_in_reach, originals_of
from featurex.inputs.snapshot import Snapshot
from featurex.parallel import Workers, opencv_on_one_thread
from featurex.pictures.morphing import symmetric_face, symmetric_shape
from featurex.pictures.portrait import Portrait, mirrored_points
from featurex.pictures.tones import greyed
from featurex.pictures.transforming import SLACK
from featurex.store.documents import json_digest
from featurex.workspace.kept_outputs import delivering_faces
from featurex.workspace.output_guard import check_output

log = logging.getLogger("featurex")
_WORTH_PROCESSES = 40_000_000  # pixels to read
_TABLE = "stimuli.csv"


def make_stimuli(snapshot: Snapshot, settings: StimulusSettings, workers: Workers) -> pd.DataFrame:
    """Write the pictures of a set with their tables, and return a row for each picture."""
    chosen = chosen_photos(snapshot, settings, workers)
    # The key lies beside the folder, so that the folder can be shared as it is.
    key_file = Path(f"{settings.output.resolve()}_key.csv")
    _check_places(snapshot, settings, len(chosen.sample.ids), key_file)
    stems = _stems(chosen, settings)
    # The files are made in the order of their names, so that neither rows nor times tell who is behind a code.
    order = sorted(range(len(stems)), key=stems.__getitem__)
    stems, sample = [stems[row] for row in order], chosen.sample.take(order)
    photos = originals_of(sample)
    check_in_reach(photos)
    is_whole_study = len(photos) == len((study := snapshot.sample("photos")).ids)
    reference = photos if settings.separately or is_whole_study else originals_of(study)
    if settings.symmetric:
        check_symmetry(photos[0].scheme)
    pictures = chosen.pictures or Pictures.of(reference, settings, workers)
    maker = _Maker.of(pictures, len(photos), reference, settings, workers)

    key = pd.DataFrame(
        {"id": sample.ids, "subject": sample.subjects, "source": [str(each.path) for each in photos]}
    )
    table = pd.DataFrame({"file": [stem + settings.suffix for stem in stems], **key})
    table[["width", "height"]] = [maker.size(photo) for photo in photos]
    if chosen.sets:
        members = chosen.sets.members.loc[sample.subjects].reset_index(drop=True)
        table["set"], values = members.iloc[:, 0], members.iloc[:, 1:]
    table["misfit"] = maker.pictures.misfits(photos, sample.ids)
    table = table.assign(**listed_settings(settings) | maker.pictures.placing)
    if chosen.sets:
        values = values.rename(columns=lambda name: f"{name} (variable)" if name in table else name)
        key, table = key.join(values), table.join(values)

    holders = {"methods": list[str]()} | {stem: [id] for stem, id in zip(stems, sample.ids, strict=True)}
    sheet = "contact_sheet" + "_2" * ("contact_sheet" in map(folded, stems))
    is_large = sum(width * height for width, height in (each.size for each in photos)) > _WORTH_PROCESSES
    with delivering_faces(snapshot, settings.output, sample.ids, holders, leftovers="*") as folder:
        thumbnails = []
        made = workers.map(maker.stimulus, photos, "Making stimuli", worth_it=is_large)
        for stem, (files, thumbnail) in zip(stems, made, strict=True):
            write_files(folder, stem, files)
            thumbnails.append(thumbnail)
        write_files(folder, sheet, {".jpg": encode_picture(contact_sheet(thumbnails, stems), ".jpg")})
        write_table(folder / _TABLE, table.drop(columns=list(key)) if settings.anonymous else table)
        if chosen.sets:
            write_table(folder / "balance.csv", chosen.sets.balance)
        write_methods(folder, *chosen.methods, *maker.methods(len(stems)))
    tables = f"{_TABLE} and balance.csv" if chosen.sets else _TABLE
    log.info(
        "Wrote %s to %s. See %s.jpg there, with %s.",
        counted(len(stems), "picture"),
        settings.output,
        sheet,
        tables,
    )
    if settings.anonymous:
        with delivering_faces(snapshot, key_file, sample.ids) as scratch:
            write_table(scratch, table[["file", *key]])
        log.info("%s, beside that folder, tells who is who.", key_file.name)
    return table


@dataclass(frozen=True)
class _Maker:
    """Holds what another process needs to make a stimulus. `tile` is the side of a thumbnail."""

    pictures: Pictures
    settings: StimulusSettings
    tile: int
    greys: GreyMatch | None = None

    @classmethod
    def of(
        cls,
        pictures: Pictures,
        count: int,
        reference: list[Original],
        settings: StimulusSettings,
        workers: Workers,
    ) -> "_Maker":
        """Prepare to make `count` pictures with the greys that suit the `reference` photos."""
        maker = cls(pictures, settings, tile_side(count))
        if not settings.match:
            return maker
        if settings.match in SPECTRAL and len(set(map(maker.size, reference))) > 1:
            raise InputError("Spectra can be matched only between pictures of one size. Give `size`.")
        greys = GreyMatch.of(settings.match, reference, maker.pictures.finish, maker.placed, workers)
        return replace(maker, greys=greys)

    def size(self, photo: Original) -> tuple[int, int]:
        keeps_size = self.settings.align == "none" and not self.settings.size
        return photo.size if keeps_size else self.pictures.frame.size

    def placed(self, photo: Original) -> Portrait:
        """Read a photo and put it into the frame."""
        head, frame = bare_head(photo), replace(self.pictures.frame, size=self.size(photo))
        if self.settings.symmetric:
            # A face is aligned by the points that it will have.
            head = replace(head, points=symmetric_shape(head.points, photo.scheme))
        matrix, target = frame.matrix(head), frame.points(head)
        face = self.pictures.prepared(photo).portrait_for(
            matrix, None if self.settings.symmetric else frame.size
        )
        if self.settings.symmetric == "both":
            face = symmetric_face(face, target, frame.size)
        else:
            # The photo may have been read reduced and cropped, which moves its points.
            matrix = similarity(face.points, transform(matrix, photo.points))
            face = face.placed(matrix, frame.size, target, SLACK)
        return replace(face, pixels=greyed(face.pixels)) if self.settings.grey else face

    def stimulus(self, photo: Original) -> tuple[dict[str, bytes | str], np.ndarray]:
        """Make the files of a stimulus, by suffix, and its thumbnail."""
        with opencv_on_one_thread():
            face = self.placed(photo)
            picture = self.pictures.finished(self.greys.matched(face, photo) if self.greys else face)
            if self.settings.mirror:
                points = mirrored_points(face.points, face.scheme, face.size[0])
                picture = replace(
                    picture, pixels=np.ascontiguousarray(picture.pixels[:, ::-1]), points=points
                )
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
        return [*sentences, self.greys.methods if self.greys else "", self.pictures.methods]


def _check_places(snapshot: Snapshot, settings: StimulusSettings, count: int, key_file: Path) -> None:
    """Refuse an output that would harm something. A few chosen faces must not replace a larger set."""
    earlier = read_table(path) if (path := settings.output / _TABLE).is_file() else None
    replaces_sets = settings.contrast and (settings.output / "balance.csv").is_file()
    is_chosen = (settings.only or settings.where or settings.contrast) and not replaces_sets
    is_part = is_chosen and earlier and len(earlier.rows) > count
    check_folder(snapshot, settings.output, [], None if is_part else _TABLE)
    if settings.anonymous:
        check_output(snapshot, key_file)


def _stems(chosen: Chosen, settings: StimulusSettings) -> list[str]:
    """Name each picture's files. Each of two matched sets has a folder of its own."""
    entries = chosen.sample.entries
    stems = [entry.stem for entry in entries]
    if settings.anonymous:
        # A code cannot be guessed without the photo's file, and differs between the versions of one photo.
        stems = [json_digest(entry.digest, entry.id, listed_settings(settings))[:12] for entry in entries]
    if not chosen.sets:
        return stems
    folders = chosen.sets.members.iloc[:, 0][chosen.sample.subjects]
    return [f"{folder}/{stem}" for folder, stem in zip(folders, stems, strict=True)]
