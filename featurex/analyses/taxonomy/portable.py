"""The portable taxonomy: one file that lets another lab give its faces the same types."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from featurex import __version__
from featurex.analyses.taxonomy.codebook import Codebook
from featurex.analyses.taxonomy.expressions import EXPRESSIONS
from featurex.errors import InputError
from featurex.faces.parts import PARTS
from featurex.faces.recipes import RECIPES, image_shape
from featurex.formats.files import read_bytes
from featurex.inputs.photos.settings import PUPIL_DISTANCES
from featurex.landmarks.networks import model_checksums
from featurex.landmarks.refiner import FIRST
from featurex.schemes import SCHEMES
from featurex.store.index import DAMAGE

FILE, FORMAT, VERSION = "taxonomy.npz", "featurex taxonomy", 3
_ABOUT = "about.json"
_MOST_MEGABYTES = 1000
Codebooks = Mapping[str, Mapping[str, Codebook]]  # by prefix, then part


@dataclass(frozen=True)
class Portable:
    id: str  # changes with the photos, the recipe and the types
    recipe: str
    scheme: str
    pupil_distance: int
    group_column: str | None
    prefixes: Mapping[str, str]  # by group
    subjects: Mapping[str, int]  # how many, by prefix
    codebooks: Codebooks
    refiner: str  # the checksum of the weights that placed its faces' points
    expression: str | None = None  # that of the mouths which were typed, unless all were

    @property
    def parts(self) -> list[str]:
        return list(next(iter(self.codebooks.values())))

    def to_bytes(self) -> bytes:
        about = {
            "format": FORMAT,
            "version": VERSION,
            "featurex": __version__,
            **vars(self),
            "parts": self.parts,
        }
        del about["codebooks"]
        if self.recipe != "frontal":
            # The labs that still have the release before this one can then apply it.
            about["version"] = 2
            del about["expression"]
        buffer = io.BytesIO()
        np.savez_compressed(buffer, allow_pickle=False, **codebook_arrays(self.codebooks))
        with zipfile.ZipFile(buffer, "a") as archive:
            archive.writestr(zipfile.ZipInfo(_ABOUT), json.dumps(about, indent=1))
        return buffer.getvalue()

    @classmethod
    def load(cls, path: Path) -> "Portable":
        data = read_bytes(path, _MOST_MEGABYTES)
        remedy = f"Give a study folder, or a fresh copy of the taxonomy/{FILE} of one."
        foreign = InputError(f"{path} is not a featurex taxonomy. {remedy}")
        if not data.startswith(b"PK"):
            raise foreign
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if sum(member.file_size for member in archive.infolist()) > _MOST_MEGABYTES * 10**6:
                    raise ValueError(f"it unpacks to over {_MOST_MEGABYTES:,} MB")
                if member := archive.testzip():
                    raise ValueError(f"{member} fails its checksum")
                about = json.loads(archive.read(_ABOUT)) if _ABOUT in archive.namelist() else {}
                if about.get("format") != FORMAT:
                    raise foreign
                if about["version"] > VERSION:
                    raise InputError(
                        f"{path} is from a newer featurex: its format is version {about['version']}, and "
                        f"this one reads up to {VERSION}. Upgrade featurex."
                    )
                return cls._checked(about, np.lib.npyio.NpzFile(io.BytesIO(data)))
        except InputError:
            raise
        except (*DAMAGE, TypeError, AttributeError, MemoryError, zlib.error) as error:
            cause = "it is cut off" if "not a zip file" in str(error) else error
            raise InputError(f"{path} is damaged ({cause}). {remedy}") from error

    @classmethod
    def _checked(cls, about: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> "Portable":
        recipe, parts, prefixes = about["recipe"], about["parts"], about["prefixes"]
        least, most = PUPIL_DISTANCES
        known = recipe in RECIPES and about["scheme"] in SCHEMES and set(parts) <= set(PARTS)
        if not (known and parts and prefixes and least <= about["pupil_distance"] <= most):
            raise ValueError("its recipe, landmark scheme, parts or scale are unknown")
        if about.get("expression") not in (None, *EXPRESSIONS):
            raise ValueError("its expression is unknown")
        codebooks = read_codebooks(arrays, prefixes.values(), parts, recipe)
        # Version 1 does not count its subjects, and its faces stand in for them.
        subjects = {
            prefix: int(about["subjects"][prefix])
            if about["version"] > 1
            else int(books[parts[0]].sizes.sum()) // len(PARTS[parts[0]].sides)
            for prefix, books in codebooks.items()
        }
        if min(subjects.values()) < 1:
            raise ValueError("a group has no subjects")
        return cls(
            about["id"],
            recipe,
            about["scheme"],
            about["pupil_distance"],
            about["group_column"],
            prefixes,
            subjects,
            codebooks,
            str(about.get("refiner") or model_checksums()[FIRST]),
            about.get("expression"),
        )


def codebook_arrays(codebooks: Codebooks) -> dict[str, Any]:
    return {
        f"{prefix}_{part}_{name}": value
        for prefix, books in codebooks.items()
        for part, book in books.items()
        for name, value in vars(book).items()
    }


def read_codebooks(
    arrays: Mapping[str, np.ndarray], prefixes: Iterable[str], parts: Sequence[str], recipe: str
) -> Codebooks:
    return {
        prefix: {part: _codebook(arrays, f"{prefix}_{part}", image_shape(part, recipe)) for part in parts}
        for prefix in prefixes
    }


def _codebook(arrays: Mapping[str, np.ndarray], name: str, shape: tuple[int, ...]) -> Codebook:
    values = [arrays[f"{name}_{each}"] for each in ("mean", "axes", "centres", "sizes", "limit")]
    mean, axes, centres, sizes, limit = values
    fits = mean.shape == axes.shape[1:] == shape and centres.shape[1:] == (len(axes),)
    if not (
        fits and 0 < len(sizes) <= len(centres) and all(np.isfinite(v).all() for v in values) and limit > 0
    ):
        raise ValueError(f"the arrays of {name} do not fit together")
    return Codebook(mean, axes, centres, sizes, float(limit))
