import gc
import json
import sys

import click

from timon_lab.client.transport import Route
from timon_lab.model.errors import TimonError
from timon_lab.model.version import __version__
from timon_lab.text import printable

from .agents import agent, agents
from .backups import backup
from .chat import send, spawn
from .daemon import daemon, doctor, lab
from .evaluation import evaluate
from .generated import add_operations
from .manual import docs
from .plugins import plugin
from .policy import policy
from .projects import ask_for_autonomy
from .prompt import prompt
from .skills import skill
from .task_wait import task
from .vault import vault
from .workflows import pipeline, take_steps_from_a_file, workflow


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="timon")
def timon() -> None:
    """Run coding agents from JupyterLab, notebooks and the terminal. Start with `timon lab`."""


for written_by_hand in (lab, daemon, doctor, spawn, send, agent, agents, docs, prompt, skill, task, vault):
    timon.add_command(written_by_hand)
timon.add_command(backup)
timon.add_command(pipeline)
timon.add_command(policy)
timon.add_command(plugin)
timon.add_command(workflow)
skill.add_command(evaluate)
add_operations(timon)
ask_for_autonomy(timon)
take_steps_from_a_file()


def _fail(error: TimonError, status: int) -> None:
    if "--json" in sys.argv:
        click.echo(json.dumps(error.as_json()))
    click.echo(f"timon: {printable(error.message)}", err=True)
    sys.exit(status)


def _misuse(error: click.UsageError) -> str:
    said = error.format_message()
    if isinstance(error, click.NoSuchOption) and error.option_name == "--json":
        said = "Put --json after the whole command, as in `timon agent list --json`."
    elif said.startswith("Got unexpected extra argument"):
        said += ". Put a text that has spaces in quotes."
    return f"{said} See `{error.ctx.command_path if error.ctx else 'timon'} --help`."


def main() -> None:
    Route.program = "timon-cli"
    # Otherwise Python walks all that the imports defined on its way out.
    gc.freeze()
    try:
        sys.exit(timon(standalone_mode=False))
    except TimonError as error:
        _fail(error, 1)
    except OSError as error:
        _fail(TimonError.from_disk(error), 1)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.UsageError as error:
        _fail(TimonError("invalid", _misuse(error)), error.exit_code)
    except click.ClickException as error:
        # The command has printed its result already.
        sys.exit(f"timon: {error.message}")
    except click.Abort:
        sys.exit("timon: Interrupted.")
