"""`epicausal scenario`."""

from typing import Any

import click

from epicausal.cli.forecast import incomplete_option
from epicausal.cli.options import label_option, print_notes
from epicausal.cli.report import report_option, write_report


@click.command(short_help="Forecast under a change of policy, beside no change.")
@click.argument("folder", metavar="DIR")
@click.option("--set", "changes", metavar="COL=VALUE", multiple=True, required=True, help="A treatment's new value.")
@click.option("--from", "start", metavar="DATE", help="The day of the change.  [default: the period after the data]")
@click.option("--horizon", metavar="N", default=8, show_default=True, help="How many periods ahead.")
@incomplete_option
@label_option
@click.option("--out", metavar="DIR", help="Write scenario.csv, scenario.png and scenario.nc.")
@report_option
def scenario(folder: str, changes: tuple[str, ...], out: str | None, report: bool, **options: Any) -> None:
    """Forecast the coming weeks under a change of policy, beside no change.

    DIR is a folder that `estimate --out` wrote.
    """
    from epicausal.api.scenario import scenario as run

    result = run(folder, changes, out=out, **options)
    print_notes(result.notes)
    click.echo(result)
    if report:
        write_report(result, out)
