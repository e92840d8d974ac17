"""`epicausal backtest`."""

from typing import Any

import click

from epicausal.cli.forecast import model_options
from epicausal.cli.options import Command, data_options, print_notes, worker_options


@click.command(cls=Command)
@model_options
@click.option("--origins", metavar="N", type=int, help="Use the last N origins. [default: all after the first third]")
@click.option("--out", metavar="DIR", help="Write backtest.csv and backtest_scores.csv.")
@worker_options
@data_options
def backtest(data: str | None, **options: Any) -> None:
    """Score past forecasts beside "the last value".

    Each forecast uses only the periods up to its origin. If DATA holds several releases, in a column such as as_of,
    each forecast uses only its own release.
    """
    from epicausal.api.backtest import backtest as run

    result = run(data, **options)
    print_notes(result.notes)
    click.echo(result)
