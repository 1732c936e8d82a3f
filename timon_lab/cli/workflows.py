"""The commands of pipelines and workflows that do more than make one call."""

import json
from typing import Any

import click

from timon_lab.model.errors import TimonError

from .generated import GROUP_HELP, call_daemon, read_input
from .output import json_option, show
from .waiting import timeout_option, wait_and_exit
from .workflow_output import FLOW_PRINTERS

Json = dict[str, Any]
pipeline = click.Group("pipeline", help=GROUP_HELP["pipeline"])
workflow = click.Group("workflow", help=GROUP_HELP["workflow"])


def _show(operation: str, result: Json, as_json: bool) -> None:
    if as_json:
        show(result, as_json)
    else:
        FLOW_PRINTERS[operation](result)


def _finish(noun: str, run_id: str, timeout: float | None, as_json: bool) -> None:
    wait = f"{noun}.wait"
    wait_and_exit(wait, {"run_id": run_id}, lambda it: it != "running", FLOW_PRINTERS[wait], timeout, as_json)


def _input(text: str | None, path: str | None, pairs: tuple[str, ...]) -> Json:
    if text is not None and path is not None:
        raise TimonError("invalid", "Give INPUT or --input-file, not both.")
    try:
        given = json.loads(read_input(path) if path else text or "{}")
    except (ValueError, RecursionError) as error:
        raise TimonError("invalid", f"The input must be JSON: {error}. Or use --set NAME=VALUE.") from None
    if not isinstance(given, dict) or not all("=" in pair for pair in pairs):
        raise TimonError("invalid", 'Give the input as an object, {"day": "Monday"}, or as --set day=Monday.')
    return given | {name: value for name, _, value in (pair.partition("=") for pair in pairs)}


def _add_run_commands(group: click.Group, noun: str, about: str, *more: click.Parameter) -> None:
    @group.command("run", help=f"{about} INPUT is a JSON object.", params=list(more))
    @click.argument("name")
    @click.argument("text", metavar="[INPUT]", required=False)
    @click.option("--set", "pairs", multiple=True, metavar="NAME=VALUE", help="One value of the input.")
    @click.option("--input-file", "path", metavar="FILE", help="The input as JSON, or - for stdin.")
    @click.option("--wait", "waiting", is_flag=True, help="Go on as the command `wait` does.")
    @timeout_option
    @json_option
    def run(
        name: str,
        text: str | None,
        path: str | None,
        pairs: tuple[str, ...],
        waiting: bool,
        timeout: float | None,
        as_json: bool,
        **rest: Any,
    ) -> None:
        started = call_daemon(f"{noun}.run", {"name": name, "input": _input(text, path, pairs), **rest})
        if waiting or timeout is not None:
            _finish(noun, started["id"], timeout, as_json)
        _show(f"{noun}.run", started, as_json)

    @group.command()
    @click.argument("run_id")
    @timeout_option
    @json_option
    def wait(run_id: str, timeout: float | None, as_json: bool) -> None:
        """Wait until a run ends or needs a person, and show it. The status is 0 only if it is done."""
        _finish(noun, run_id, timeout, as_json)


_add_run_commands(pipeline, "pipeline", "Open one task for each step of a pipeline.")
_add_run_commands(
    workflow,
    "workflow",
    "Start a run of a workflow's published version.",
    click.Option(["--key"], help="A second run with the same key is the first one."),
)


@workflow.command()
@click.argument("name", required=False)
@click.option("--draft-file", metavar="FILE", help="Check this file, or stdin for -.")
@click.option("--folder", type=click.Path(resolve_path=True), metavar="DIR", help="Where its notebooks are.")
@json_option
def check(name: str | None, draft_file: str | None, folder: str | None, as_json: bool) -> None:
    """Show the problems of a file or of a workflow's draft, or else its nodes. It fails if there are any."""
    draft = read_input(draft_file) if draft_file else None
    graph = call_daemon("workflow.check", {"name": name, "draft": draft, "folder": folder})
    _show("workflow.check", graph, as_json)
    click.get_current_context().exit(bool(graph["problems"]))


def _steps_in(path: str) -> Any:
    """JSON, or YAML in which every value is text."""
    import yaml

    text = read_input(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        pass
    try:
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
            raise TimonError("invalid", f"{path} has an alias, which steps do not take. Write it out.")
        listed = yaml.compose(text, yaml.BaseLoader)
        for step in listed.value if isinstance(listed, yaml.SequenceNode) else ():
            keys = [key for key, _ in step.value] if isinstance(step, yaml.MappingNode) else []
            names = [key.value for key in keys]
            # YAML would keep the last, and so lose a step whose dash was forgotten.
            if twice := [key for place, key in enumerate(keys) if key.value in names[:place]]:
                raise TimonError(
                    "invalid",
                    f"{path}, line {twice[0].start_mark.line + 1}, gives a step a second `{twice[0].value}`. "
                    "Remove it, or start the next step with `- `.",
                )
        return yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        where = f", line {mark.line + 1}," if mark else ""
        fix = "Indent with spaces, and put a prompt with `: ` or a leading `{{` in quotes."
        raise TimonError("invalid", f"{path}{where} is not valid YAML ({problem}). {fix}") from None


def take_steps_from_a_file() -> None:
    """Wraps the generated `pipeline create` and `update`, so that their flags still follow the operation."""

    def wrap(command: click.Command) -> None:
        call = command.callback
        assert call
        option = next(each for each in command.params if each.name == "steps")
        needs_steps, option.required = option.required, False
        command.params.insert(2, click.Option(["--steps-file"], metavar="FILE", help="As YAML or JSON."))

        def read_first(steps_file: str | None, **given: Any) -> None:
            if steps_file and given["steps"]:
                raise TimonError("invalid", "Give --steps or --steps-file, not both.")
            if steps_file is not None:
                if not isinstance(steps := _steps_in(steps_file), list):
                    raise TimonError(
                        "invalid",
                        f"{steps_file} must hold just a list of steps. Start each with `- id: NAME`.",
                    )
                given["steps"] = json.dumps(steps)
            elif needs_steps and given["steps"] is None:
                raise click.UsageError("Give the steps, with --steps-file or --steps.")
            call(**given)

        command.callback = read_first

    for verb in ("create", "update"):
        wrap(pipeline.commands[verb])
