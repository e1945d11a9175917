"""The command for trait studies."""

from typing import Annotated, Any

import typer
from typer import Option

from featurex.cli import shared
from featurex.cli.calling import call

app = typer.Typer()

_TRAITS = (
    "Columns, with commas between. `iq:75` cuts at 75, a bare column at its median; `16pf` is all 20 factors."
)
_FEATURES = (
    "Any of structural, appearance, cropped, hog, lbp, gabor, gist, sift, sift_landmarks, fused, shape, "
    "fingerprint. [default: structural,appearance]"
)
Traits = Annotated[str | None, Option(metavar="LIST", help=_TRAITS)]


def of_traits(
    features: Annotated[str | None, Option(metavar="LIST", help=_FEATURES)] = None,
    group: shared.Group = None,
    covariates: shared.Covariates = None,
    repeats: Annotated[int, Option(metavar="N", help="Repeats of the 10-fold cross-validation.")] = 30,
    permutations: Annotated[
        int | None, Option(metavar="N", help="Permutations for each test. [default: 9999 or more]")
    ] = None,
    seed: shared.Seed = 0,
) -> None: ...


@app.command()
@shared.with_flags(of_traits, shared.linking, shared.running)
def traits(study: shared.StudyFolder, traits: Traits, source: shared.Source = None, **flags: Any) -> None:
    """Classifier and regressor banks, with verdicts."""
    call("traits", locals())
