"""The main job."""

from typing import Any

import typer

from featurex.cli import shared
from featurex.cli.calling import call
from featurex.cli.photos import Photos, of_extraction
from featurex.cli.taxonomy import of_taxonomy
from featurex.cli.traits import Traits, of_traits

app = typer.Typer()


@app.command()
@shared.with_flags(shared.linking, of_traits, of_taxonomy, of_extraction, shared.running)
def run(photos: Photos, study: shared.Output, traits: Traits = None, **flags: Any) -> None:
    """The main job: extract, taxonomy, then traits."""
    call("run", locals())
