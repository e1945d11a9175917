"""The greys that every stimulus of a study is matched to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from featurex.analyses.average.pictures import reference_photos
from featurex.errors import InputError, counted
from featurex.inputs.photos.originals import Original
from featurex.parallel import Workers, opencv_on_one_thread
from featurex.pictures.finishing import Finish
from featurex.pictures.portrait import Portrait
from featurex.pictures.tones import LUMA, match_histogram, match_luminance, match_spectrum, spectrum, tones

# The numbers of photos that give a study's mean tones and its mean spectrum well enough.
_ENOUGH_FOR_TONES, _ENOUGH_FOR_SPECTRUM = 200, 48
_WORTH_PROCESSES = 24  # photos
_MID_GREY = 128.0
SPECTRAL = ("frequency", "spectrum")


@dataclass(frozen=True)
class GreyMatch:
    """Holds the mean quantiles of grey of `count` faces, their mean SD, and any mean Fourier `amplitudes`."""

    kind: str
    finish: Finish
    quantiles: np.ndarray
    sd: float
    count: int
    amplitudes: np.ndarray | None = None

    @classmethod
    def of(
        cls,
        kind: str,
        photos: Sequence[Original],
        finish: Finish,
        placed: Callable[[Original], Portrait],
        workers: Workers,
    ) -> "GreyMatch":
        """Measure the mean greys of these photos. `placed` puts a photo into the frame."""
        # The study's small aligned faces have the tones of their photos, and are much quicker to read.
        own, some = replace(finish, around=None), reference_photos(photos, _ENOUGH_FOR_TONES)
        with opencv_on_one_thread():
            each = np.array([tones(face.pixels, own.region(face)) for face in map(Original.small, some)])
        match = cls(kind, finish, each.mean(axis=0), float(each.std(axis=1).mean()), len(some))
        if kind not in SPECTRAL:
            return match
        some = reference_photos([each for each in photos if not each.stand_in], _ENOUGH_FOR_SPECTRUM)
        spectra = workers.map(partial(match._spectrum, placed), some, "Measuring spectra", _WORTH_PROCESSES)
        return replace(match, amplitudes=sum(spectra, np.zeros((), np.float32)) / len(some))

    def matched(self, face: Portrait, photo: Original) -> Portrait:
        """Give the wanted greys to a face that was placed from this photo."""
        if not (region := self.finish.region(face)).any():
            raise InputError(f"Too little of {photo.path} is shown to match its greys. Give a larger `size`.")
        if self.kind == "histogram":
            return replace(face, pixels=match_histogram(face.pixels, region, self.quantiles))
        # This comes before a spectrum too, in which a face darker than its background would turn negative.
        pixels = match_luminance(face.pixels, region, float(self.quantiles.mean()), self.sd)
        if self.kind in SPECTRAL and not (self.finish.mask or self.finish.background):
            # The backdrop that fills the frame beyond the photo is matched as a part of the picture.
            pixels, face = self.finish.pixels(replace(face, pixels=pixels)), replace(face, cover=None)
        if self.amplitudes is not None:
            pixels = match_spectrum(
                pixels, *_shown(face, self.finish), self.amplitudes, self.kind == "frequency"
            )
        return replace(face, pixels=pixels)

    @property
    def methods(self) -> str:
        is_histogram = self.kind == "histogram"
        sentences = [
            f"Within each face, the {'histogram of greys was' if is_histogram else 'mean and SD of greys were'} "
            f"matched to the mean of {counted(self.count, 'photo')} (mean {self.quantiles.mean():.1f} and SD "
            f"{self.quantiles.std() if is_histogram else self.sd:.1f}, in sRGB luma from 0 to 255)."
        ]
        if self.kind in SPECTRAL:
            averaged = ", averaged over orientations," if self.kind == "frequency" else ""
            sentences.append(
                f"Each picture's Fourier amplitudes{averaged} were then matched to the photos' mean, and its phases "
                "were kept, as in the SHINE toolbox (Willenbockel et al., 2010)."
            )
        return " ".join(sentences + ["Only CIELab's L* was changed."] * (not self.finish.grey))

    def _spectrum(self, placed: Callable[[Original], Portrait], photo: Original) -> np.ndarray:
        with opencv_on_one_thread():
            face = self.matched(placed(photo), photo)
            return spectrum(face.pixels, *_shown(face, self.finish))


def _shown(face: Portrait, finish: Finish) -> tuple[np.ndarray | None, float]:
    """Give each pixel's share that is shown, and the grey behind the rest."""
    *colour, opacity = finish.behind(face.pixels)
    return finish.shown(face), float(LUMA @ colour) if opacity else _MID_GREY
