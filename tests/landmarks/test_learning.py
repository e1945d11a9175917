"""The errors that `learn` reports come from weights that never saw the subject."""

import numpy as np
import pytest

from featurex.landmarks.learning import Example, learn_points
from featurex.schemes import FRL


@pytest.mark.parametrize("copies", [1, 2])
def test_a_point_that_is_pure_noise_cannot_be_learnt(copies):
    rng = np.random.default_rng(0)
    mean = rng.uniform(60, 200, (len(FRL.mirror), 2))
    mean[:2] = (80, 100), (180, 100)
    # The views and the known points tell the subjects apart, so weights can memorise a subject's noise.
    views = rng.integers(256, size=(20, 256, 256, 3), dtype=np.uint8)
    known, noise = mean + rng.normal(0, 12, (20, *mean.shape)), rng.normal(0, 15, (20, 1, 2))
    known[:, :2] = mean[:2]
    examples = list(map(Example, views, known, 128 + noise))
    learnt = learn_points(examples * copies, [f"person{number}" for number in range(20)] * copies)
    # The pupils are 100 pixels apart, so an error in per cent is also an error in pixels.
    unavoidable = np.linalg.norm(noise, axis=2).mean()
    assert learnt.errors.mean() > 0.9 * unavoidable
    assert learnt.errors_from_half.mean() > 0.9 * unavoidable
