"""`report`: results as an HTML page and a PDF."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from epicausal.api.estimate_result import Estimate
from epicausal.api.forecast_result import Forecast
from epicausal.api.load import load
from epicausal.errors import EpicausalError, unknown_name
from epicausal.files import PathLike, atomic_folder

Source = Estimate | Forecast | PathLike

FORMATS = ("html", "pdf")
SAVED = ("result.nc", "forecast.nc")


def report(
    *sources: Source | Sequence[Source],
    out: PathLike | None = None,
    format: str | Sequence[str] | None = None,
    title: str | None = None,
) -> list[Path]:
    """Write `report.html` and `report.pdf`, both or neither, and return their paths.

    A source is an estimate, a forecast, a saved file, or a folder that `--out` wrote. Several estimates appear side by
    side. `out` is by default the first source's folder, or for results in memory the current one.
    `format` is `html` or `pdf`, to write only that one.
    """
    given = [each for source in sources for each in (source if isinstance(source, list | tuple) else [source])]
    if not given:
        raise EpicausalError("There is nothing to report. Give an estimate, a forecast, or a folder that holds one.")
    formats = dict.fromkeys([format] if isinstance(format, str) else format or FORMATS)
    if strangers := [name for name in formats if name not in FORMATS]:
        raise unknown_name("format", strangers[0], FORMATS)
    results = [result for source in given for result in _results(source)]

    from epicausal.reporting import render
    from epicausal.reporting.compose import compose

    views = [result.view for result in results if isinstance(result, Estimate)]
    document = compose(views, [result for result in results if isinstance(result, Forecast)])
    document = replace(document, title=title or document.title)
    folder = _folder(given) if out is None else Path(out)
    with atomic_folder(folder) as scratch:
        for name in formats:
            (scratch / f"report.{name}").write_bytes(getattr(render, name)(document))
    return [folder / f"report.{name}" for name in formats]


def _results(source: object) -> list[Estimate | Forecast]:
    if isinstance(source, Estimate | Forecast):
        return [source]
    if not isinstance(source, str | os.PathLike):
        raise EpicausalError(f"A {type(source).__name__} has no report. Give an estimate or a forecast.")
    if Path(source).is_file():
        return _results(load(source))
    if not (saved := [path for name in SAVED if (path := Path(source, name)).is_file()]):
        raise EpicausalError(
            f"There is no {' or '.join(SAVED)} in {source}. Give a folder that estimate or forecast wrote with --out."
        )
    return [result for path in saved for result in _results(path)]


def _folder(sources: Sequence[object]) -> Path:
    first = next((Path(source) for source in sources if isinstance(source, str | os.PathLike)), Path())
    return first.parent if first.is_file() else first
