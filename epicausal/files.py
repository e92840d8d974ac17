"""Writing files so that a failure leaves the earlier ones whole."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from epicausal.errors import EpicausalError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic_folder(folder: PathLike) -> Iterator[Path]:
    """Yield a scratch folder. Its files move into `folder` only once all of them are written."""
    target = Path(folder)
    try:
        target.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".epicausal-", dir=target) as scratch:
            yield Path(scratch)
            written = sorted(Path(scratch).iterdir())
            for path in written:
                with path.open("rb+") as handle:
                    os.fsync(handle.fileno())
            for path in written:
                path.replace(target / path.name)
    except OSError as error:
        raise EpicausalError(
            f"Could not write to {target}: {error.strerror or error}. Free some space or choose another place."
        ) from error


@contextmanager
def atomic_file(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same file name. It replaces `path` once it is written."""
    target = Path(path)
    with atomic_folder(target.parent) as scratch:
        yield scratch / target.name
