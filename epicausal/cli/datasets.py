"""`epicausal datasets`."""

import click


@click.command()
@click.argument("name", required=False)
@click.option("--out", metavar="DIR", help="Write every card, and the example as CSV, into this folder.")
def datasets(name: str | None, out: str | None) -> None:
    """List the named data sets, or show the card of one."""
    from epicausal.api import catalogue

    if out is not None:
        catalogue.write_cards(out)
    click.echo(catalogue.describe_datasets(name))
