"""What the folders of `stimuli` and `morph` share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from featurex import __version__
from featurex.errors import InputError
from featurex.inputs.sample import Sample
from featurex.inputs.snapshot import Snapshot
from featurex.settings import Settings
from featurex.store.outputs import is_within
from featurex.workspace.output_guard import check_output

_NOT_LISTED = (
    "output",
    "only",
    "where",
    "anonymous",
    "first",
    "last",
    "separately",
    "contrast",
    "extremes",
    "alike",
)


def check_folder(snapshot: Snapshot, folder: Path, other_inputs: list[Path], remakes: str | None) -> None:
    """Refuse a folder that holds an input or another kind of set. `remakes` names the table that may be replaced."""
    for table in {"stimuli.csv", "morph.csv"} - {remakes}:
        if (folder / table).exists():
            raise InputError(
                f"{folder} holds another set ({table}), which this would remove. Choose a new folder."
            )
    check_output(snapshot, folder)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give `output` a folder.")
    for path in other_inputs:
        if is_within(path, folder):
            raise InputError(f"{folder} holds {path.name}, which is an input. Write to another place.")


def unknown_face(snapshot: Snapshot, sample: Sample, name: str, others: str = "") -> InputError:
    """Return the error for a name that is an unusable photo, or that the study does not have."""
    for row in snapshot.rosters["photos"].rows:
        if name in (row["id"], row["subject"]):
            return InputError(
                f"The photo {row['id']} is not used ({row['reason'] or row['status']}). Name another face."
            )
    return InputError(
        f"{sample.study} has no photo or subject named {name!r}. Give an id, such as {sample.ids[0]!r}{others}."
    )


def listed_settings(settings: Settings) -> dict[str, Any]:
    """Give the settings as the columns of a table of pictures."""
    values = {name: value for name, value in settings.to_json().items() if name not in _NOT_LISTED}
    return values | {"size": "x".join(map(str, values["size"] or ()))}


def write_files(folder: Path, stem: str, files: Mapping[str, bytes | str]) -> None:
    for suffix, content in files.items():
        (path := folder / f"{stem}{suffix}").parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def write_methods(folder: Path, *sentences: str) -> None:
    opening = f"Stimuli were made with featurex {__version__}."
    write_files(folder, "methods", {".txt": " ".join(filter(None, [opening, *sentences])) + "\n"})
