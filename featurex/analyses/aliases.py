"""Aliases for the levels of a variable that would identify a participant.

An analysis sees only the alias, so no sentence or figure can reveal the level. The level is restored in what stays
in the study or on the user's screen: tables, messages and errors.
"""

import logging
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from featurex.errors import InputError
from featurex.report.privacy import Ids, is_distinctive

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger("featurex")
NOTE = (
    "A level that belongs to only one subject, or that contains an id, is called unnamed here. The study’s "
    "tables give its name."
)
_ALIAS = re.compile(r"unnamed-\d+")


class Aliases:
    def __init__(self, ids: Collection[str]) -> None:
        self._ids = ids
        self._aliases: dict[str, str] = {}
        self._levels: dict[str, str] = {}

    def of(self, level: str, is_one_subject: bool = False) -> str:
        """Return the level itself, or an alias if the level belongs to one subject or contains an id."""
        if not (is_one_subject or self._names.struck(level) != level or _ALIAS.search(level)):
            return level
        alias = self._aliases.setdefault(level, f"unnamed-{len(self._aliases) + 1}")
        self._levels[alias] = level
        return alias

    def are_in(self, text: str) -> bool:
        return self.restored(text) != text

    def restored(self, text: str) -> str:
        return _ALIAS.sub(lambda alias: self._levels.get(alias[0], alias[0]), text)

    def restored_table(self, table: "pd.DataFrame") -> "pd.DataFrame":
        if not self._levels:
            return table
        table = table.copy()
        for name in table:
            if table[name].dtype.kind == "O":
                table[name] = [self.restored(each) if isinstance(each, str) else each for each in table[name]]
        return table

    @contextmanager
    def restored_in_messages(self) -> Iterator[None]:
        def restore(record: logging.LogRecord) -> bool:
            if self.are_in(message := record.getMessage()):
                record.msg, record.args = self.restored(message), ()
            return True

        log.addFilter(restore)
        try:
            yield
        except InputError as error:
            error.args = (self.restored(str(error)),)
            raise
        finally:
            log.removeFilter(restore)

    @cached_property
    def _names(self) -> Ids:
        """The ids that could identify someone in a level.

        Short ids and numbers are left out, since site 2 is not subject 2, and sex F is not the subject with the
        initial F.
        """
        return Ids(id for id in self._ids if is_distinctive(id) or (len(id) > 2 and not id.isdigit()))
