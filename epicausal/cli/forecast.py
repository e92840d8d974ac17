"""`epicausal forecast`."""

from typing import Any

import click

from epicausal.choices import FORECAST_METHODS, READING, SCALES
from epicausal.cli.options import data_options, print_notes, together
from epicausal.cli.report import report_option, write_report

# `backtest` has these too.
model_options = together(
    click.option("--outcome", metavar="COL", required=True, help="The column to forecast, such as new cases."),
    click.option("--horizon", metavar="N", default=4, show_default=True, help="How many periods ahead."),
    click.option(
        "--method",
        type=click.Choice(FORECAST_METHODS),
        default="combined",
        show_default=True,
        help="ModePlait with three other forecasters, weighted by their recent errors, or ModePlait alone.",
    ),
    click.option(
        "--step",
        type=click.Choice(READING["step"]),
        default="week",
        show_default=True,
        help="Whether daily data are summed into weeks, or forecast day by day.",
    ),
    click.option(
        "--scale",
        type=click.Choice(SCALES),
        default="auto",
        show_default=True,
        help="log is for counts and rates. auto uses it unless negative values are common.",
    ),
)


@click.command()
@model_options
@click.option("--state", metavar="FILE", help="Carry on from this file, if it exists, and bring it up to date.")
@click.option("--out", metavar="DIR", help="Write forecast.csv, shifts.csv, modes.csv, forecast.png and forecast.nc.")
@report_option
@click.option("--hub", metavar="FILE", help="Write a FluSight model-output file.")
@click.option("--hub-target", metavar="NAME", default="wk inc flu hosp", show_default=True, help="Its target.")
@data_options
def forecast(data: str | None, out: str | None, report: bool, hub: str | None, hub_target: str, **options: Any) -> None:
    """Forecast each region, and flag shifts in its growth.

    DATA is a file or a data set's name. Left out, it is a simulated epidemic.
    """
    from epicausal.api.forecast import forecast as run

    result = run(data, out=out, **options)
    print_notes(result.notes)
    if hub:
        result.write_hub(hub, hub_target)
    click.echo(result)
    if report:
        write_report(result, out)
