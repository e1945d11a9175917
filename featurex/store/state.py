"""What study.json holds."""

from dataclasses import dataclass, field
from typing import Any

from featurex import __version__
from featurex.schemes import OwnTemplate, Scheme, scheme_for

FORMAT_VERSION = 3


@dataclass
class Source:
    """A folder or a file that the study follows."""

    path: str
    key: str  # by which its inputs know it, wherever it moves
    # The landmark files or guide points that were given with this source.
    points: list[str] = field(default_factory=list)
    followed: bool = True  # if not, its records stay in use as they are
    signature: str = ""  # of its files' sizes and times, when they were last taken in


@dataclass
class AtlasOrigin:
    """The origin of a study's atlas: a `file`, or a number of `scans` from which it was built."""

    id: str  # a digest of its arrays
    vertices: int
    file: str | None = None
    digest: str | None = None
    scans: int | None = None


@dataclass
class Template:
    """The semilandmarks and links of imported points. Points are counted from 0."""

    # Each slider is the point before, the semilandmark and the point after.
    sliders: list[list[int]] = field(default_factory=list)
    links: list[list[int]] = field(default_factory=list)
    criterion: str | None = None  # by which the semilandmarks slide, if they do


@dataclass
class Collection:
    """The inputs of one kind: where they come from, and how they are processed."""

    sources: list[Source] = field(default_factory=list)
    # The landmark files or guide points that were given last. Sources that have none use these.
    points: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    scheme: str | None = None
    models: dict[str, str] = field(default_factory=dict)  # the checksum of each model
    mean: list[float] = field(default_factory=list)  # the shape that photos are warped to
    atlas: AtlasOrigin | None = None
    template: Template | None = None
    point_signatures: dict[str, str] = field(default_factory=dict)  # by path
    signature: str = ""  # a digest of the settings and other files. Empty until all inputs are taken in
    own_template: OwnTemplate | None = None  # a lab's points on photos, stored before the points of `scheme`

    @property
    def point_scheme(self) -> Scheme:
        """The scheme of the index's landmarks. The collection must have a `scheme`."""
        return scheme_for(self.scheme or "", self.own_template)

    def points_for(self, source: Source) -> list[str]:
        return (source.points or ([self.points] if self.points else [])) if source.followed else []


@dataclass
class Definition:
    """One of a lab's own measures."""

    name: str
    type: str  # distance, angle or ratio
    terms: list[str]  # its points or, for a ratio, two distances


@dataclass
class OwnMeasures:
    """A lab's table of measures, as it was last read."""

    file: str
    digest: str
    definitions: list[Definition]
    followed: bool = True


@dataclass
class Run:
    """An analysis that the user asked for. `update` keeps its result current."""

    analysis: str
    name: str | None
    settings: dict[str, Any]
    needs: list[str] = field(default_factory=list)  # the folders of the results that it read

    @property
    def folder(self) -> str:
        return result_folder(self.analysis, self.name)


def result_folder(analysis: str, name: str | None) -> str:
    return f"{analysis}-{name}" if name else analysis


@dataclass
class State:
    format: int = FORMAT_VERSION
    version: str = __version__
    location: str = ""  # of the study, to find sources that have moved with it
    inputs: dict[str, Collection] = field(default_factory=dict)  # by kind
    runs: dict[str, Run] = field(default_factory=dict)  # by folder
    own_measures: dict[str, OwnMeasures] = field(
        default_factory=dict
    )  # by the kind of input that they measure
