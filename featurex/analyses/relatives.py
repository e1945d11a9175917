"""The subjects that are not independent: one person under several ids, and the relatives that the table names."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from featurex.analyses.analysis import Output
from featurex.analyses.context import Context
from featurex.descriptors.same_person import COLUMNS, DESCRIPTORS, may_be_split, same_person
from featurex.errors import InputError, counted, listing
from featurex.inputs.sample import Sample
from featurex.stats.families import linked
from featurex.stats.folds import subject_means
from featurex.stats.tall import sketch

log = logging.getLogger("featurex")


@dataclass(frozen=True)
class Families:
    """The families of subjects, joined by a column or by their faces. A subject with no relative is a family of one."""

    numbers: dict[str, int]  # by subject
    column: str | None
    same_person: pd.DataFrame  # subject, other_subject, gap

    def of(self, subjects: Sequence[str]) -> np.ndarray | None:
        """Return each subject's family, or None if no two of these subjects share a family."""
        numbers = [self.numbers[subject] for subject in subjects]
        return np.array(numbers) if len(set(numbers)) < len(numbers) else None

    def added_to(self, output: Output, analysis: str, treatment: str) -> Output:
        """Add the findings on families to an output. `treatment` is the methods' sentence on how they were handled."""
        sizes = np.bincount(list(self.numbers.values()))
        findings, sources, tables = [], [], dict(output.tables)
        if len(self.same_person):
            tables["same_person"] = self.same_person
            findings.append(
                f"The photos of {counted(len(self.same_person), 'pair')} of subjects seem to show one person: "
                f"see {analysis}/same_person.csv."
            )
            sources.append(
                "whose photos seemed to show one face (their HOG and Gabor descriptors were much closer than "
                "those of other subjects)"
            )
        if self.column:
            sources.append(f"with the same {self.column}")
        if sizes.max() > 1:
            findings.append(
                f"The {sizes.sum():,} subjects count as {len(sizes):,} independent people or families, of up to "
                f"{sizes.max():,} subjects. Each family was kept together in folds and tests."
            )
            methods = (
                f"Subjects {', or '.join(sources)} formed a family, which left {len(sizes):,}. {treatment}"
            )
        elif self.column:
            methods = f"No two subjects had the same {self.column}, so all counted as independent."
            findings.append(methods)
        else:
            return output
        section = replace(
            output.section,
            findings=[*output.section.findings, " ".join(findings)],
            methods=f"{output.section.methods} {methods}",
        )
        return replace(output, tables=tables, section=section)


def find_families(context: Context, subjects: Sequence[str], column: str | None) -> Families:
    """Group the subjects into families, by their faces and by the `column`. An empty cell means no relative."""
    pairs = _same_person(context, subjects)
    places = {subject: place for place, subject in enumerate(subjects)}
    links = [(places[pair.subject], places[pair.other_subject]) for pair in pairs.itertuples()]
    if column is not None:
        table, column = context.column(subjects, column, "family")
        levels = table.levels(column)
        if not any(levels):
            raise InputError(f"{table.source}: column {column!r} is empty. Give `family` another column.")
        first: dict[str, int] = {}
        links += [(first.setdefault(level, place), place) for place, level in enumerate(levels) if level]
    numbers = linked(len(subjects), links)
    if column is None and may_be_split(numbers):
        raise InputError(
            "Many people seem to be here under three ids or more. featurex cannot find all such cases from "
            "the photos, and the cases that it misses would give false discoveries. Give each person one id "
            "with `id_pattern`, or give `family` a column that names the person."
        )
    return Families(dict(zip(subjects, numbers.tolist(), strict=True)), column, pairs)


def _same_person(context: Context, subjects: Sequence[str]) -> pd.DataFrame:
    """Find the pairs of subjects whose photos show the same person.

    All the study's photos are compared, so that every analysis finds the same pairs.
    """
    found = []
    if photos := context.whole_sample("photos"):
        owners = sorted(set(photos.subjects))
        matches = same_person([_mean_sketches(photos, owners, name) for name in DESCRIPTORS])
        found = [(owners[a], owners[b], gap) for (a, b), gap in zip(matches.pairs, matches.gaps, strict=True)]
    pairs = pd.DataFrame(sorted(found), columns=["subject", "other_subject", "gap"])
    pairs = pairs[pairs.subject.isin(subjects) & pairs.other_subject.isin(subjects)]
    if len(pairs):
        log.warning(
            "The photos of %s of subjects seem to show one person, and are kept together: %s. If they do, give "
            "each person one id, in the files' names or with `id_pattern`. If they only look alike, you need do "
            "nothing.",
            counted(len(pairs), "pair"),
            listing((f"{pair.subject} = {pair.other_subject}" for pair in pairs.itertuples()), 50),
        )
    return pairs.astype({"subject": object, "other_subject": object}).reset_index(drop=True)


def _mean_sketches(photos: Sample, subjects: Sequence[str], name: str) -> np.ndarray:
    rows = sketch((photos.take([place]).array(name) for place in range(len(photos.ids))), COLUMNS)
    return subject_means(rows, photos.subject_numbers(subjects)).astype(np.float32)
