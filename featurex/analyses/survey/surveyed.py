"""Keep a summary of each taxonomy for which a survey was made, so that late answers still count."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from featurex.analyses.survey.agreement import Stimuli
from featurex.analyses.taxonomy.codebook import OUTLIER
from featurex.analyses.taxonomy.saved import SavedTaxonomy
from featurex.store.documents import read_json, write_json
from featurex.store.results import Member

_FOLDER = "arrays/surveyed"
Panels = Mapping[tuple[str, str], Stimuli]  # by prefix and part


@dataclass
class SurveyedPart:
    labels: list[int]
    representatives: list[int]
    distances: list[list[float]]  # between the representatives


@dataclass
class SurveyedGroup:
    label: str
    members: list[Member | None]  # None for a subject who was erased
    parts: dict[str, SurveyedPart]


@dataclass
class Surveyed:
    id: str
    name: str | None  # the taxonomy's label
    groups: dict[str, SurveyedGroup]  # by prefix

    @classmethod
    def of(cls, saved: SavedTaxonomy, name: str | None) -> "Surveyed":
        groups = {}
        for label, prefix in saved.portable.prefixes.items():
            parts = {}
            for part in saved.portable.parts:
                scores, labels = saved.array(prefix, part, "scores"), saved.array(prefix, part, "labels")
                rows = np.array([each[0] for each in saved.members(prefix, part)]) @ [labels.shape[1], 1]
                points = scores.reshape(labels.size, -1)[rows]
                distances = np.linalg.norm(points[:, None] - points, axis=2)
                parts[part] = SurveyedPart(labels.ravel().tolist(), rows.tolist(), distances.tolist())
            groups[prefix] = SurveyedGroup(label, [saved.inputs.get(id) for id in saved.ids(prefix)], parts)
        return cls(saved.portable.id, name, groups)

    @classmethod
    def load_all(cls, study: Path) -> list["Surveyed"]:
        return list(
            filter(None, (read_json(path, cls) for path in sorted((study / _FOLDER).glob("[!.]*.json"))))
        )

    def save(self, study: Path) -> None:
        write_json(study / _FOLDER / f"{self.id}-{self.name or ''}.json", self, indent=None)

    @property
    def panels(self) -> Panels:
        return {
            (prefix, name): Stimuli(
                np.array(part.labels),
                np.array(part.representatives),
                np.array(part.distances),
                len(part.labels) // len(group.members),
            )
            for prefix, group in self.groups.items()
            for name, part in group.parts.items()
        }

    def erase(self, digests: frozenset[str]) -> None:
        for group in self.groups.values():
            for face, member in enumerate(group.members):
                if member and not digests.isdisjoint(member.digests):
                    group.members[face] = None
                    for part in group.parts.values():
                        sides = len(part.labels) // len(group.members)
                        part.labels[face * sides : (face + 1) * sides] = [OUTLIER] * sides
