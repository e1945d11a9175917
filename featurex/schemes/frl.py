"""Define the Face Research Lab's 189-point template, which Psychomorph and WebMorph use."""

from featurex.schemes.scheme import Scheme, span

# fmt: off
_MIRRORED_SPANS = (
    ((0,), (1,)), (span(2, 9), (10, *span(17, 11))), (span(18, 22), span(27, 23)), (span(28, 30), span(33, 31)),
    (span(34, 38), span(43, 39)), (span(44, 46), span(49, 47)), (span(50, 54), span(56, 60)),
    (span(61, 65), span(66, 70)), (span(71, 76), span(82, 77)), ((83, 84), (86, 85)), (span(87, 89), span(93, 91)),
    ((94, 95, 99, 100, 104, 105), (98, 97, 103, 102, 108, 107)), (span(109, 111), span(112, 114)),
    (span(115, 119), span(120, 124)), (span(125, 128), span(133, 130)), (span(134, 138), span(144, 140)),
    (span(145, 150), span(157, 152)), (span(158, 160), span(161, 163)), (span(164, 166), span(167, 169)),
    ((170, 171, 176, 179, 180, 183, 185, 186), (172, 173, 178, 182, 181, 184, 187, 188)),
)

FRL = Scheme(
    name="frl",
    size=189,
    names={
        "right_pupil": (0,), "left_pupil": (1,),
        "right_eye_outer": (18,), "right_eye_inner": (22,), "left_eye_inner": (23,), "left_eye_outer": (27,),
        "right_eye_top": (20,), "right_eye_bottom": (29,), "left_eye_top": (25,), "left_eye_bottom": (32,),
        "right_brow_outer": (71,), "right_brow_inner": (76,),
        "left_brow_inner": (77,), "left_brow_outer": (82,),
        "nose_root": (50, 56), "right_nose_wing": (62, 63), "left_nose_wing": (67, 68), "subnasale": (55,),
        "right_mouth_corner": (87,), "left_mouth_corner": (93,),
        "upper_lip_top": (90,), "upper_lip_bottom": (96,),
        "lower_lip_top": (101,), "lower_lip_bottom": (106,),
        "right_jaw": (125, 126), "left_jaw": (132, 133), "chin": (129,),
    },
    outlines={
        "right_eye": (*span(18, 22), *span(30, 28)),
        "left_eye": (*span(23, 27), *span(33, 31)),
        "right_brow": (*span(71, 76), 84, 83),
        "left_brow": (*span(77, 82), 86, 85),
        "nose": (50, *span(61, 64), 55, *span(69, 66), 56),
        "mouth": (*span(87, 93), *span(108, 104)),
        "inner_lips": (87, *span(94, 98), 93, *span(103, 99)),
        "jaw": (109, 185, 110, 186, 111, *span(125, 133), 114, 188, 113, 187, 112),
    },
    lines=(
        (0, 0), (1, 1), (*span(2, 9), 2), (*span(10, 17), 10), span(18, 22), span(23, 27),
        (18, 28, 29, 30, 22), (23, 31, 32, 33, 27), span(34, 38), span(39, 43), span(44, 46), span(47, 49),
        span(50, 55), (*span(56, 60), 55), (*span(61, 65), 179, 180, 55), (*span(66, 70), 182, 181, 55),
        span(71, 76), span(77, 82), (71, 83, 84, 76), (77, 85, 86, 82),
        span(87, 93), (87, *span(94, 98), 93), (87, *span(99, 103), 93), (87, *span(104, 108), 93),
        (109, 185, 110, 186, 111), (112, 187, 113, 188, 114),
        (109, *span(115, 119), 111), (112, *span(120, 124), 114), (109, *span(134, 144), 112), span(145, 157),
        span(158, 160), span(161, 163), span(164, 166), span(167, 169), (170, 171), (172, 173), (174, 175),
        span(176, 178), (126, 145), (132, 157), (145, 183, 184, 157),
        (111, 125, 126), span(126, 132), (132, 133, 114),
    ),
    pairs=tuple(pair for right, left in _MIRRORED_SPANS for pair in zip(right, left, strict=True)),
    off_face=frozenset((*span(115, 124), *span(134, 157), 183, 184)),
)
