"""How a command calls its method of `Study`."""

from typing import Any

import typer


def call(method: str, arguments: dict[str, Any]) -> Any:
    """Pass a command's arguments to the method of that name, and print its findings."""
    from featurex.study import Result, Study

    options = {name: value for name, value in arguments.items() if name != "flags"} | arguments.get(
        "flags", {}
    )
    study = Study(options.pop("study"), options.pop("jobs", None), scheduler=options.pop("scheduler", None))
    outcome = getattr(study, method)(**options)
    results = [
        each
        for each in (outcome.values() if isinstance(outcome, dict) else [outcome])
        if isinstance(each, Result)
    ]
    for result in results:
        typer.echo(f"\n{result.section['title'] if result.section else 'Inputs'}")
        for finding in result.findings:
            typer.echo(f"  {finding}")
    if results:
        typer.echo(f"\nOpen {study.path / 'report.html'} and {study.path / 'quality.html'}.")
    return outcome
