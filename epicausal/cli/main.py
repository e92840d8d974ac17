"""The `epicausal` command."""

import atexit
import gc
from importlib import import_module
from typing import Any

import click

from epicausal import __version__
from epicausal.errors import EpicausalError

COMMANDS = ("estimate", "forecast", "backtest", "discover", "report", "panel", "datasets")


class Refusal(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    """Finds each command in the module of its name, and turns refusals into exit status 2."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"epicausal.cli.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except EpicausalError as error:
            raise Refusal(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__)
def main() -> None:
    """Did a policy change an epidemic, through what, and is the effect wearing off?

    Try it on the built-in example: epicausal estimate --treatment policy --outcome cases
    """
    # The libraries' imports make objects by the hundred thousand, which the collector would search again and again.
    gc.set_threshold(30_000)
    atexit.register(gc.freeze)
