"""The settings of a study's processes."""

from featurex.settings import Option, Settings, integer, text


class Computing(Settings, kw_only=True):
    jobs: Option[int | None] = integer(
        None, "The number of processes to use.", (1, 1024), otherwise="all cores"
    )
    scheduler: Option[str | None] = text(None, "Run on the Dask cluster at this address.", metavar="ADDRESS")
