"""`epicausal panel`."""

from typing import Any

import click

from epicausal.choices import READING
from epicausal.cli.options import Command, print_notes, reading_options


@click.command(cls=Command)
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--out", metavar="FILE", help="Write the panel here, as .csv, .parquet or .nc.")
@click.option("--step", type=click.Choice(READING["step"]), default="week", show_default=True, help="The period.")
@click.option("--population", metavar="COL", help="The people, for --per.  [default: a column named population]")
@reading_options
def panel(files: tuple[str, ...], out: str | None, **options: Any) -> None:
    """Join sources into one weekly panel, and describe it."""
    from epicausal.api import data

    joined = data.read_panel(files, **options)
    print_notes(data.notes(joined))
    if out is not None:
        data.write_panel(joined, out)
    click.echo(data.describe_panel(joined))
