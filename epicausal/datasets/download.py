"""The makers' files: from the user's folder, or from the cache, or downloaded into it."""

import gzip
import hashlib
import os
import zlib
from pathlib import Path

from platformdirs import user_cache_path

from epicausal.datasets.catalogue import File
from epicausal.errors import EpicausalError

FOLDER_VARIABLE = "EPICAUSAL_DATA"


def cache_folder() -> Path:
    """Where downloads and built data sets are kept."""
    return Path(os.environ.get("EPICAUSAL_CACHE") or user_cache_path("epicausal"))


def fetch(file: File) -> bytes:
    """The file's content, checked against its checksum."""
    if folder := os.environ.get(FOLDER_VARIABLE):
        for path in (Path(folder, file.name), Path(folder, f"{file.name}.gz")):
            if path.is_file():
                return _checked(path, file)
    return _download(file).read_bytes()


def _checked(path: Path, file: File) -> bytes:
    remedy = f"Replace it with {file.url}, or remove it."
    try:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    except (OSError, EOFError, zlib.error) as error:
        raise EpicausalError(f"{path} could not be read ({error}). {remedy}") from error
    if hashlib.sha256(content).hexdigest() != file.sha256:
        raise EpicausalError(f"{path} is not the expected file: its checksum differs. {remedy}")
    return content


def _download(file: File) -> Path:
    import pooch

    try:
        return Path(pooch.retrieve(file.url, f"sha256:{file.sha256}", file.name, cache_folder()))
    except (OSError, ValueError) as error:
        cause = "what arrived has another checksum" if "does not match" in str(error) else type(error).__name__
        raise EpicausalError(
            f"Could not download {file.name} ({cause}). Get it from {file.url} and put it in {cache_folder()}, "
            f"or in a folder that the environment variable {FOLDER_VARIABLE} names."
        ) from error
