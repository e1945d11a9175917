"""Commands for types of facial parts."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from featurex.cli import shared
from featurex.cli.calling import call
from featurex.cli.photos import DlibModel, Landmarks, Photos
from featurex.errors import InputError, counted

app = typer.Typer()

_PARTS = "Any of eye, nose, mouth, eyebrow and chin, or `all`. [default: eye,nose,mouth]"


def of_taxonomy(
    group: shared.Group = None,
    k: Annotated[
        int | None, Option("--k", metavar="N", help="Fix the number of clusters. [default: by Dunn's index]")
    ] = None,
    parts: Annotated[str | None, Option(metavar="LIST", help=_PARTS)] = None,
    recipe: Annotated[
        str,
        Option(metavar="NAME", help="`even` takes lighting and gaze out of parts; `paper` leaves them in."),
    ] = "even",
    seed: shared.Seed = 0,
) -> None: ...


@app.command()
@shared.with_flags(of_taxonomy, shared.linking, shared.running)
def taxonomy(study: shared.StudyFolder, **flags: Any) -> None:
    """Eye, nose and mouth types, and how stable they are."""
    call("taxonomy", locals())


@app.command()
def assign(
    study: Annotated[Path, Argument(metavar="STUDY", help="A study folder, or the taxonomy.npz of one.")],
    photos: Photos,
    output: Annotated[Path, Option("--output", "-o", metavar="TABLE", help="The CSV file to write.")],
    subjects: Annotated[
        Path | None, Option(metavar="TABLE", help="Tells each new face's group, if the taxonomy has groups.")
    ] = None,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="That table's column of groups. [default: as in the study]")
    ] = None,
    id_pattern: shared.IdPattern = None,
    id_column: shared.IdColumn = None,
    landmarks: Landmarks = None,
    dlib_model: DlibModel = None,
    jobs: shared.Jobs = None,
) -> None:
    """Place new faces in a taxonomy."""
    table = call("assign", locals())
    coded = table[table.status != "failed"]
    far = coded[coded.filter(regex="_far$").any(axis=1)].id.nunique()
    typer.echo(
        f"Coded {counted(coded.id.nunique(), 'photo')}; {far:,} with a part that is far from every type; "
        f"{len(table) - len(coded):,} failed. Wrote {output}."
    )
    if coded.id.duplicated().any():
        typer.echo(
            "Each photo has a row for every group. To code it in its own group alone, give --subjects."
        )


@app.command()
def composite(
    study: shared.StudyFolder,
    code: Annotated[str, Argument(metavar="CODE", help="A face code, such as W-M01N01E01.")],
    output: Annotated[Path, Option("--output", "-o", metavar="IMAGE", help="The PNG file to write.")],
) -> None:
    """Blend the types of a code into the group's average face."""
    call("composite", locals())
    typer.echo(f"Wrote {output}.")


@app.command()
def survey(
    study: shared.StudyFolder,
    more: Annotated[list[Path] | None, Argument(metavar="FILE", hidden=True)] = None,
    answers: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE...",
            help="Raters' saved answers, added to earlier ones, or a folder of them, to tabulate.",
        ),
    ] = None,
    targets: Annotated[
        int | None, Option(metavar="N", help="Parts to judge, for each group and kind of part. [default: 15]")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="The seed of the targets and their order.")] = None,
) -> None:
    """Write the human validation survey, or tabulate its answers."""
    # An option takes one value, so the rest of `--answers a b c` arrive as arguments.
    if more and not answers:
        raise InputError(f"{more[0]} was not expected. Put --answers before the files of answers.")
    call(
        "survey",
        {"study": study, "answers": [*(answers or []), *(more or [])], "targets": targets, "seed": seed},
    )
