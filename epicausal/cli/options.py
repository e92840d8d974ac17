"""What the commands that read data share."""

from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import Any

import click

from epicausal.choices import READING
from epicausal.errors import keep_in_mind


def together[Command: Callable[..., Any]](*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """One decorator that adds several options, in their order."""
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)


class ReadingOption(click.Option):
    """Its keyword goes straight to `read_panel`."""


class Command(click.Command):
    """Lists the options for reading apart, since few files need any."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        every = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        for title, reading in (("Options", False), ("Options for reading the data", True)):
            options = [each for each in every if isinstance(each, ReadingOption) == reading]
            with formatter.section(title):
                formatter.write_dl([row for each in options if (row := each.get_help_record(ctx))])


_reading = partial(click.option, cls=ReadingOption)
reading_options = together(
    _reading("--region", metavar="COL", help="The column that names the regions, if it is not obvious."),
    _reading("--time", metavar="COL", help="The column of dates, weeks or period numbers, if it is not obvious."),
    _reading("--regions", metavar="NAMES", multiple=True, help="Keep these regions. Separate them with commas."),
    _reading("--start", metavar="DATE", help="Keep the periods dated from this day on."),
    _reading("--end", metavar="DATE", help="Keep the periods dated up to this day."),
    _reading("--where", metavar="COL=VALUE", multiple=True, help="Keep these rows. COL!=VALUE drops them."),
    _reading("--keep-aggregates", is_flag=True, help="Keep regions that are sums of others, such as World."),
    _reading("--per", metavar="PEOPLE", type=float, help="Turn counts into rates per this many people."),
    _reading("--cumulative", metavar="COL", multiple=True, help="This column is a running total: use its changes."),
    _reading("--incident", metavar="COL", multiple=True, help="This column holds new events: add its days up."),
    _reading("--mean", metavar="COL", multiple=True, help="This column is a level, such as beds: average it."),
    _reading("--absent", type=click.Choice(READING["absent"]), help="What a region and period with no row means."),
    _reading("--missing", metavar="[COL=]CODE", multiple=True, help="This code stands for no value, such as 999."),
    _reading("--line-list", is_flag=True, help="Each row is one case: count them into the column cases."),
    _reading(
        "--reports",
        type=click.Choice(READING["reports"]),
        help="Whether each report of a period gives its total so far, or only what was added.",
    ),
    _reading("--wide", is_flag=True, help="Each column beside the time is a region."),
    _reading("--date-order", type=click.Choice(READING["date_order"]), help="How to read 01/02/2020."),
    _reading("--timezone", metavar="NAME", help="Date times of day by this zone's clock, such as Asia/Tokyo."),
    _reading("--weeks", type=click.Choice(READING["weeks"]), help="The system of numbered weeks."),
    _reading("--week-date", type=click.Choice(READING["week_date"]), help="The end of its week that a date marks."),
    _reading("--decimal", type=click.Choice(READING["decimal"]), help="The decimal mark, for numbers such as 1.234."),
    _reading("--encoding", metavar="NAME", help="The text encoding, such as cp1250."),
    _reading("--sheet", metavar="NAME", help="The table to read, in a file that holds several."),
)


data_options = together(click.argument("data", required=False), reading_options)
label_option = click.option("--label", "labels", metavar="COL=TEXT", multiple=True, help="Your words for a column.")
worker_options = together(
    click.option("--jobs", type=int, metavar="N", help="Run many fits in N processes; -1 uses every core."),
    click.option("--scheduler", metavar="ADDRESS", help="Run them on this Dask cluster instead."),
)


def print_notes(notes: Iterable[str]) -> None:
    """Print notes to standard error. A later refusal does not repeat them."""
    keep_in_mind(())
    for note in notes:
        click.echo(f"Note: {note}", err=True)
