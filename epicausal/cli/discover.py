"""`epicausal discover`."""

from typing import Any

import click

from epicausal.choices import GRAPH_METHODS, READING, SCALES, SOLVERS
from epicausal.cli.options import Command, data_options, print_notes, worker_options


@click.command(cls=Command)
@click.option("--variable", "variables", metavar="COL", multiple=True, help="A column of the graph. Default: all.")
@click.option("--treatment", metavar="COL", help="This column has no parents.")
@click.option("--outcome", metavar="COL", help="This column has no children in its own period.")
@click.option(
    "--require", "required", metavar="CAUSE EFFECT", nargs=2, multiple=True, help="Keep this same-period edge."
)
@click.option(
    "--forbid", "forbidden", metavar="CAUSE EFFECT", nargs=2, multiple=True, help="Rule this edge out at every lag."
)
@click.option("--order", metavar="COL", multiple=True, help="Repeat to give the same-period order, causes first.")
@click.option("--method", type=click.Choice(GRAPH_METHODS), default="basis", show_default=True)
@click.option("--lags", type=int, metavar="N", help="Periods of history. Default: chosen from the data, up to 4.")
@click.option("--scale", type=click.Choice(SCALES), default="auto", help="auto takes logs of counts.")
@click.option("--step", type=click.Choice(READING["step"]), help="For daily data. Default: weeks if there are counts.")
@click.option("--equal-variances", is_flag=True, help="All noise variances are known to be equal, in the data's units.")
@click.option("--nonlinear", is_flag=True, help="dynamo: fit neural networks in place of lines.")
@click.option("--solver", type=click.Choice(SOLVERS), default="search", help="dynamo: lagrangian is the paper's.")
@click.option(
    "--bandwidth", type=float, metavar="SHARE", help="dynamo: a window's half-width. Default: cross-validated."
)
@click.option("--seed", type=int, default=0, metavar="N", help="For vae and --nonlinear.")
@click.option("--device", default="cpu", metavar="NAME", help="The torch device, for vae and --nonlinear.")
@click.option("--at", metavar="TIME", multiple=True, help="Draw this period's graph in graphs.png.")
@click.option("--out", metavar="DIR", help="Write edges.csv, graphs.png, strengths.png, graph.json and graph.nc here.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary and the edges as JSON.")
@worker_options
@data_options
def discover(data: str | None, at: tuple[str, ...], out: str | None, as_json: bool, **options: Any) -> None:
    """Find how the variables drive each other, period by period.

    DATA is a file or a data set's name, with many regions or one long series.
    """
    from epicausal.api.discover import discover as find

    if at and not out:
        raise click.UsageError("--at chooses the periods of graphs.png, so it needs --out.")
    result = find(data, at=at, out=out, **options)
    print_notes(result.summary.notes)
    click.echo(result.to_json() if as_json else result)
