"""Matching names whatever their case, spacing and accents."""

import re
import unicodedata
from collections.abc import Iterable

from epicausal.errors import unknown_name


def words(name: object) -> list[str]:
    """The lower-case words of a name: `NewCases (total)` gives new, cases, total."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", str(name))
    bare = "".join(letter for letter in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(letter))
    return re.findall(r"[^\W_]+", bare.casefold())


def key(name: object) -> str:
    """What is left of a name without its case, spaces, punctuation and accents."""
    return "".join(words(name)) or str(name)


def mentions(name: object, vocabulary: str) -> bool:
    """Whether a whole word of `name` matches the pattern `vocabulary`."""
    return any(re.fullmatch(vocabulary, word) for word in words(name))


def lookup(name: object, known: Iterable[str]) -> str | None:
    """The one known name that `name` spells, if there is one."""
    choices = list(known)
    if str(name) in choices:
        return str(name)
    alike = [choice for choice in choices if key(choice) == key(name)]
    return alike[0] if len(alike) == 1 else None


def require(name: object, known: Iterable[str], kind: str = "column") -> str:
    """As `lookup`, but an unknown name is refused with the nearest."""
    choices = list(known)
    found = lookup(name, choices)
    if found is None:
        raise unknown_name(kind, name, choices)
    return found
