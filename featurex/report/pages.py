"""The rendering of report.html and quality.html."""

import base64
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from featurex import __version__
from featurex.report.privacy import Ids, is_distinctive
from featurex.report.quality import Gallery
from featurex.report.screen import phone_name, screen_copy, screen_name

# A saved section, with the folder of its figures.
Saved = tuple[Path, dict[str, Any]]


def render_report(
    inputs: Sequence[str],
    methods: Sequence[str],
    sections: Sequence[Saved],
    outdated: Sequence[str],
    ids: Iterable[str],
    labels: Iterable[str] = (),
) -> str:
    """Render report.html without the participants' ids.

    An id is removed if it can be told apart from the page's own words, or if it is the label of a run.
    """
    named = {label for label in labels if not label.isdigit()}
    hidden = Ids(id for id in ids if is_distinctive(id) or (len(id) > 2 and id.lower() in named))
    words = hidden.struck_from({"inputs": list(inputs), "methods": list(methods), "outdated": list(outdated)})
    return render("report.html", sections=_prepared(sections, hidden), **words)


def render_sections(sections: Sequence[Saved]) -> str:
    """Render sections as an HTML fragment, for a notebook."""
    return render("fragment.html", sections=_prepared(sections, Ids(())))


def render_quality(galleries: Sequence[Gallery]) -> str:
    return render("quality.html", galleries=galleries)


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(version=__version__, **values)


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.PackageLoader("featurex.report")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["prose"] = _prose
    return environment


def _prose(sentence: str) -> Markup:
    """Escape a sentence for HTML, and mark the names of commands and settings as code."""
    return Markup(re.sub(r"`([a-z_ ]+)`", r"<code>\1</code>", str(escape(sentence))))


def _prepared(sections: Sequence[Saved], hidden: Ids) -> list[dict[str, Any]]:
    prepared = []
    for number, (folder, saved) in enumerate(sections, 1):
        section, name = hidden.struck_from(saved), hidden.struck(folder.name)
        for block in section.get("blocks", ()):
            if "file" in block:
                kind, content = _shown(folder, block["file"], hidden)
                block["source"] = _embedded(kind, content)
                with suppress(OSError, ValueError):  # Only a chart with named rows has a narrow copy.
                    narrow = (folder / phone_name(block["file"])).read_text(encoding="utf-8")
                    block["narrow"] = _embedded("svg+xml", hidden.struck_from_svg(narrow).encode())
                block["kind"] = {"svg+xml": "chart", "jpeg": "plate", "webp": "moves"}[kind]
        prepared.append(
            section | {"folder": name, "anchor": name if name == folder.name else f"part{number}"}
        )
    return prepared


def _embedded(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _shown(folder: Path, file: str, hidden: Ids) -> tuple[str, bytes]:
    """Return a figure's image type and content. A result of featurex 0.1 has neither SVG files nor small copies."""
    chart, copy = (folder / file).with_suffix(".svg"), folder / screen_name(file)
    kind = "webp" if copy.suffix == ".webp" else "jpeg"
    # If a figure's file is lost or damaged, the page still shows its caption.
    with suppress(OSError, ValueError):
        if chart.exists():
            return "svg+xml", hidden.struck_from_svg(chart.read_text(encoding="utf-8")).encode()
        return kind, copy.read_bytes() if copy.exists() else screen_copy((folder / file).read_bytes())
    return kind, b""
