"""Correcting a study."""

from featurex.errors import InputError, listing
from featurex.study.api.base import StudyBase
from featurex.study.decisions import Decisions
from featurex.study.inputs.kinds import kind_named
from featurex.study.inputs.sources import warn_of_changes
from featurex.study.options import Names, split
from featurex.study.results import Results, is_reusable
from featurex.study.subjects import Subjects
from featurex.study.upkeep import settle


class UpkeepMethods(StudyBase):
    def exclude(self, ids: Names, undo: bool = False) -> None:
        """Keep inputs out of every analysis or, with `undo`, let them in again."""
        names = split(ids)
        with self._settled() as context:
            decisions, known = Decisions.load(self.path), set()
            for kind, index in context.indexes.items():
                found = {name: entry for entry in index.entries for name in (entry.id, entry.file)}
                decisions.exclude(
                    kind, index.entries, [found[name] for name in names if name in found], not undo
                )
                known |= set(found)
            if unknown := [name for name in names if name not in known]:
                raise InputError(
                    f"{self.path} has no input {listing(map(repr, unknown))}. Give ids such as "
                    f"{min(known)!r}."
                )
            decisions.save(self.path)
            settle(self._folder, Subjects.load(self._folder), self._workers)

    def review(self, port: int = 0, browser: bool = True) -> Results:
        """Check and correct the landmarks in a browser. When that ends, `update` runs."""
        from featurex.study.review.server import serve

        serve(self._folder, self._workers, port, browser)
        return self.update()

    def update(self) -> Results:
        """Run again, with their earlier settings, the analyses whose inputs have changed."""
        results = Results()
        with self._settled() as context:
            for kind, index in context.indexes.items():
                if suffixes := kind_named(kind).suffixes:
                    warn_of_changes(kind, self._folder.state["inputs"][kind]["folders"], index, suffixes)
            for name, saved in list(self._folder.state["analyses"].items()):
                if not is_reusable(context, self._folder.state["analyses"][name]):
                    results[name] = self._analyse(name, saved["settings"], {})
            if not results:
                Subjects.load(self._folder).warn_if_edited()
        return results
