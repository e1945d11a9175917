"""Define MediaPipe's face mesh, which has 468 points followed by five on each iris."""

from featurex.schemes.scheme import Scheme, span

# fmt: off
_OUTLINES = {
    "right_eye": (33, 246, 161, 160, 159, 158, 157, 173, 133, 155, 154, 153, 145, 144, 163, 7),
    "left_eye": (263, 466, 388, 387, 386, 385, 384, 398, 362, 382, 381, 380, 374, 373, 390, 249),
    "right_iris": span(469, 472),
    "left_iris": span(474, 477),
    "right_brow": (70, 63, 105, 66, 107, 55, 65, 52, 53, 46),
    "left_brow": (300, 293, 334, 296, 336, 285, 295, 282, 283, 276),
    "nose": (193, 209, 129, 98, 2, 327, 358, 429, 417),
    "mouth": (61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146),
    "inner_lips": (78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308, 324, 318, 402, 317, 14, 87, 178, 88, 95),
    "jaw": (127, 234, 93, 132, 58, 172, 136, 150, 149, 176, 148, 152,
            377, 400, 378, 379, 365, 397, 288, 361, 323, 454, 356),
}

MEDIAPIPE = Scheme(
    name="mediapipe",
    size=478,
    names={
        "right_pupil": (468,), "left_pupil": (473,),
        "right_eye_outer": (33,), "right_eye_inner": (133,),
        "left_eye_inner": (362,), "left_eye_outer": (263,),
        "right_eye_top": (159,), "right_eye_bottom": (145,), "left_eye_top": (386,), "left_eye_bottom": (374,),
        "right_brow_outer": (70, 46), "right_brow_inner": (107, 55),
        "left_brow_inner": (336, 285), "left_brow_outer": (300, 276),
        "nose_root": (168,), "right_nose_wing": (129,), "left_nose_wing": (358,), "subnasale": (2,),
        "right_mouth_corner": (61,), "left_mouth_corner": (291,),
        "upper_lip_top": (0,), "upper_lip_bottom": (13,), "lower_lip_top": (14,), "lower_lip_bottom": (17,),
        "right_jaw": (172,), "left_jaw": (397,), "chin": (152,),
    },
    outlines=_OUTLINES,
    lines=tuple(line if name == "jaw" else (*line, line[0]) for name, line in _OUTLINES.items()),
)
