"""MkDocs hooks: they add the pages that lie outside docs/, and write the references from the code."""

import importlib
import inspect
import posixpath
import re
import textwrap
from pathlib import Path
from typing import Any

import click
from markdown.extensions.toc import slugify
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

import featurex
from featurex.analyses.result import Result
from featurex.cli import app
from featurex.study.declaring import COMMANDS, Job

ROOT = Path(__file__).resolve().parents[1]
# Each file's page in the site.
OUTSIDE = {
    "README.md": "index.md",
    "CHANGELOG.md": "changelog.md",
    "CONTRIBUTING.md": "contributing.md",
    "LICENSE": "licence.md",
    "models/README.md": "models.md",
    "sample_images/README.md": "demo.md",
}
ON_ARRAYS = ["landmarks", "faces", "pose", "descriptors", "shape", "stats"]


def on_config(config: MkDocsConfig) -> None:
    config.mdx_configs["toc"]["slugify"] = lambda title, separator: anchor(slugify(title, separator))


def anchor(slug: str) -> str:
    """Put a word before an anchor that starts with a digit, because the theme uses anchors as CSS selectors."""
    return f"section-{slug}" if slug[:1].isdigit() else slug


def on_page_content(html: str, **_: Any) -> str:
    """Put each table in a box that scrolls sideways, so that the page itself fits a phone."""
    return html.replace("<table>", '<div class="table-responsive"><table>').replace(
        "</table>", "</table></div>"
    )


def on_post_build(config: MkDocsConfig) -> None:
    """Turn the search index into a script. A page that is opened from a folder may load scripts, but not JSON."""
    index = Path(config.site_dir, "search/search_index.json")
    text = index.read_text(encoding="utf-8")
    index.with_suffix(".js").write_text(f"const searchData = {text};\n", encoding="utf-8")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    pages = {page: (ROOT / path).read_text(encoding="utf-8") for path, page in OUTSIDE.items()}
    pages["command-reference.md"] = command_reference()
    pages["study-reference.md"] = study_reference()
    pages["function-reference.md"] = function_reference()
    for page, text in pages.items():
        files.append(File.generated(config, page, content=text))
    return files


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    """Links are written for the repository, and the site has all its pages in one folder."""
    source = next((path for path, name in OUTSIDE.items() if name == page.file.src_uri), "docs/")

    def moved(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(source), link[2]))
        return link[1] + OUTSIDE.get(target, target.removeprefix("docs/"))

    markdown = re.sub(r"(\]\((?!https?:)[^)#]*#)([^)]+)", lambda link: link[1] + anchor(link[2]), markdown)
    return re.sub(r'(\]\(|<img src=")(?!https?:)([^)#"]+)', moved, markdown)


def command_reference() -> str:
    parts = ["# Command reference", "What `featurex COMMAND --help` prints."]
    for job in Job:
        parts.append(f"## {job.value}")
        for name in (name for name, command in COMMANDS.items() if command.job is job):
            context = click.Context(app.commands[name], info_name=f"featurex {name}", terminal_width=88)
            parts += [f"### {name}", f"```text\n{context.get_help()}\n```"]
    return "\n\n".join(parts)


def study_reference() -> str:
    methods = [name for name in vars(featurex.Study) if not name.startswith("_")]
    return "\n\n".join(
        [
            "# Python reference",
            entry("Study", featurex.Study, 2),
            *(entry(f"Study.{name}", getattr(featurex.Study, name), 3) for name in methods),
            f"## Result\n\n{docstring_of(Result)}",
            entry("FaceFeatures", featurex.FaceFeatures, 2),
        ]
    )


def function_reference() -> str:
    parts = ["# Functions on arrays"]
    for package in ON_ARRAYS:
        module = importlib.import_module(f"featurex.{package}")
        parts.append(f"## featurex.{package}")
        members = {name: getattr(module, name) for name in module.__all__}
        parts += [entry(name, each, 3) for name, each in members.items() if inspect.isfunction(each)]
    return "\n\n".join(parts)


def entry(name: str, documented: Any, level: int) -> str:
    parameters = inspect.signature(documented).parameters.values()
    plain = inspect.Signature(
        [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    )
    call = textwrap.fill(f"{name}{plain}", 88, subsequent_indent="    ")
    return f"{'#' * level} {name}\n\n```python\n{call}\n```\n\n{docstring_of(documented)}"


def docstring_of(documented: Any) -> str:
    """A NumPy-style docstring as Markdown."""
    summary, *sections = re.split(
        r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(documented) or "", flags=re.MULTILINE
    )
    parts = [summary]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            body = f"```pycon\n{body.strip()}\n```"
        elif title in ("Parameters", "Returns", "Attributes", "Raises"):
            fields = re.findall(r"^(\S.*)((?:\n .*)*)", body, re.MULTILINE)
            body = "\n".join(f"- `{head}`<br>{' '.join(about.split())}" for head, about in fields)
        parts += [f"**{title}**", body]
    return "\n\n".join(parts)
