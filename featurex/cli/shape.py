"""Commands for shape statistics."""

from typing import Annotated, Any

import typer
from typer import Option

from featurex.cli import shared
from featurex.cli.calling import call

app = typer.Typer()

Permutations = Annotated[int, Option(metavar="N", help="Permutations for each test.")]


def of_shapes(
    symmetric: Annotated[
        bool | None,
        Option(
            "--symmetric/--original",
            help="Average each shape with its mirror image. [default: only scans]",
            show_default=False,
        ),
    ] = None,
    source: shared.Source = None,
    seed: shared.Seed = 0,
) -> None: ...


@app.command()
@shared.with_flags(of_shapes, shared.linking, shared.running)
def signature(
    study: shared.StudyFolder,
    traits: Annotated[
        str,
        Option(metavar="LIST", help="Columns or measures, with commas between; `16pf` is all 20 factors."),
    ],
    group: shared.Group = None,
    covariates: shared.Covariates = None,
    max_components: Annotated[int, Option(metavar="N", help="The most PLS components to try.")] = 20,
    permutations: Permutations = 1000,
    **flags: Any,
) -> None:
    """PLS and PCA association of shape with scores."""
    call("signature", locals())


@app.command()
@shared.with_flags(of_shapes, shared.linking, shared.running)
def dimorphism(
    study: shared.StudyFolder,
    sex: Annotated[str, Option(metavar="COLUMN", help="A column with two levels.")],
    height: Annotated[
        str | None, Option(metavar="COLUMN", help="Body height in one unit, to remove allometry.")
    ] = None,
    age: Annotated[
        str | None, Option(metavar="COLUMN", help="Age, to match pairs and balance the folds.")
    ] = None,
    positive: Annotated[
        str | None, Option(metavar="LEVEL", help="The level that scores positive. [default: male]")
    ] = None,
    within_sex: Annotated[
        bool, Option("--within-sex", help="Take the slope on height within the sexes.")
    ] = False,
    components: Annotated[
        int | None, Option(metavar="N", help="Principal components to keep. [default: by parallel analysis]")
    ] = None,
    group: shared.Group = None,
    permutations: Permutations = 1000,
    **flags: Any,
) -> None:
    """Regression and CVA scores, and Procrustes ANOVA."""
    call("dimorphism", locals())


@app.command()
@shared.with_flags(shared.linking, shared.running)
def measure(
    study: shared.StudyFolder, group: shared.Group = None, source: shared.Source = None, **flags: Any
) -> None:
    """fWHR, asymmetry, averageness and other measures."""
    call("measure", locals())


@app.command()
@shared.with_flags(of_shapes, shared.linking, shared.running)
def average(
    study: shared.StudyFolder,
    group: shared.Group = None,
    traits: Annotated[
        str | None, Option(metavar="LIST", help="Make composites of these columns' low and high scorers.")
    ] = None,
    extremes: Annotated[
        int | None, Option(metavar="N", help="Subjects in each composite. [default: a quarter, at least 10]")
    ] = None,
    between: Annotated[
        str | None, Option(metavar="A,B", help="Transform along the difference from average A to average B.")
    ] = None,
    along: Annotated[
        str | None, Option(metavar="COLUMN", help="Transform along the vector fitted to this column.")
    ] = None,
    covariates: Annotated[
        str | None, Option(metavar="LIST", help="Columns that the fitted vector holds constant.")
    ] = None,
    transform: Annotated[
        str | None, Option(metavar="IDS", help="Faces or subjects to transform, besides the average.")
    ] = None,
    amounts: Annotated[
        str | None,
        Option(
            metavar="LIST", help="Multiples of the direction. [default: -0.5,0.5 of a difference; -2,2 SD]"
        ),
    ] = None,
    shape_only: Annotated[
        bool, Option("--shape-only", help="Transform photos' shape, and not their colour.")
    ] = False,
    **flags: Any,
) -> None:
    """Average faces, composites and transforms."""
    call("average", locals())
