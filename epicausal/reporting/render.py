"""A document as one offline HTML file, as a notebook's fragment, or as a PDF."""

import json
from base64 import b64encode
from dataclasses import asdict
from pathlib import Path

import jinja2
import matplotlib
import typst

from epicausal.reporting.document import Document

_PAGES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
# The byte order mark makes Excel read the file as UTF-8.
_PAGES.filters["base64"] = lambda text: b64encode(text.encode("utf-8-sig")).decode()


def html(document: Document) -> bytes:
    return _PAGES.get_template("page.html").render(document=document).encode()


def fragment(document: Document) -> str:
    """HTML whose style reaches nothing outside it."""
    return _PAGES.get_template("fragment.html").render(document=document)


def pdf(document: Document) -> bytes:
    """The text goes in as data, so that none of it is read as typst markup."""
    return typst.compile(
        str(Path(__file__).parent / "templates" / "report.typ"),
        font_paths=[str(Path(matplotlib.get_data_path(), "fonts", "ttf"))],
        sys_inputs={"document": json.dumps(asdict(document))},
    )
