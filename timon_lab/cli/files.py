"""Results that are a file's content. Redirected, they are written as they are, so that the copy is true."""

import base64
import sys
from collections.abc import Callable
from typing import Any

import click

from .output import show

Json = dict[str, Any]


def show_text(file: Json) -> None:
    if sys.stdout.isatty():
        show(file, as_json=False)
    else:
        # Bytes, which neither Click nor the locale's encoding changes.
        click.echo(file["text"].encode(), nl=False)


def show_data(file: Json) -> None:
    if sys.stdout.isatty():
        click.echo("This is a file. Add `> PATH` to save it, or --json for its Base64.")
    else:
        click.echo(base64.b64decode(file["data"]), nl=False)


_TEXTS = """
agent.doc.get agent.doc.version.get instructions.get prompt.source skill.get skill.export
workflow.version.get workflow.notebook plugin.module
"""
FILE_PRINTERS: dict[str, Callable[[Any], None]] = {
    **dict.fromkeys(_TEXTS.split(), show_text),
    **dict.fromkeys(("task.file.get", "agent.picture.get", "project.picture.get"), show_data),
}
