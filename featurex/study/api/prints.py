"""Fingerprints."""

from pathlib import Path
from typing import Unpack

from featurex.study.api.base import StudyBase
from featurex.study.options import Linking
from featurex.study.results import Result


class PrintMethods(StudyBase):
    def fingerprints(self, prints: str | Path, **linking: Unpack[Linking]) -> Result:
        """Minutiae and the 16-minutia feature of a folder of fingerprints. Its table is `.prints`."""
        from featurex.study.inputs.prints import Fingerprinting

        self._folder.load(create=True)
        return self._add("prints", Fingerprinting.plan(self._folder, Path(prints).expanduser()), linking)
