"""`epicausal report`."""

from typing import Any

import click

report_option = click.option(
    "--report",
    is_flag=True,
    help="Also write report.html and report.pdf: into --out, of all its results, or else into this folder.",
)


def write_report(result: Any, out: str | None) -> None:
    """What `--report` does. The paths go to standard error, since the result has standard output."""
    from epicausal.api.report import report as write

    for path in write(result if out is None else out):
        click.echo(f"Wrote {path}", err=True)


@click.command()
@click.argument("folders", metavar="DIR...", nargs=-1, required=True)
@click.option("--format", type=click.Choice(["html", "pdf"]), multiple=True, help="Write only this.  [default: both]")
@click.option("--title", metavar="TEXT", help="The report's title.  [default: the question that it answers]")
@click.option("--out", metavar="DIR", help="Write the report here.  [default: the first DIR]")
def report(folders: tuple[str, ...], **options: Any) -> None:
    """Write report.html and report.pdf from saved results.

    Each DIR is a folder that `estimate --out` or `forecast --out` wrote. Several estimates appear side by side.
    """
    from epicausal.api.report import report as write

    for path in write(folders, **options):
        click.echo(path)
