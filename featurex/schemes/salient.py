"""Define the 21 salient points, and the fixed shape to which faces are normalised."""

import numpy as np

# The symmetric mean of the Face Research Lab London Set (DeBruine & Jones 2017, CC BY 4.0), in
# pupil distances from the midpoint of the pupils, y down.
_REFERENCE = {
    "right_pupil": (-0.5, 0.0),
    "left_pupil": (0.5, 0.0),
    "right_eye_outer": (-0.7, 0.032),
    "right_eye_inner": (-0.27, 0.059),
    "left_eye_inner": (0.27, 0.059),
    "left_eye_outer": (0.7, 0.032),
    "right_brow_outer": (-0.929, -0.123),
    "right_brow_inner": (-0.221, -0.176),
    "left_brow_inner": (0.221, -0.176),
    "left_brow_outer": (0.929, -0.123),
    "nose_root": (0.0, -0.075),
    "right_nose_wing": (-0.284, 0.61),
    "left_nose_wing": (0.284, 0.61),
    "subnasale": (0.0, 0.712),
    "right_mouth_corner": (-0.4, 1.1),
    "left_mouth_corner": (0.4, 1.1),
    "upper_lip_top": (0.0, 0.969),
    "lower_lip_bottom": (0.0, 1.245),
    "right_jaw": (-0.935, 1.225),
    "left_jaw": (0.935, 1.225),
    "chin": (0.0, 1.835),
}

SALIENT = tuple(_REFERENCE)
PUPILS = ("right_pupil", "left_pupil")
REFERENCE_SHAPE = np.array(list(_REFERENCE.values()))
REFERENCE_SHAPE.flags.writeable = False
