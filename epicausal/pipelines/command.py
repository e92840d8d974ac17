"""A call's keywords, written as the command line that repeats it."""

import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from epicausal.panel.request import names_of


def command_line(name: str, data: object, keywords: Mapping[str, Any]) -> str:
    """Results leave the machine that made them, so a file is named without its folder. Data in memory are `DATA`."""
    words = ["epicausal", name]
    if data is not None:
        words.append(source_name(data, "DATA"))
    for keyword, value in keywords.items():
        flag = f"--{keyword.replace('_', '-')}"
        if isinstance(value, bool):
            words += [flag] * value
        else:
            values = [f"{key}={each}" for key, each in value.items()] if isinstance(value, Mapping) else value
            words += [word for each in names_of(values) for word in (flag, each)]
    return shlex.join(words)


def source_name(source: object, in_memory: str) -> str:
    return Path(source).name if isinstance(source, str | os.PathLike) else in_memory
