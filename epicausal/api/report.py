"""`report`: results as an HTML page and a PDF."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from epicausal.errors import EpicausalError, unknown_name
from epicausal.files import PathLike, atomic_folder
from epicausal.pipelines.labels import Labels, read_labels
from epicausal.pipelines.report import Source, document_of, folder_of, results_in
from epicausal.pipelines.report import companions as companions

FORMATS = ("html", "pdf")


def report(
    *sources: Source | Sequence[Source],
    out: PathLike | None = None,
    format: str | Sequence[str] | None = None,
    title: str | None = None,
    labels: Labels = None,
) -> list[Path]:
    """Write `report.html` and `report.pdf`, both or neither, and return their paths.

    Args:
        *sources: Estimates, forecasts, saved files, or folders that `out` wrote. Several estimates appear side by side.
        out: A folder. By default the first source's, or for results in memory the current one.
        format: `html` or `pdf`, to write only that one.
        title: By default the question that the report answers.
        labels: The words to use for columns, beside those that the results have.

    Example:
        >>> result = ec.estimate("example", treatment="policy", outcome="cases")
        >>> [path.name for path in ec.report(result, out="briefing", format="html")]
        ['report.html']
    """
    given = [each for source in sources for each in (source if isinstance(source, list | tuple) else [source])]
    if not given:
        raise EpicausalError("There is nothing to report. Give an estimate, a forecast, or a folder that holds one.")
    formats = dict.fromkeys([format] if isinstance(format, str) else format or FORMATS)
    if strangers := [name for name in formats if name not in FORMATS]:
        raise unknown_name("format", strangers[0], FORMATS)
    words = read_labels(labels)
    results = [result for source in given for result in results_in(source)]

    from epicausal.reporting import render

    document = document_of(results, words)
    document = replace(document, title=title or document.title)
    folder = folder_of(given) if out is None else Path(out)
    with atomic_folder(folder) as scratch:
        for name in formats:
            (scratch / f"report.{name}").write_bytes(getattr(render, name)(document))
    return [folder / f"report.{name}" for name in formats]
