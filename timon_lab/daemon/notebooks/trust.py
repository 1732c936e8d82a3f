"""Jupyter's signature of a notebook, without which it shows no saved HTML or script."""

import logging
import sqlite3
from contextlib import closing
from typing import Any

from nbformat import reader
from nbformat.sign import NotebookNotary
from traitlets.config import Application

INERT = {"text/plain", "image/png", "image/jpeg"}


def is_inert(output: dict[str, Any]) -> bool:
    """Whether trusting it would let nothing run."""
    return INERT.issuperset(output.get("data", ()))


def carry_over(before: str, after: str) -> None:
    """Signs the new text of a notebook if the old one was signed."""
    settings = {"config": Application.instance().config} if Application.initialized() else {}
    try:
        with closing(NotebookNotary(**settings)) as notary:
            if notary.check_signature(reader.reads(before)):
                notary.sign(reader.reads(after))
    except (OSError, sqlite3.Error, ValueError, LookupError, AttributeError, TypeError) as error:
        # The change matters more, and the user can trust the notebook again.
        logging.getLogger(__name__).warning("A notebook's signature was not renewed: %s", error)
