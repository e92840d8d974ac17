"""`epicausal estimate`."""

import json
from typing import Any

import click

from epicausal.choices import GRAPH_METHODS, SCALES
from epicausal.cli.options import data_options, print_notes, worker_options
from epicausal.cli.report import report_option, write_report


@click.command()
@click.option("--treatment", metavar="COL", required=True, help="The policy.")
@click.option("--outcome", metavar="COL", required=True, help="What it should change, such as new cases.")
@click.option("--mediator", "mediators", metavar="COL", multiple=True, help="What it may act through. Repeat for more.")
@click.option("--no-mediators", is_flag=True, help="Leave out the mediators that a named data set declares.")
@click.option("--ordered", is_flag=True, help="The mediators are listed causes first.")
@click.option("--covariate", "covariates", metavar="COL", multiple=True, help="Adjust for this. Repeat for more.")
@click.option("--cluster", metavar="COL", help="Groups of regions that set policy together.  [default: from the data]")
@click.option("--population", metavar="COL", help="Bounds cases averted.  [default: a column named population]")
@click.option("--method", type=click.Choice(GRAPH_METHODS), default="basis", show_default=True)
@click.option("--scale", type=click.Choice(SCALES), default="auto", show_default=True)
@click.option("--delay", type=int, help="Periods until the outcome responds.  [default: 1 for counts, else 0]")
@click.option("--lags", type=int, help="Periods of history in the model.  [default: from the data]")
@click.option("--horizon", type=int, default=4, show_default=True, help="Periods over which to follow a change.")
@click.option("--checks", is_flag=True, help="Also run the slow checks: placebos and other specifications.")
@click.option("--by", metavar="COL", help="One estimate for each value of this column, such as an age group.")
@worker_options
@click.option("--seed", type=int, default=0, show_default=True, help="For the VAE and the placebos.")
@click.option("--device", default="cpu", show_default=True, help="The torch device for the VAE.")
@click.option("--out", metavar="DIR", help="Write effects.csv, summary.json, effect.png and result.nc here.")
@report_option
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@data_options
def estimate(
    data: str | None, out: str | None, report: bool, as_json: bool, no_mediators: bool, **options: Any
) -> None:
    """Estimate a policy's effect over time, and what it acts through.

    DATA is a file, or a name from `epicausal datasets`. Left out, it is a simulated example.
    """
    from epicausal.api.estimate import estimate as run

    if no_mediators and options["mediators"]:
        raise click.UsageError("Give --mediator or --no-mediators, not both.")
    if report and options["by"]:
        raise click.UsageError("With --by, give --out DIR, then run epicausal report on the groups' folders in it.")
    options["mediators"] = options["mediators"] or (() if no_mediators else None)
    options["covariates"] = options["covariates"] or None
    result = run(data, out=out, **options)
    print_notes(result.summary["notes"])
    click.echo(json.dumps(result.summary, indent=2) if as_json else repr(result))
    if report:
        write_report(result, out)
