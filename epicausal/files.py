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
        with tempfile.TemporaryDirectory(prefix=".epicausal-", dir=target) as name:
            yield (scratch := Path(name))
            written = sorted(path.relative_to(scratch) for path in scratch.rglob("*") if path.is_file())
            for path in written:
                if (target / path).is_dir():
                    raise EpicausalError(f"{target / path} is a folder. Move it, or choose another place.")
                (target / path).parent.mkdir(parents=True, exist_ok=True)
                with (scratch / path).open("rb+") as handle:
                    os.fsync(handle.fileno())
            for path in written:
                (scratch / path).replace(target / path)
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
