"""The order of a study's faces on the page, and the face that was shown last."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path

from featurex.store.documents import read_json, write_json

_FILE = "arrays/bookmark.json"


@dataclass
class Bookmark:
    order: list[str]  # the faces' keys
    place: str

    @classmethod
    def resume(cls, study: Path, worst_first: Sequence[str], without_points: Container[str]) -> "Bookmark":
        """Load the saved order of the faces. New faces go to the end, or are shown next if they have no points."""
        saved = read_json(study / _FILE, cls, derived=True) or cls([], "")
        known, present = set(saved.order), set(worst_first)
        new = [key for key in worst_first if key not in known]
        place = saved.order.index(saved.place) if saved.place in known else 0
        behind = [key for key in saved.order[:place] if key in present]
        ahead = [
            *(key for key in new if key in without_points),
            *(key for key in saved.order[place:] if key in present),
            *(key for key in new if key not in without_points),
        ]
        return cls(behind + ahead, (ahead or behind)[0])

    def save(self, study: Path) -> None:
        write_json(study / _FILE, self, indent=None)
