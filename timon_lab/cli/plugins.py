"""Starting, installing and looking after plugins."""

import json
import re
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from timon_lab.home import typed_path
from timon_lab.model.errors import TimonError
from timon_lab.text import printable

from .generated import call_daemon, whole_path
from .output import json_option, show, show_fields, show_table

Json = dict[str, Any]
TEMPLATES = Path(__file__).with_name("plugin_templates")
STAND_IN = "my-plugin"
TRUST = (
    "A plugin is trusted code. It runs in the server, and can do all that the server's user can.\n"
    "Permissions bound only what it asks of Timon."
)

plugin = click.Group("plugin", help="Add routes, timers, tools, skills and widgets to Timon.")


@plugin.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option(
    "--template",
    type=click.Choice(["widget", "sync", "tool"], case_sensitive=False),
    default="widget",
    show_default=True,
    help="widget: a widget and a page in Lab. sync: agents kept in step with an outside system. "
    "tool: tools and a skill for agents.",
)
@json_option
def new(folder: Path, template: str, as_json: bool) -> None:
    """Write a working plugin into a new FOLDER, whose name is its ID."""
    folder = Path(whole_path(folder))
    plugin_id = re.sub(r"[^a-z0-9]+", "-", folder.name.lower()).strip("-")
    if not re.fullmatch(r"[a-z][a-z0-9-]{0,31}", plugin_id):
        raise TimonError(
            "invalid", "The folder's name must start with a letter, and have 32 characters at most."
        )
    if folder.is_file() or any(folder.glob("*")):
        raise TimonError("conflict", f"{folder} is there already. Choose another name.")
    for path in (TEMPLATES / template).rglob("*"):
        if path.is_file() and path.suffix != ".pyc":
            target = folder / str(path.relative_to(TEMPLATES / template)).replace(STAND_IN, plugin_id)
            target.parent.mkdir(parents=True, exist_ok=True)
            text = path.read_text("utf-8").replace(STAND_IN, plugin_id)
            target.write_text(text.replace("my_plugin", plugin_id.replace("-", "_")), "utf-8")
    if as_json:
        show({"id": plugin_id, "folder": str(folder), "template": template}, as_json)
    else:
        command = f"timon plugin install {shlex.quote(str(folder))}"
        click.echo(printable(f"Wrote the plugin {plugin_id}. To run it: {command}"))


@plugin.command()
@click.argument("source")
@click.option("--yes", "-y", is_flag=True, help="Grant the permissions without being asked.")
@json_option
def install(source: str, yes: bool, as_json: bool) -> None:
    """Show what a plugin asks for, and if you agree, install or replace it.

    SOURCE is a folder, which is copied, or the ID of a plugin that is installed or that a Python package
    declares.
    """
    where = _where(source)
    offer = call_daemon("plugin.inspect", where)
    _show_offer(offer, err=as_json)
    if not yes and not _agrees(f"{'Replace' if offer['installed'] else 'Install'} it?"):
        raise TimonError("forbidden", "Nothing was installed. To agree without being asked, add --yes.")
    grant = [each["name"] for each in offer["permissions"]]
    _show_outcome(call_daemon("plugin.install", where | {"grant": grant}), as_json)


@plugin.command()
@click.argument("source")
@json_option
def inspect(source: str, as_json: bool) -> None:
    """Show what a plugin would ask for, without running it. SOURCE is as for `install`."""
    offer = call_daemon("plugin.inspect", _where(source))
    show(offer, as_json) if as_json else _show_offer(offer)


@plugin.command("list")
@json_option
def list_all(as_json: bool) -> None:
    """List the installed plugins, each with its state and any problem."""
    plugins = call_daemon("plugin.list", {})
    show(plugins, as_json, ("id", "version", "state", "description"))
    for each in [] if as_json else plugins:
        if each["problem"]:
            click.secho(printable(f"\n{each['id']}: {each['problem']}"), fg="red")


@plugin.command()
@click.argument("id")
@json_option
def get(id: str, as_json: bool) -> None:
    """Show a plugin's state, permissions and settings, and what it adds."""
    found = call_daemon("plugin.get", {"id": id})
    if as_json:
        show(found, as_json)
        return
    told = ("id", "name", "version", "description", "source", "state", "problem")
    added = {kind: ", ".join(found[kind]) for kind in ("routes", "timers", "tools", "skills")}
    show_fields({name: found[name] for name in told} | added)
    _show_permissions(found, lambda each: "" if each["granted"] else "not granted")
    _show_settings(found)


@plugin.command()
@click.argument("id")
@json_option
def enable(id: str, as_json: bool) -> None:
    """Switch a plugin on, or start it afresh."""
    _show_outcome(call_daemon("plugin.enable", {"id": id}), as_json)


@plugin.command()
@click.argument("id")
@json_option
def disable(id: str, as_json: bool) -> None:
    """Stop a plugin. What it created stays as it is, and its routines and triggers go on running."""
    _show_outcome(call_daemon("plugin.disable", {"id": id}), as_json)


@plugin.command()
@click.argument("id")
@click.argument("settings", nargs=-1, metavar="[NAME=VALUE]...")
@click.option("--reset", multiple=True, metavar="NAME", help="Restore this setting's default.")
@json_option
def configure(id: str, settings: tuple[str, ...], reset: tuple[str, ...], as_json: bool) -> None:
    """Change a plugin's settings, and start it afresh. A secret setting takes the name of a vault secret."""
    found = call_daemon("plugin.configure", {"id": id, "settings": dict.fromkeys(reset) | _pairs(settings)})
    if not as_json:
        _show_settings(found)
    _show_outcome(found, as_json)


@plugin.command()
@click.argument("id")
@json_option
def remove(id: str, as_json: bool) -> None:
    """Remove a plugin with its settings and state. Its routines and triggers stay, switched off."""
    removed = call_daemon("plugin.remove", {"id": id})
    if as_json:
        show(removed, as_json)
        return
    click.echo(f"Removed {removed['id']}.")
    for kind in ("routine", "trigger"):
        for name in removed[f"{kind}s"]:
            click.echo(printable(f"Its {kind} “{name}” is switched off, and kept."))


def _route_command(verb: str, about: str) -> None:
    @plugin.command(verb, help=f"{about}, and print what it returns. Arguments are NAME=VALUE.")
    @click.argument("id")
    @click.argument("route")
    @click.argument("pairs", nargs=-1, metavar="[NAME=VALUE]...")
    @click.option("--arguments", default="{}", metavar="JSON", help="For lists and objects.")
    @json_option
    def run(id: str, route: str, pairs: tuple[str, ...], arguments: str, as_json: bool) -> None:
        try:
            given = {**json.loads(arguments), **_pairs(pairs)}
        except (ValueError, TypeError):
            raise TimonError(
                "invalid", '--arguments must be a JSON object, such as {"ids": [1, 2]}.'
            ) from None
        value = call_daemon(f"plugin.{verb}", {"id": id, "route": route, "arguments": given})["value"]
        if as_json or not isinstance(value, str | None):
            click.echo(json.dumps(value, indent=2))
        else:
            click.echo("Done." if value is None else printable(value))


_route_command("call", "Call one of a plugin's routes")
_route_command("read", "Call one of a plugin's read-only routes")


def _pairs(typed: tuple[str, ...]) -> Json:
    if not all("=" in each for each in typed):
        raise click.UsageError("Write each as NAME=VALUE.")
    return dict(each.split("=", 1) for each in typed)


def _where(source: str) -> Json:
    path = typed_path(source)
    if path.name.lower() == "timon-plugin.toml":
        path = path.parent
    elif re.fullmatch(r"[a-z][a-z0-9-]*", source) and not any(path.glob("[Tt]imon-[Pp]lugin.*")):
        installed = {each["id"]: each for each in call_daemon("plugin.list", {})}
        if source in installed and installed[source]["kind"] == "folder":
            return {"folder": installed[source]["source"]}
        offered = {each["id"] for each in call_daemon("plugin.available", {})}
        if source in installed or source in offered:
            return {"package": source}
        if not path.exists():
            raise TimonError(
                "not_found",
                f"There is no folder {source} here, and no Python package declares such a plugin. Give the "
                "folder's path, or install the package in the environment that runs Jupyter.",
            )
    return {"folder": whole_path(path)}


def _agrees(question: str) -> bool:
    try:
        return click.confirm(question, err=True)
    except click.Abort:
        if sys.stdin.isatty():
            raise
        click.echo(err=True)
        return False


def _show_offer(offer: Json, err: bool = False) -> None:
    title = " ".join(filter(None, [offer["id"], offer["version"]]))
    click.secho(printable(f"{title}, from the {offer['kind']} {offer['source']}"), bold=True, err=err)
    if offer["description"]:
        click.echo(printable(offer["description"]), err=err)
    _show_permissions(offer, lambda each: "new" if offer["installed"] and not each["granted"] else "", err)
    click.echo(f"\n{TRUST}", err=err)


def _show_permissions(offer: Json, note: Callable[[Json], str], err: bool = False) -> None:
    permissions = offer["permissions"]
    click.echo(
        "\nIt asks for these permissions:" if permissions else "\nIt asks for no permissions.", err=err
    )
    for each in permissions:
        width = max(len(it["name"]) for it in permissions)
        marks = "".join(f" [{mark}]" for mark in ("sensitive" * each["sensitive"], note(each)) if mark)
        line = f"  {each['name']:{width}}  {each['text']}{marks}"
        click.secho(line, fg="yellow" if each["sensitive"] else None, err=err)


def _show_settings(found: Json) -> None:
    if rows := [[each["name"], each["value"], each["description"]] for each in found["settings"]]:
        click.echo()
        show_table(("setting", "value", "description"), rows, width=None)


def _show_outcome(found: Json, as_json: bool) -> None:
    if as_json:
        show(found, as_json)
    if found["state"] in ("failed", "blocked"):
        fix = f"See `timon plugin log {found['id']}`."
        raise click.ClickException(
            printable(f"{found['id']} is installed, but does not run. {found['problem']} {fix}")
        )
    if not as_json:
        click.echo(
            printable(" ".join(filter(None, [f"{found['id']} is {found['state']}.", found["problem"]])))
        )
