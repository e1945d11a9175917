"""How a group is named in the report. A study with no groups has one, which goes unnamed."""

ALL = "all"


def titled(title: str, group: str) -> str:
    return title if group == ALL else f"{title}: {group}"


def opened(group: str, sentence: str) -> str:
    return sentence if group == ALL else f"{group}: {sentence}"


def tagged(words: str, group: str) -> str:
    return words if group == ALL else f"{words} ({group})"
