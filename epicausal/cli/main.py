"""The `epicausal` command."""

import atexit
import gc
import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from epicausal import __version__
from epicausal.cli.options import print_notes
from epicausal.errors import EpicausalError, MissingFont, background
from epicausal.files import all_or_none, own_inputs
from epicausal.folders import SUPERSEDED

COMMANDS = ("estimate", "forecast", "backtest", "scenario", "discover", "report", "panel", "datasets")


class Refusal(click.ClickException):
    exit_code = 2


@contextmanager
def _one_font_note() -> Iterator[None]:
    """However many files lack a font, say so once."""
    notes: set[str] = set()
    usual = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any) -> None:
        if category is MissingFont:
            notes.add(str(message))
        else:
            usual(message, category, *place)

    with warnings.catch_warnings(action="always", category=MissingFont):
        warnings.showwarning = show  # type: ignore[assignment]
        yield
    print_notes(notes)


class Commands(click.Group):
    """Finds each command in its module, writes all of its files or none, and turns refusals into exit status 2."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"epicausal.cli.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None

    def resolve_command(self, ctx: click.Context, args: list[str]) -> tuple[Any, Any, list[str]]:
        """Click would keep the last of a repeated option, and drop the others in silence."""
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None:
            given = command.make_parser(click.Context(command, resilient_parsing=True)).parse_args(list(rest))[2]
            for option in given:
                if (
                    isinstance(option, click.Option)
                    and not (option.multiple or option.is_flag)
                    and given.count(option) > 1
                ):
                    raise Refusal(f"{option.opts[0]} is given more than once, but takes one value. Give it once.")
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            # Redirected output on Windows has a code page that may lack the letters of a region's name.
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        with background() as notes:
            try:
                with _one_font_note(), own_inputs(), all_or_none() as batch:
                    outcome = super().invoke(ctx)
            except EpicausalError as error:
                print_notes(list(notes))
                raise Refusal(str(error)) from error
        print_notes(
            f"{path} is of an earlier analysis. It was moved to {path.parent / SUPERSEDED}." for path in batch.set_aside
        )
        return outcome


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__)
def main() -> None:
    """Did a policy change an epidemic, through what, and is the effect wearing off?

    \b
    Try it on the built-in example:
      epicausal estimate --treatment policy --outcome cases
    See what a file holds:
      epicausal panel FILE
    Which measures worked?
      epicausal estimate FILE --outcome COL --treatment COL --treatment COL
    What did a vaccine or a ban change?
      epicausal estimate FILE --outcome COL --treatment COL --control COL
    Where are cases growing this week?
      epicausal forecast FILE --outcome COL --state state.nc

    Add --out DIR --report to `estimate` or `forecast` for tables and a report.
    """
    # The libraries' imports make objects by the hundred thousand, which the collector would search again and again.
    gc.set_threshold(30_000)
    atexit.register(gc.freeze)
