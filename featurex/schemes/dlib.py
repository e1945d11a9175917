"""Define the 68 points of Multi-PIE and iBUG 300-W, which dlib's shape predictor gives."""

from featurex.schemes.scheme import Scheme, span

# fmt: off
_MIRRORED_SPANS = (
    (span(0, 7), span(16, 9)), (span(17, 21), span(26, 22)), ((31, 32), (35, 34)),
    (span(36, 41), (*span(45, 42), 47, 46)), (span(48, 50), span(54, 52)), ((58, 59), (56, 55)),
    ((60, 61, 67), (64, 63, 65)),
)

DLIB = Scheme(
    name="dlib",
    size=68,
    names={
        # There is no pupil point. The middle of the lids stands in, and does not follow the gaze.
        "right_pupil": (37, 38, 40, 41), "left_pupil": (43, 44, 46, 47),
        "right_eye_outer": (36,), "right_eye_inner": (39,), "left_eye_inner": (42,), "left_eye_outer": (45,),
        "right_eye_top": (37, 38), "right_eye_bottom": (40, 41),
        "left_eye_top": (43, 44), "left_eye_bottom": (46, 47),
        "right_brow_outer": (17,), "right_brow_inner": (21,),
        "left_brow_inner": (22,), "left_brow_outer": (26,),
        "nose_root": (27,), "right_nose_wing": (31,), "left_nose_wing": (35,), "subnasale": (33,),
        "right_mouth_corner": (48,), "left_mouth_corner": (54,),
        "upper_lip_top": (51,), "upper_lip_bottom": (62,), "lower_lip_top": (66,), "lower_lip_bottom": (57,),
        "right_jaw": (4,), "left_jaw": (12,), "chin": (8,),
    },
    outlines={
        "right_eye": span(36, 41),
        "left_eye": span(42, 47),
        "right_brow": span(17, 21),
        "left_brow": span(22, 26),
        "nose": (27, *span(31, 35)),
        "mouth": span(48, 59),
        "inner_lips": span(60, 67),
        "jaw": span(0, 16),
    },
    lines=(
        span(0, 16), span(17, 21), span(22, 26), span(27, 30), span(31, 35),
        (*span(36, 41), 36), (*span(42, 47), 42), (*span(48, 59), 48), (*span(60, 67), 60),
    ),
    pairs=tuple(pair for right, left in _MIRRORED_SPANS for pair in zip(right, left, strict=True)),
)
