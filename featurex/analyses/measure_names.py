"""The label and the meaning of each measure, for the report and the codebook."""

from featurex.colour.skin import COLOURS
from featurex.shape.measures import ANGLES, DISTANCES, FEATURE_SIZES, MEASURES

LABELS = MEASURES | DISTANCES | ANGLES | FEATURE_SIZES | COLOURS
# The measures of scans in the abbreviations of Farkas (1994). Sellion (se) replaces his nasion, which can only be
# found by touch.
FARKAS = {
    "outer_eye_width": "ex–ex",
    "inner_eye_width": "en–en",
    "nose_width": "al–al",
    "mouth_width": "ch–ch",
    "face_width": "near zy–zy",
    "nose_height": "se–sn",
    "face_height": "se–gn",
    "fissure_length": "en–ex",
    "nasal_protrusion": "sn–prn",
    "philtrum_height": "sn–ls",
    "lip_height": "ls–li",
    "jaw_width": "near go–go",
    "tragion_width": "t–t",
    "facial_convexity": "g–sn–pg",
}
_CONTRASTS = {
    "l": "Michelson’s ratio of the L* of the skin around the {0} and of the {0}; above 0, the {0} are darker",
    "a": "the a* of the {0} minus the a* of the skin around them; above 0, the {0} are redder",
    "b": "the b* of the {0} minus the b* of the skin around them; above 0, the {0} are yellower",
}
MEANINGS = {
    "fwhr": "the face’s greatest width divided by the height from the upper eyelids to the top of the upper lip",
    "lower_face_ratio": "the height from subnasale to chin divided by the height from the nose’s root to the chin",
    "eye_mouth_eye_angle": "the angle at the middle of the mouth, between the pupils",
    "cheekbone_prominence": "the face’s greatest width divided by the jaw’s width",
    "asymmetry": "the Procrustes distance between a face and its mirror image",
    "fluctuating_asymmetry": "asymmetry without the part that all subjects share",
    "averageness": "minus the Procrustes distance from the mean of the other subjects, within any compared groups",
    "centroid_size": "the square root of the summed squared distances of the points from their centre",
    "outer_eye_width": "the distance between the outer corners of the eyes",
    "inner_eye_width": "the distance between the inner corners of the eyes",
    "nose_width": "the distance between the outermost points of the nose’s wings",
    "mouth_width": "the distance between the corners of the mouth",
    "face_width": "the face’s greatest width across the cheekbones",
    "nose_height": "the distance from the nose’s root to subnasale",
    "face_height": "the distance from the nose’s root to the chin",
    "fissure_length": "the distance between an eye’s inner and outer corners, averaged over the two eyes",
    "nasal_protrusion": "the distance from subnasale to the nose’s tip",
    "philtrum_height": "the distance from subnasale to the top of the upper lip",
    "lip_height": "the distance from the top of the upper lip to the bottom of the lower lip",
    "tragion_width": "the distance between the notches above the ears’ tragi",
    "nasolabial_angle": "the angle in profile at subnasale, between the columella and the top of the upper lip",
    "facial_convexity": "the angle in profile at subnasale, between glabella and pogonion",
    "eye_size": "the geometric mean of an eye’s length and its opening, averaged over the two eyes",
    "brow_height": "the height of the middle of the brows above the corners of the eyes",
    "nose_length": "the height from subnasale to the nose’s root",
    "lip_fullness": "the height of the upper lip plus the height of the lower lip",
    "jaw_width": "the width of the jaw just below the mouth",
    "chin_height": "the height from the chin to the lower lip",
    "skin_l": "the CIELab lightness of the cheeks and forehead",
    "skin_a": "the CIELab redness of the cheeks and forehead",
    "skin_b": "the CIELab yellowness of the cheeks and forehead",
    **{
        f"{feature}_contrast_{channel}": words.format(f"{feature}s")
        for feature in ("eye", "brow", "lip")
        for channel, words in _CONTRASTS.items()
    },
}


def unit_of(name: str, kind: str) -> str:
    """Return the unit of a measure of length for this kind of input, or an empty string for any other measure."""
    if kind == "scans":
        return "mm" if name in DISTANCES else ""
    return "pupil distances" if name in FEATURE_SIZES else ""
