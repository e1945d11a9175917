"""List the named points of a scan, with the names and abbreviations that Farkas (1994) gave them."""

_PAIRED = {
    "brow_inner": None,
    "brow_outer": None,
    "eye_inner": ("endocanthion", "en"),
    "eye_outer": ("exocanthion", "ex"),
    "eye_top": ("palpebrale superius", "ps"),
    "eye_bottom": ("palpebrale inferius", "pi"),
    "pupil": None,
    "nose_wing": ("alare", "al"),
    "mouth_corner": ("cheilion", "ch"),
    "tragion": ("tragion", "t"),
}
_MIDLINE = {
    "glabella": ("glabella", "g"),
    "nose_root": ("sellion", "se"),
    "nose_tip": ("pronasale", "prn"),
    "columella": None,
    "subnasale": ("subnasale", "sn"),
    "upper_lip_top": ("labiale superius", "ls"),
    "upper_lip_bottom": ("stomion", "sto"),
    "lower_lip_top": None,
    "lower_lip_bottom": ("labiale inferius", "li"),
    "pogonion": ("pogonion", "pg"),
    "chin": ("gnathion", "gn"),
}
SCAN_POINTS = {
    f"{side}_{name}": farkas for name, farkas in _PAIRED.items() for side in ("right", "left")
} | _MIDLINE


def other_side(name: str) -> str:
    """Return the name of a point's partner on the other side. A midline point is its own partner."""
    side, _, part = name.partition("_")
    return {"left": f"right_{part}", "right": f"left_{part}"}.get(side, name)


def spellings(name: str) -> list[str]:
    """List the ways to write a point's name, such as right_eye_outer, right_exocanthion and ex_r."""
    side, _, part = name.partition("_")
    words = SCAN_POINTS.get(name) or ()
    if other_side(name) == name:
        return [name, *words]
    marks = (side, side[0])
    return [
        each for word in (part, *words) for mark in marks for each in (f"{mark}_{word}", f"{word}_{mark}")
    ]


def label(name: str) -> str:
    """Return a point's name in plain words, with Farkas's name beside it."""
    plain = name.replace("_", " ")
    if not (farkas := SCAN_POINTS.get(name)):
        return plain
    return f"{plain} ({farkas[1]})" if farkas[0] in plain else f"{plain} ({farkas[0]}, {farkas[1]})"
