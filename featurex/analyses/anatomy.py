"""The meaning of a sample's points, for any kind of input: which to analyse, their names and their mirror pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from featurex.analyses import standardising
from featurex.analyses.weights import FEWEST_SHOWN
from featurex.errors import InputError, counted
from featurex.inputs.sample import Sample
from featurex.inputs.scans.naming import carried_points, named_points
from featurex.pose.limits import AVERAGENESS_TURN
from featurex.schemes.turns import head_turns
from featurex.shape import Procrustes, asymmetry, fluctuating_asymmetry, gpa
from featurex.shape.averageness import averageness
from featurex.shape.bilateral import symmetrised
from featurex.shape.measures import distances, feature_sizes, named_landmarks, profile_angles, proportions
from featurex.shape.procrustes import unit_size
from featurex.shape.size import has_lost_size
from featurex.shape.sliding import slid_in_place, slide
from featurex.shape.space import ShapeSpace, mean_shape
from featurex.stats.folds import subject_means
from featurex.stats.large import MOST_NUMBERS

LARGEST_GROUP = 20_000
NO_SIZE = (
    "The imported coordinates have no centroid size, because they were already aligned and scaled to one size, or "
    "because only some TPS files have a SCALE. To study size, import the raw coordinates in one unit, or add the "
    "sizes to the subject table as the column centroid_size."
)
# Mirror pairs are trusted when this share of the mean's points has a certain partner.
_PAIRED = 0.7
# A landmark has no partner if its mirror image misses the partner by more than this share of the shape's radius.
_PARTNER_GAP = 0.25
_ENOUGH_FOR_A_MEAN = 100
_CRITERIA = {"bending": "bending energy", "distance": "Procrustes distance"}


def with_slid_points(sample: Sample) -> Sample:
    """Slide any semilandmarks towards this sample's mean.

    The new array `superimposed` holds the points as geomorph's `gpagen` returns them.
    """
    template, scheme = sample.collection.template, sample.scheme
    if not (template and template.criterion and len(sliders := _on_face(sample, template.sliders))):
        return sample
    shapes, landmarks = sample.shapes.astype(np.float64), sample.index.arrays["landmarks"].astype(np.float64)
    superimposed = np.zeros((len(landmarks), *shapes.shape[1:]))
    superimposed[sample.rows] = slide(shapes, sliders, template.criterion)
    points = scheme.on_face if scheme else np.arange(shapes.shape[1])
    landmarks[np.ix_(sample.rows, points)] = slid_in_place(shapes, sliders, template.criterion)
    arrays = {"landmarks": landmarks, "superimposed": superimposed}
    return replace(sample, index=replace(sample.index, arrays=arrays))


def _on_face(sample: Sample, rows: Sequence[Sequence[int]]) -> np.ndarray:
    """Keep the rows of point indices that lie on the face, and renumber them as in `Sample.shapes`."""
    if not (scheme := sample.scheme):
        return np.array(rows)
    return scheme.on_face.searchsorted([row for row in rows if scheme.off_face.isdisjoint(row)])


@dataclass(frozen=True)
class Anatomy:
    sample: Sample

    @property
    def unit(self) -> str:
        return {"photos": "px", "scans": "mm"}.get(self.sample.kind, "input units")

    @property
    def texture(self) -> np.ndarray | None:
        """The mean colour of each vertex, unless so few subjects have colours that it could show one of them."""
        sample = self.sample
        pairs = zip(sample.subjects, sample.entries, strict=True)
        coloured = {subject for subject, entry in pairs if entry.facts.get("textured")}
        return sample.index.common.get("colours") if len(coloured) >= FEWEST_SHOWN else None

    @cached_property
    def mirror(self) -> np.ndarray | None:
        """The order of points that relabels a mirrored shape, or None if the points do not come in pairs."""
        sample, scheme = self.sample, self.sample.scheme
        if "mirror" in sample.index.common:
            return sample.index.common["mirror"]
        if scheme and scheme.pairs:
            return scheme.on_face.searchsorted(scheme.mirror[scheme.on_face])
        if scheme and scheme.halves:
            return None  # A lab's own template has been searched for pairs already.
        from featurex.scans.mirror import find_mirror

        shapes = sample.take(range(0, len(sample.ids), 1 + len(sample.ids) // _ENOUGH_FOR_A_MEAN)).shapes
        if shapes.shape[1] < 4:
            return None
        found = find_mirror(mean := mean_shape(shapes), sample.triangles)
        gaps = np.linalg.norm(found.plane.reflect(mean)[found.order] - mean, axis=1)
        # With few landmarks, a landmark that exists on one side only would outweigh all true asymmetry.
        if sample.triangles is None and gaps.max() > _PARTNER_GAP * np.sqrt(mean.var(axis=0).sum()):
            return None
        # A flat or thin shape mirrors itself, with each point as its own partner.
        two_sided = (found.order != np.arange(len(found.order))).mean() > 0.3
        return found.order if two_sided and found.paired >= _PAIRED else None

    @property
    def links(self) -> np.ndarray | None:
        """The (links, 2) pairs of points that figures join with a line."""
        template, scheme = self.sample.collection.template, self.sample.scheme
        lines = template.links if template and template.links else scheme.lines if scheme else ()
        links = _on_face(self.sample, [pair for line in lines for pair in pairwise(line)])
        return links if len(links) else None

    @property
    def is_flat(self) -> bool:
        return self.sample.index.arrays["landmarks"].shape[2] == 2

    @property
    def turns(self) -> np.ndarray | None:
        """The movements of the points under a turn of the head, if they follow a known template in a photo."""
        scheme = self.sample.scheme
        return head_turns(scheme) if scheme and not scheme.halves and self.is_flat else None

    def named(self, shapes: np.ndarray) -> dict[str, np.ndarray]:
        """Return the (n, dims) named points of (n, points, dims) shapes that have no points off the face."""
        if anchors := carried_points(self.sample.index.common):
            return anchors.on(shapes)
        # With a lab's own template, the named points all count as off the face.
        if not (scheme := self.sample.scheme) or scheme.halves:
            return {}
        whole = np.full((len(shapes), scheme.size, shapes.shape[2]), np.nan)
        whole[:, scheme.on_face] = shapes
        return named_landmarks(whole, scheme)

    def is_symmetric(self, wanted: bool | None) -> bool:
        return self.sample.kind == "scans" if wanted is None else wanted

    def of_subjects(self, subjects: list[str], symmetric: bool | None) -> np.ndarray:
        """Return the (subjects, points, dims) shapes that analyses use, one for each subject."""
        if len(subjects) > LARGEST_GROUP:
            raise InputError(
                f"A group has {len(subjects):,} subjects, and this analysis takes at most {LARGEST_GROUP:,}. "
                "Split the subjects with `group`."
            )
        sample = self.sample.of(subjects)
        if sample.index.arrays["landmarks"].shape[1] < 3:
            raise InputError(
                f"The specimens in {sample.study} have under three points, and so no shape. Import more "
                "points for each specimen."
            )
        return self._merged(sample, sample.subject_numbers(subjects), symmetric)

    def space(self, subjects: list[str], symmetric: bool | None) -> ShapeSpace:
        """Align these subjects' shapes. As in geomorph, slid shapes are not centred or scaled again."""
        shapes = self.of_subjects(subjects, symmetric)
        if self.is_symmetric(symmetric) or "superimposed" not in self.sample.index.arrays:
            return ShapeSpace.of(shapes)
        sample = self.sample.of(subjects)
        aligned = subject_means(sample.array("superimposed"), sample.subject_numbers(subjects))
        return ShapeSpace.of_aligned(aligned, unit_size(shapes)[1])

    def of_inputs(self, symmetric: bool | None) -> np.ndarray:
        """Return the (inputs, points, dims) shapes, one for each input."""
        return self._merged(self.sample, np.arange(len(self.sample.ids)), symmetric)

    def _merged(self, sample: Sample, owners: np.ndarray, symmetric: bool | None) -> np.ndarray:
        """Return the Procrustes mean of each owner's shapes, at their mean size. Owners are numbered from 0."""
        if not self.is_symmetric(symmetric) and np.array_equal(owners, np.arange(len(owners))):
            return sample.shapes

        # One owner at a time, so that a large sample is copied only once.
        def shape_of(places: np.ndarray) -> np.ndarray:
            own = sample.take(places)
            shapes = self._symmetric(own) if self.is_symmetric(symmetric) else own.shapes
            return shapes[0] if len(shapes) == 1 else mean_shape(shapes)

        parts = np.split(owners.argsort(kind="stable"), np.bincount(owners).cumsum()[:-1])
        first, stored = shape_of(parts[0]), sample.index.arrays["landmarks"].dtype
        dtype = stored if first.size * len(parts) > MOST_NUMBERS else np.float64
        return np.fromiter(map(shape_of, parts), np.dtype((dtype, first.shape)), len(parts))

    def _symmetric(self, sample: Sample) -> np.ndarray:
        if sample.kind == "scans":
            return sample.array("symmetric")
        if (mirror := self.mirror) is None:
            raise InputError(
                f"The points in {sample.study} do not come in mirror pairs. Leave out `symmetric`."
            )
        return np.array([symmetrised(shape, mirror) for shape in sample.shapes.astype(np.float64)])

    def methods(self, symmetric: bool | None) -> str:
        scheme, (_, points, dims) = self.sample.scheme, self.sample.index.arrays["landmarks"].shape
        template, slid = self.sample.collection.template, ""
        if template and template.criterion:
            slid = (
                f" {counted(len(template.sliders), 'semilandmark')} had slid along their curves, in one pass, to "
                f"minimise the {_CRITERIA[template.criterion]} from the mean."
            )
        repeats = len(set(self.sample.subjects)) < len(self.sample.subjects)
        return (
            f"{standardising.methods(self.sample)} "
            f"{'Symmetrised shapes' if self.is_symmetric(symmetric) else 'Shapes'} of "
            f"{len(scheme.on_face) if scheme else points:,} points in "
            f"{dims}D{', averaged for each subject,' if repeats else ''} were aligned by generalised "
            f"Procrustes analysis and projected on the tangent space.{slid}"
        ).lstrip()

    def measures(self) -> dict[str, np.ndarray]:
        """Compute each measure that these points allow, for every input."""
        if self.sample.collection.own_template:
            return Anatomy(self.sample.named).measures()
        sample, widths = self.sample, self._widths()
        named = (
            named_points(sample.index, sample.entries)
            if sample.kind == "scans"
            else self.named(sample.shapes)
        )
        found = proportions(named, widths)
        if self.unit == "mm":
            found |= distances(named, widths) | profile_angles(named)
        elif named:
            found |= feature_sizes(named)
        if self.mirror is not None:
            found |= self._asymmetries(self.mirror)
        found["averageness"] = self.averageness()
        return found | ({"centroid_size": self._fit.sizes} if self.has_size else {})

    @cached_property
    def has_size(self) -> bool:
        """Whether the sizes can be compared. They cannot if an import was scaled to one size, or has another unit."""
        index = self.sample.index
        if self.sample.kind != "shapes":
            return True
        # A TPS file with no SCALE is in pixels, and one with a SCALE is in a unit of length.
        if {entry.facts.get("has_scale") for entry in index.made} >= {True, False}:
            return False
        sources = np.array([entry.source for entry in index.made])
        return not any(
            has_lost_size(index.arrays["landmarks"], np.flatnonzero(sources == each)) for each in set(sources)
        )

    @cached_property
    def _fit(self) -> Procrustes:
        return gpa(self.sample.shapes)

    def averageness(self, categories: np.ndarray | None = None) -> np.ndarray:
        """Return each input's averageness. `categories` has a row for each subject, in sorted order."""
        # A turned face has lost its asymmetry, and would seem more average than a frontal one that has it.
        is_symmetrised = self.sample.is_standardised and self.mirror is not None
        fit = gpa(self._symmetric(self.sample)) if is_symmetrised else self._fit
        values = averageness(fit, np.unique(self.sample.subjects, return_inverse=True)[1], categories)
        if self.sample.is_standardised:
            values[self.sample.facts("turn") > AVERAGENESS_TURN] = np.nan
        return values

    def _asymmetries(self, mirror: np.ndarray) -> dict[str, np.ndarray]:
        """Measure both kinds of asymmetry, with NaN for the photos that cannot show them."""
        shown = np.flatnonzero(standardising.shows_asymmetry(self.sample))
        whole, fluctuating = np.full((2, len(self.sample.ids)), np.nan)
        if len(shown):
            sample = self.sample.take(shown)
            whole[shown] = asymmetry(shapes := sample.shapes, mirror, self.turns)
            fluctuating[shown] = fluctuating_asymmetry(
                shapes, mirror, self.turns, equal_weights(sample.subjects)
            )
        return {"asymmetry": whole, "fluctuating_asymmetry": fluctuating}

    def _widths(self) -> dict[str, np.ndarray]:
        """Return the widths that were measured on the scans themselves, with NaN where a scan lacks one."""
        each = [entry.facts.get("widths", {}) for entry in self.sample.entries]
        return {name: np.array([own.get(name, np.nan) for own in each]) for name in set().union(*each)}


def equal_weights(subjects: list[str]) -> np.ndarray:
    """Return a weight for each input, so that the weights sum to 1 and every subject has the same total."""
    _, owners, counts = np.unique(subjects, return_inverse=True, return_counts=True)
    return 1 / (counts[owners] * len(counts))
