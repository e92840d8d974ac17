"""`epicausal forecast`."""

from typing import Any

import click

from epicausal.choices import FORECAST_METHODS, READING, SCALES
from epicausal.cli.options import Command, data_options, label_option, print_notes, together
from epicausal.cli.report import report_option, write_report

incomplete_option = click.option(
    "--incomplete",
    metavar="N",
    type=int,
    help="The last N periods are not fully reported. Data with releases or report dates need no such option.",
)
# `backtest` has these too.
model_options = together(
    click.option("--outcome", metavar="COL", required=True, help="The column to forecast, such as new cases."),
    click.option("--horizon", metavar="N", default=4, show_default=True, help="How many periods ahead."),
    click.option(
        "--method",
        type=click.Choice(FORECAST_METHODS),
        default="combined",
        show_default=True,
        help="Pretrained networks, ModePlait and other forecasters, mixed by their recent scores, or ModePlait alone.",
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
    incomplete_option,
    click.option(
        "--indicator", "indicators", metavar="COL", multiple=True, help="A series that leads the outcome. Repeatable."
    ),
)


@click.command(cls=Command)
@model_options
@click.option("--generation-time", metavar="MEAN[,SD]", help="In days. With it, growth is also given as R.")
@label_option
@click.option("--state", metavar="FILE", help="Carry on from this file, if it exists, and bring it up to date.")
@click.option("--out", metavar="DIR", help="Write the tables as CSV, with forecast.png and forecast.nc.")
@report_option
@click.option("--hub", metavar="FILE", help="Write a FluSight, COVID-19 or RSV hub file: CSV, or .parquet.")
@click.option("--hub-target", metavar="NAME", default="wk inc flu hosp", show_default=True, help="Its target.")
@data_options
def forecast(data: str | None, out: str | None, report: bool, hub: str | None, hub_target: str, **options: Any) -> None:
    """Nowcast and forecast each region, and measure its growth.

    DATA is a file or a data set's name. Left out, it is a simulated epidemic.
    """
    from epicausal.api.forecast import forecast as run

    result = run(data, out=out, **options)
    print_notes(result.notes)
    if hub:
        result.write_hub(hub, hub_target)
        print_notes(result.hub_notes())
    click.echo(result)
    if report:
        write_report(result, out)
