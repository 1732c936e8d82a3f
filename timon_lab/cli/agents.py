"""The agent commands that read and write files, or that fail on what they find."""

import json

import click

from timon_lab.home import typed_path
from timon_lab.model.errors import TimonError
from timon_lab.text import printable

from .generated import GROUP_HELP, call_daemon, read_input, whole_path
from .output import json_option, show, show_checks

agent = click.Group("agent", help=GROUP_HELP["agent"])
agents = click.Group("agents", help=GROUP_HELP["agents"])


@agent.command()
@click.argument("name")
@click.option("--sign-in/--no-sign-in", default=True, help="Start the CLI to see whether it is signed in.")
@json_option
def check(name: str, sign_in: bool, as_json: bool) -> None:
    """Check that an agent can run: backend, sign-in or key, prompt and folder, each with its fix."""
    show_checks(call_daemon("agent.check", {"name": name, "sign_in": sign_in}), as_json)


@click.command()
@click.argument("names", nargs=-1, metavar="[AGENT]...")
@click.option(
    "--output", "-o", metavar="PATH", help="A file to write, or a folder that gets a file per agent."
)
@json_option
def export(names: tuple[str, ...], output: str | None, as_json: bool) -> None:
    """Write some agents or all as one JSON document: settings, docs, skills and roles, no secrets."""
    whole = call_daemon("agent.export", {"names": names})
    for note in whole["notes"]:
        click.echo(printable(note), err=True)
    if not output or output == "-":
        # Bytes, so that the terminal's encoding makes no difference to the document.
        click.echo(whole["text"].encode(), nl=False)
        return
    path = typed_path(output)
    files = {path: whole["text"]}
    if path.is_dir() or output.endswith("/"):
        each = (call_daemon("agent.export", {"names": [name]}) for name in whole["agents"])
        files = {path / one["file_name"]: one["text"] for one in each}
    try:
        for file, text in files.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise TimonError(
            "invalid", f"Cannot write {error.filename}: {error.strerror}. Check the path."
        ) from None
    written = {"agents": whole["agents"], "files": [str(file) for file in files]}
    said = f"Wrote {', '.join(whole['agents'])} to {output}."
    click.echo(json.dumps(written, indent=2) if as_json else printable(said))


def _files(path: str) -> list[str]:
    # An empty PATH, as an unset variable gives, would stand for the current folder.
    if path in ("-", "") or not (folder := typed_path(path)).is_dir():
        return [path]
    # Not the `._` files that macOS leaves beside each one.
    found = [file for file in sorted(folder.iterdir()) if file.suffix.lower() == ".json" and file.is_file()]
    if files := [str(file) for file in found if not file.name.startswith("._")]:
        return files
    raise TimonError(
        "invalid", f"There is no .json file in {path}. `timon agents export -o {path}` writes some."
    )


@click.command("import")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--cwd", metavar="DIR", help="The working folder, in place of the file's.")
@click.option("--backend", help="The backend, in place of the file's.")
@click.option("--dry-run", is_flag=True, help="Check, and change nothing.")
@json_option
def import_agents(
    paths: tuple[str, ...], cwd: str | None, backend: str | None, dry_run: bool, as_json: bool
) -> None:
    """Create or replace the agents of an export. A PATH is a file, a folder of them, or - for stdin.

    What is replaced goes to the agent's history. If one agent cannot be imported, none is.
    """
    texts = {
        "The input" if file == "-" else file: read_input(file) for path in paths for file in _files(path)
    }
    folder = cwd and whole_path(cwd)
    imported = call_daemon(
        "agent.import", {"text": texts, "cwd": folder, "backend": backend, "dry_run": dry_run}
    )
    if as_json:
        show(imported, as_json)
        return
    for each in imported:
        verb = "replace" if each["replaced"] else "create"
        click.echo(printable(f"{f'Would {verb}' if dry_run else f'{verb.title()}d'} {each['name']}."))
        for note in each["notes"]:
            click.echo(printable(f"  {note}"))


for group in (agent, agents):
    group.add_command(export)
    group.add_command(import_agents)
