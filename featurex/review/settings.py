"""The settings of `review`."""

from featurex.settings import Option, Settings, choice, integer, switch


class ReviewSettings(Settings):
    port: Option[int] = integer(0, "The page's port. 0 takes any free one.", (0, 65535))
    browser: Option[bool] = switch(True, "Open the page at once.", flags=("--browser/--no-browser",))
    source: Option[str | None] = choice(
        None,
        "What to review: photos or scans.",
        ("photos", "scans"),
        otherwise="the photos, if there are any",
    )
