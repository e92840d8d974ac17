"""`epicausal estimate`."""

import json
from typing import Any

import click

from epicausal.choices import ACTS_ON, COURSES, GRAPH_METHODS, READING, SCALES
from epicausal.cli.forecast import incomplete_option
from epicausal.cli.options import Command, data_options, label_option, print_notes, worker_options
from epicausal.cli.report import report_option, write_report


@click.command(cls=Command)
@click.option("--treatment", metavar="COL", required=True, multiple=True, help="The policy. Repeat to compare several.")
@click.option("--outcome", metavar="COL", required=True, help="What it should change, such as new cases.")
@click.option("--mediator", "mediators", metavar="COL", multiple=True, help="What it may act through. Repeat for more.")
@click.option("--no-mediators", is_flag=True, help="Leave out the mediators that a named data set declares.")
@click.option("--ordered", is_flag=True, help="The mediators are listed causes first.")
@click.option("--covariate", "covariates", metavar="COL", multiple=True, help="Adjust for this. Repeat for more.")
@click.option(
    "--signal",
    "signals",
    metavar="COL",
    multiple=True,
    help="Counts that run ahead of the outcome.  [default: cases, for deaths or admissions]",
)
@click.option("--no-signals", is_flag=True, help="Leave out the default signal.")
@click.option(
    "--control",
    "controls",
    metavar="COL",
    multiple=True,
    help="A series that the policy does not touch. Patterns work.",
)
@click.option("--no-controls", is_flag=True, help="Leave out a data set's own control series.")
@click.option("--modifier", "modifiers", metavar="COL", multiple=True, help="A trait by which the effect may differ.")
@click.option("--neighbours", metavar="FILE", help="Pairs of region and neighbour, for effects that cross borders.")
@click.option("--weights", metavar="COL", help="Weigh regions by this in averages.")
@click.option("--cluster", metavar="COL", help="Groups of regions that set policy together.  [default: from the data]")
@click.option("--population", metavar="COL", help="Bounds cases averted.  [default: a column named population]")
@click.option(
    "--method",
    type=click.Choice(GRAPH_METHODS),
    default="basis",
    show_default=True,
    help="vae adds a dose curve or learned scales; dynamo fits local windows.",
)
@click.option(
    "--scale", type=click.Choice(SCALES), default="auto", show_default=True, help="auto takes logs of counts."
)
@click.option(
    "--acts-on",
    type=click.Choice(ACTS_ON),
    default="auto",
    show_default=True,
    help="The outcome's growth, as in an epidemic, or its level, as with a vaccine.",
)
@click.option(
    "--course", type=click.Choice(COURSES), default="auto", show_default=True, help="Of the effect over time."
)
@click.option("--reporting-delay", metavar="MEAN[,SD]", help="Days from infection to the outcome.  [default: learned]")
@click.option("--generation-time", metavar="MEAN[,SD]", help="Days between infections. Gives the effect on R.")
@click.option("--step", type=click.Choice(READING["step"]), help="The period of daily data.  [default: week]")
@click.option("--phase-in", type=int, metavar="N", help="Periods after adoption that the overall effect leaves out.")
@click.option("--delay", type=int, metavar="N", help="Periods to the first horizon.  [default: 1 for growth, else 0]")
@click.option(
    "--lags", type=int, metavar="N", help="Recent periods with their own weight in the history.  [default: 3]"
)
@click.option(
    "--horizon", type=int, metavar="N", help="Periods over which to follow a change.  [default: 4, or 28 days]"
)
@incomplete_option
@click.option("--checks", is_flag=True, help="Also run the slow checks: placebos and other specifications.")
@click.option("--by", metavar="COL", help="One estimate for each value of this column, such as an age group.")
@label_option
@worker_options
@click.option("--seed", type=int, metavar="N", default=0, show_default=True, help="For the VAE and the placebos.")
@click.option("--device", default="cpu", show_default=True, help="The torch device for the VAE.")
@click.option("--out", metavar="DIR", help="Write effects.csv, summary.json, effect.png and result.nc here.")
@report_option
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@data_options
def estimate(data: str | None, out: str | None, report: bool, as_json: bool, step: str | None, **options: Any) -> None:
    """Estimate a policy's effect over time, and what it acts through.

    DATA is a file, or a name from `epicausal datasets`. Left out, it is a simulated example.
    """
    from epicausal.api.estimate import estimate as run

    for role in ("mediators", "signals", "covariates", "controls", "modifiers"):
        if (none := options.pop(f"no_{role}", False)) and options[role]:
            raise click.UsageError(f"Give --{role[:-1]} or --no-{role}, not both.")
        options[role] = options[role] or (() if none else None)
    result = run(data, out=out, **options, **{"step": step} if step else {})
    print_notes(result.summary.notes)
    click.echo(json.dumps(result.summary, indent=2) if as_json else repr(result))
    if report:
        write_report(result, out)
