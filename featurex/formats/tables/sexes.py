"""Recognise the ways in which people write female and male."""

from collections.abc import Collection

# fmt: off
_MALE = {"male", "males", "man", "men", "männlich", "homme", "hombre", "homem", "男", "男性"}
_FEMALE = {"female", "females", "woman", "women", "weiblich", "femme", "mujer", "mulher", "女", "女性"}
# fmt: on
# These can mean something else, such as an age group or a rating.
_LOOSELY = {"boy": "male", "masculine": "male", "girl": "female", "feminine": "female"}


def sexes(levels: Collection[str], is_sex: bool = False) -> dict[str, str]:
    """Map each lower-case level that means female or male to `female` or `male`.

    Single letters could be grades or days. They count only if the column is known to hold sex, or also has such a
    word.
    """
    meanings = dict.fromkeys(_MALE, "male") | dict.fromkeys(_FEMALE, "female")
    if is_sex or not meanings.keys().isdisjoint(levels):
        # Beside hombre or homem, M is a woman.
        iberian = not {"h", "hombre", "homem"}.isdisjoint(levels) and "f" not in levels
        meanings |= {"f": "female", "w": "female", "h": "male", "m": "female" if iberian else "male"}
    if is_sex:
        meanings |= _LOOSELY
    return {level: meanings[level] for level in levels if level in meanings}
