"""Finding the types: eigenfeatures, the k-means sweep and the choice of K."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from featurex.analyses.taxonomy.codebook import OUTLIER, Codebook, Placement, project
from featurex.analyses.taxonomy.codes import face_code, type_code
from featurex.errors import InputError
from featurex.stats.clustering import cluster_centres, dunn, kmeans_sweep, topped_up
from featurex.stats.pca import pca
from featurex.stats.problem import squared_distances

EIGENFEATURES = 45
FEWEST_CLUSTERS, MOST_CLUSTERS, STARTS = 5, 30, 10
MOST_SINGLES = 2
SEPARATED = 1  # Above this index, Dunn calls clusters compact and separated.
FEWEST_FACES = 6
FEWEST_AVERAGED = 3  # subjects, in a type's picture or centre that leaves the study
# New faces shun the noisy centre of a small type, and crowd into the large ones. So a type is topped up to this
# share of the mean size, or to this many subjects if that is fewer.
_WANTED_SHARE, _MOST_WANTED = 0.9, 10
# Above this many images the eigenfeatures are found by iteration, a block of this many at a time.
_MOST_EXACT, _ROUNDS = 1000, 3


@dataclass(frozen=True)
class Sweep:
    """The results of the sweep, with one value for each K that was tried."""

    k: np.ndarray
    dunn: np.ndarray
    single_element_clusters: np.ndarray
    chosen: np.ndarray


@dataclass(frozen=True)
class PartTypes:
    """The types of one part in one group, and the place of each of the group's parts among them."""

    codebook: Codebook
    placement: Placement
    shareable: np.ndarray  # for each type: whether its centre is an average of several people
    sweep: Sweep
    explained: float  # the eigenfeatures' share of the variance
    turned: np.ndarray | None = None  # the faces that represent a type only if no frontal one can

    @property
    def labels(self) -> np.ndarray:
        return self.placement.labels

    @property
    def sizes(self) -> np.ndarray:
        return self.codebook.sizes

    def members(self, label: int) -> np.ndarray:
        """Return a type's (face, side) rows, nearest to its centre first and any `turned` faces last.

        The first row represents the type.
        """
        places = np.argwhere(self.labels == label)
        # Rounded, since the two members of a pair are equally near.
        places = places[self.placement.distances[*places.T, label].round(4).argsort(kind="stable")]
        return places if self.turned is None else places[self.turned[places[:, 0]].argsort(kind="stable")]

    @property
    def representatives(self) -> np.ndarray:
        """Return the (types, 2) face and side of each type's representative."""
        return np.array([self.members(label)[0] for label in range(len(self.sizes))])


@dataclass(frozen=True)
class Taxonomy:
    """One group's types of every part. It has an id and a subject for each face."""

    group: str
    prefix: str
    ids: Sequence[str]
    subjects: Sequence[str]
    parts: Mapping[str, PartTypes]

    def code(self, part: str, label: int) -> str:
        return type_code(self.prefix, part, label)

    @property
    def face_codes(self) -> list[str]:
        labels = zip(*(types.placement.face_labels for types in self.parts.values()), strict=True)
        return [face_code(self.prefix, dict(zip(self.parts, face, strict=True))) for face in labels]


def find_types(
    images: np.ndarray,
    k: int | None = None,
    seed: int = 0,
    subjects: Sequence[str] | None = None,
    top_up: bool = True,
    against_crowding: bool = False,
) -> PartTypes:
    """Cluster (faces, sides, height, width) images of a part. A given `k` keeps all its clusters.

    `subjects` names each face's subject. Without it, every face is another person. With `top_up`, small
    types take in their neighbours, and an outlier that is within reach of a type joins it. With
    `against_crowding`, K is among the largest that were tried, and the centres are evened, unless the
    clusters lie well apart.
    """
    faces, sides, *shape = images.shape
    names, people = np.unique(np.arange(faces) if subjects is None else subjects, return_inverse=True)
    pixels = images.reshape(faces * sides, -1)
    if (pixels.min(axis=0) == pixels.max(axis=0)).all():
        raise InputError("A part looks the same in every photo, so there are no types. Check the photos.")
    # As they are stored, so that `assign` gives these faces exactly these types.
    mean, axes = (each.astype(np.float32) for each in _eigenfeatures(pixels))
    scores, residual_squares = project(pixels, mean, axes)

    counts = np.array([k] if k else cluster_counts(len(names), top_up))
    labellings = kmeans_sweep(scores, counts.tolist(), STARTS, np.random.default_rng(seed))
    singles = [_single_element(labels.reshape(faces, sides), people) for labels in labellings]
    single_counts = np.array([single.sum() for single in singles])
    indices = dunn(scores, labellings)
    eligible = np.flatnonzero(
        (counts >= fewest_preferred(counts)) | (indices > SEPARATED) | (not against_crowding)
    )
    best = eligible[best_clustering(indices[eligible], single_counts[eligible])]
    labels, removed = labellings[best], singles[best] & (k is None and (~singles[best]).sum() >= 2)
    if top_up:
        first_photos = np.isin(np.arange(faces), np.unique(people, return_index=True)[1])
        labels = _topped_up(scores, labels, removed, first_photos.repeat(sides), sides)

    order, count = np.lexsort((-np.bincount(labels), removed)), (~removed).sum()
    centres = cluster_centres(scores, labels)[order]
    if against_crowding and not indices[best] > SEPARATED:
        centres = _evened(centres, count)
    shareable = np.array([is_average(people.repeat(sides)[labels == label]) for label in order[:count]])
    nearest = squared_distances(scores, centres).argmin(axis=1).reshape(faces, sides)
    sizes = np.bincount(nearest.ravel(), minlength=count)[:count]
    codebook = Codebook(mean.reshape(shape), axes.reshape(-1, *shape), centres, sizes, 1)
    placement = replace(codebook.place(images), labels=np.where(nearest < count, nearest, OUTLIER))
    codebook = replace(codebook, limit=_far_limit(placement, sizes))
    if top_up:
        codebook, ranking = _by_size(codebook if k else _without_small(codebook, images, people), images)
        placement, shareable = codebook.place(images), shareable[ranking]
    else:
        placement = replace(placement, remoteness=placement.remoteness / codebook.limit)
    return PartTypes(
        codebook,
        placement,
        shareable,
        Sweep(counts, indices, single_counts, np.arange(len(counts)) == best),
        float(1 - residual_squares.sum() / (residual_squares.sum() + (scores**2).sum())),
    )


def find_frontal_types(
    images: np.ndarray, k: int | None = None, seed: int = 0, subjects: Sequence[str] | None = None
) -> PartTypes:
    """Cluster each subject's mean, and give each photo the nearest type. The arguments are those of `find_types`.

    A subject with many photos then counts once, and no type can be made of one pose.
    """
    people = np.unique(np.arange(len(images)) if subjects is None else subjects, return_inverse=True)[1]
    if people.max() + 1 == len(images):
        return find_types(images, k, seed, against_crowding=True)
    means = cluster_centres(images.reshape(len(images), -1), people).reshape(-1, *images.shape[1:])
    types = find_types(means, k, seed, against_crowding=True)
    # Single photos lie further from a centre than means do.
    photos = replace(types.codebook, limit=1).place(images)
    nearest = photos.distances.argmin(axis=2)
    limit = _far_limit(replace(photos, labels=nearest), np.bincount(nearest.ravel()))
    codebook, ranking = _by_size(replace(types.codebook, limit=max(limit, types.codebook.limit)), images)
    return replace(
        types, codebook=codebook, placement=codebook.place(images), shareable=types.shareable[ranking]
    )


def cluster_counts(subjects: int, top_up: bool) -> list[int]:
    """List the K to try.

    In a small group, each cluster must be able to hold two subjects, or enough subjects to average.
    """
    most = min(MOST_CLUSTERS, subjects // (FEWEST_AVERAGED if top_up else 2))
    return list(range(FEWEST_CLUSTERS if most > FEWEST_CLUSTERS + 1 else 2, most + 1))


def fewest_preferred(counts: np.ndarray) -> int:
    """Return two thirds of the largest K. Another lab's faces would crowd into one of fewer, wider types."""
    return math.ceil(2 * counts[-1] / 3)


def best_clustering(indices: np.ndarray, singles: np.ndarray) -> int:
    """Return the place of the highest Dunn index among the clusterings with few single-element clusters."""
    allowed = singles <= max(MOST_SINGLES, singles.min())
    return int(np.where(allowed, np.nan_to_num(indices), -1).argmax())


def is_average(owners: np.ndarray) -> bool:
    """Tell whether the mean of parts with these owners shows several people, none of whom owns over half."""
    counts = np.unique(owners, return_counts=True)[1]
    return bool(len(counts) >= FEWEST_AVERAGED and counts.max() <= counts.sum() / 2)


def _topped_up(
    scores: np.ndarray, labels: np.ndarray, removed: np.ndarray, movable: np.ndarray, sides: int
) -> np.ndarray:
    """Move rows until the clusters that stay are large enough, and return the labels.

    If there are too many clusters for that, the labels do not change.
    """
    kept, types = ~removed[labels], np.flatnonzero(~removed)
    mean_size, fewest = movable[kept].sum() / len(types), FEWEST_AVERAGED * sides
    if mean_size < fewest:
        return labels
    wanted = max(fewest, min(int(_WANTED_SHARE * mean_size), _MOST_WANTED * sides))
    labels, own = labels.copy(), types.searchsorted(labels[kept])
    labels[kept] = types[topped_up(scores[kept], own, np.flatnonzero(movable[kept]), fewest, wanted)]
    return labels


def _evened(centres: np.ndarray, types: int) -> np.ndarray:
    """Move each type's centre half way, in ratio, to the types' median distance from the mean.

    A centre near the mean would be the nearest one for most faces of a lab whose people are alike.
    """
    radii = np.linalg.norm(centres[:types], axis=1, keepdims=True).clip(1e-9)
    return np.concatenate([centres[:types] * np.sqrt(np.median(radii) / radii), centres[types:]])


def _without_small(codebook: Codebook, images: np.ndarray, people: np.ndarray) -> Codebook:
    """Empty the types that are too small. A neighbour that topped up a type may still be nearer to another type."""
    labels = codebook.place(images).labels
    kept = [is_average(people[np.nonzero(labels == label)[0]]) for label in range(len(codebook.sizes))]
    return replace(codebook, sizes=codebook.sizes * kept) if sum(kept) >= 2 else codebook


def _by_size(codebook: Codebook, images: np.ndarray) -> tuple[Codebook, np.ndarray]:
    """Rank the types by their size, and drop empty ones. Return the codebook and the types' former numbers."""
    labels, count = codebook.place(images).labels, len(codebook.sizes)
    sizes = np.bincount(labels[labels != OUTLIER], minlength=count)
    ranking = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    centres = np.concatenate([codebook.centres[ranking], codebook.centres[count:]])
    return replace(codebook, centres=centres, sizes=sizes[ranking]), ranking


def _eigenfeatures(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the axes of the eigenfeatures. A large set is converted to floats in blocks."""
    if len(pixels) <= _MOST_EXACT:
        model = pca(pixels, EIGENFEATURES)
        return model.mean, model.axes
    mean = pixels.mean(axis=0, dtype=float).astype(np.float32)
    blocks = np.array_split(pixels, len(pixels) // _MOST_EXACT + 1)
    basis = np.random.default_rng(0).standard_normal((pixels.shape[1], 2 * EIGENFEATURES), np.float32)
    for _ in range(_ROUNDS):
        basis = np.linalg.qr(sum(centred.T @ (centred @ basis) for centred in (b - mean for b in blocks)))[0]
    return mean, pca(project(pixels, mean, basis.T)[0], EIGENFEATURES).axes @ basis.T


def _single_element(labels: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Tell for each cluster whether it has only one person, or no face with all of its sides."""
    pairs = np.unique(labels * len(people) + people[:, None])
    persons = np.bincount(pairs // len(people))
    whole = labels[(labels == labels[:, :1]).all(axis=1), 0]
    return (persons < 2) | ~np.isin(np.arange(len(persons)), whole)


def _far_limit(placement: Placement, sizes: np.ndarray) -> float:
    """Return Tukey's outer fence of the members' distances from their centres.

    Each distance is corrected for the pull of its own face on the centre.
    """
    labels, distances = placement.labels, placement.remoteness
    others = sizes[labels] - (labels[:, :, None] == labels[:, None]).sum(axis=2)
    usable = (labels != OUTLIER) & (others > 0)
    if not usable.any() or not distances[usable].any():
        return float(placement.distances.mean())
    low, middle, high = np.percentile(
        distances[usable] * sizes[labels][usable] / others[usable], [25, 50, 75]
    )
    return float(max(high + 3 * (high - low), 1.5 * middle, 1e-3 * distances.max()))
