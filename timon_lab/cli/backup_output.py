"""Backups, as a person reads them in a terminal."""

from collections.abc import Callable
from typing import Any

import click

from timon_lab.text import printable

from .output import local_time, show_fields, show_table

Json = dict[str, Any]


def _size(backup: Json) -> str:
    return f"{backup['size'] / 1e6:,.1f} MB" if backup["size"] >= 1e6 else f"{backup['size'] / 1e3:.0f} kB"


def _warn(backup: Json) -> None:
    if backup["problem"]:
        click.secho(printable(f"{backup['name']}: {backup['problem']}"), fg="red")
    if backup["unreadable"]:
        lack = f"{backup['name']} lacks files that could not be read: {', '.join(backup['unreadable'])}"
        click.secho(printable(lack), fg="yellow")


def show_backups(backups: list[Json]) -> None:
    if not backups:
        click.echo("No backups yet. `timon backup create` makes one.")
        return
    counts = ["agents", "skills", "missions"]
    rows = [
        [
            each["name"],
            local_time(each["created_at"]),
            "unusable" if each["problem"] else each["reason"],
            _size(each),
            *(each[name] for name in counts),
        ]
        for each in backups
    ]
    show_table(["name", "made", "kind", "size", *counts], rows, width=None)
    for each in backups:
        _warn(each)


def show_backup(backup: Json) -> None:
    show_fields(
        {name: backup[name] for name in ("name", "path", "agents", "skills", "missions")}
        | {"size": _size(backup)}
    )
    _warn(backup)


def show_retention(kept: Json) -> None:
    def days(name: str, otherwise: str = "for ever") -> str:
        return f"{kept[name]} d" if kept[name] else otherwise

    show_fields(
        {
            "nightly backup": "on" if kept["nightly_backup"] else "off",
            "automatic backups": days("backup_days"),
            "other backups": days("manual_backup_days"),
            "trash": days("trash_days", "as `timon agent trash configure` says"),
            "history": days("history_days"),
        }
    )


BACKUP_PRINTERS: dict[str, Callable[[Any], None]] = {
    "backup.create": show_backup,
    "backup.retention": show_retention,
}
