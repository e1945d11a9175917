"""The naming of groups in the report. A study without groups has one group, which is not named."""

ALL = "all"


def titled(title: str, group: str) -> str:
    return title if group == ALL else f"{title}: {group}"


def opened(group: str, sentence: str) -> str:
    return sentence if group == ALL else f"{group}: {sentence}"


def tagged(words: str, group: str) -> str:
    return words if group == ALL else f"{words} ({group})"
