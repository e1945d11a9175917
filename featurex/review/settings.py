"""The settings of `review`."""

from featurex.settings import Option, Settings, choice, integer, switch


class ReviewSettings(Settings):
    port: Option[int] = integer(
        0, "The page's port. With 0, the port of the last review or any free port is used.", (0, 65535)
    )
    browser: Option[bool] = switch(
        True, "Open the page in the browser at once.", flags=("--browser/--no-browser",)
    )
    source: Option[str | None] = choice(
        None,
        "What to review: photos or scans.",
        ("photos", "scans"),
        otherwise="the photos, if there are any",
    )
