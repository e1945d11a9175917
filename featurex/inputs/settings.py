"""The settings that all commands which add inputs share."""

from featurex.errors import check_choice
from featurex.inputs.subjects.settings import Linking
from featurex.settings import Names, Option, names


def _as_settings(spellings: list[str]) -> list[str]:
    return [each.lstrip("-").replace("-", "_").lower() for each in spellings]


class HeldSettings(Linking, kw_only=True):
    """Settings of which some keep their value until they are given again."""

    reset: Option[Names] = names(
        (), "The settings of earlier runs to reset to their defaults, or all.", _as_settings, stored=False
    )

    def __post_init__(self) -> None:
        for name in self.reset:
            check_choice("reset", name, [*(each.name for each in self.options() if each.held), "all"])

    def clears(self, name: str) -> bool:
        """Tell whether a setting is cleared, either by `reset` or by an empty string."""
        return name in self.reset or "all" in self.reset or vars(self).get(name, True) is None
