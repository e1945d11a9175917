"""The choice of an artist that draws the mean shape of a study's inputs, and its morphs."""

from contextlib import suppress

import numpy as np

from featurex.analyses.anatomy import Anatomy, equal_weights
from featurex.analyses.photo_means import aligned_mean
from featurex.errors import InputError
from featurex.faces.alignment import levelled, to_frame
from featurex.faces.transforms import similarity
from featurex.inputs.photos.saved_faces import faces_of
from featurex.parallel import Workers
from featurex.report.artists import Artist, MeshArtist, PhotoArtist
from featurex.shape.measures import face_axes

# Using more faces than this would not change the colours on which morphs are drawn.
_ENOUGH_FOR_A_TEXTURE = 150


def artist_for(
    anatomy: Anatomy, subjects: list[str], mean: np.ndarray, workers: Workers, textured: bool = True
) -> Artist:
    """Return the artist that draws these subjects' shapes. `mean` is their mean shape, in any pose."""
    sample, scheme = anatomy.sample, anatomy.sample.scheme
    if sample.kind == "photos" and scheme:
        whole, some = sample.of(subjects), subjects[:: 1 + len(subjects) // _ENOUGH_FOR_A_TEXTURE]
        faces, weights = faces_of(whole), equal_weights(whole.subjects)
        pupil_distance = faces[0].pupil_distance
        shape = np.tensordot(weights, to_frame(levelled(whole.points, scheme), pupil_distance), 1)
        average = aligned_mean(faces, weights * np.isin(whole.subjects, some), shape, workers)
        return PhotoArtist(mean=mean, rotation=np.eye(3), unit="% of pupil distance", average=average)
    rotation = upright_rotation(anatomy, mean)
    if sample.triangles is not None and mean.shape[1] == 3:
        return MeshArtist(
            mean=mean,
            rotation=rotation,
            unit=anatomy.unit,
            triangles=sample.triangles,
            texture=anatomy.texture if textured else None,
        )
    return Artist(mean=mean, rotation=rotation, unit=anatomy.unit, edges=anatomy.links)


def upright_points(artist: Artist, shapes: np.ndarray) -> np.ndarray:
    """Turn (..., points, dims) shapes or changes from the pose of the artist's mean to face the viewer, with y up."""
    if isinstance(artist, PhotoArtist):
        # The average photo has level pupils, whether or not the shapes' points have names.
        average = artist.average
        turn = similarity(artist.mean, average.points[average.scheme.on_face])[:, :2]
        return shapes @ turn.T / np.hypot(*turn[0]) * [1, -1]
    rotation = artist.rotation
    return shapes @ rotation if shapes.shape[-1] == 3 else (shapes * [1, -1]) @ rotation[:2, :2]


def upright_rotation(anatomy: Anatomy, mean: np.ndarray) -> np.ndarray:
    """Return the rotation that makes a mean shape upright.

    It uses the named points if there are any, or else the face found on the surface, or else the principal axes.
    """
    named, flat = anatomy.named(mean[None]), mean.shape[1] == 2
    if {"right_pupil", "left_pupil", "chin"} <= named.keys():
        across, up = (np.append(axis[0] * [1, -1], 0) if flat else axis[0] for axis in face_axes(named))
        return np.column_stack([across, up, np.cross(across, up)])
    if flat:
        return np.eye(3)
    if anatomy.sample.triangles is not None:
        from featurex.scans.guides import face_rotation

        with suppress(InputError):
            return face_rotation(mean, anatomy.sample.triangles)
    _, across, up = np.linalg.eigh(np.cov(mean.T))[1].T
    return np.column_stack([across, up, np.cross(across, up)])
