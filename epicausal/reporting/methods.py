"""Where a result came from: the changes to the data, the credit and the command."""

import shlex

from epicausal.reporting.document import Block, Bullets, Entry, Text
from epicausal.summaries.common import Provenance


def provenance(details: Provenance) -> list[Block]:
    """Where the data came from, what was dropped or changed, and how to repeat the run."""
    notes = details.notes
    return [
        Entry("Data", source(details)),
        Entry("Changes to the data, and other notes", "" if notes else "Nothing was dropped or changed."),
        *[Bullets(notes)] * bool(notes),
        Entry("To reproduce it", f"Run this with epicausal {details.version}{stand_in(details)}:"),
        Text(details.command, "code"),
    ]


def stand_in(details: Provenance) -> str:
    """What a command's DATA stands for, if it has one."""
    in_memory = shlex.split(details.command)[2] == "DATA"
    return ", where DATA is a file of the table that was passed in Python" * in_memory


def source(details: Provenance) -> str:
    return f"Source: {details.source}. {details.credit or ''}".strip()
