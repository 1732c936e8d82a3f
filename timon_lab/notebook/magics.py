"""`%%agent` and `%%timon_sql`, from `%load_ext timon_lab`."""

import re
from argparse import Namespace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from IPython.core.error import UsageError
from IPython.core.magic import Magics, cell_magic, line_cell_magic, magics_class, no_var_expand
from IPython.core.magic_arguments import argument, magic_arguments, parse_argstring

from timon_lab.client.blocking import Lab, connect
from timon_lab.client.replies import InvalidResult, TurnInterrupted

if TYPE_CHECKING:
    import pandas

# Quoted text and comments come first, so that a $name inside one is passed over.
SQL_PARAMETER = re.compile(r"""'[^']*'|"[^"]*"|--.*|/\*[\s\S]*?(?:\*/|\Z)|\$([^\W\d]\w*)(?![\w$])""")


def _unquoted(word: str) -> str:
    return word[1:-1] if len(word) > 1 and word[0] == word[-1] in "'\"" else word


@magics_class
class TimonMagics(Magics):
    shell: Any

    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self._last_missions: dict[str, str] = {}

    @cached_property
    def _lab(self) -> Lab:
        return connect()

    @no_var_expand
    @magic_arguments(name="%agent")
    @argument("name", help="The agent.")
    @argument(
        "-d", "--data", nargs="+", action="extend", default=[], metavar="VAR", help="Variables to hand over."
    )
    @argument(
        "-t", "--tools", nargs="+", action="extend", default=[], metavar="F", help="Functions it may call."
    )
    @argument(
        "-o", "--output", metavar="TYPE", help="The type of the result, such as Summary or 'list[str]'."
    )
    @argument("-r", "--result", metavar="VAR", help="Gets the typed value, or without --output, the text.")
    @argument("--reply", metavar="VAR", help="Gets the whole reply.")
    @argument("-c", "--continue", dest="go_on", action="store_true", help="Go on with the last conversation.")
    @argument("-k", "--kernel", action="store_true", help="Let it run code here.")
    @argument("--cache", action="store_true", help="Use a recorded reply if nothing has changed.")
    @argument("-q", "--quiet", action="store_true", help="Show nothing.")
    @cell_magic
    def agent(self, line: str, cell: str) -> Any:
        """Send the cell to an agent, as it is: braces and dollars stay text."""
        options = parse_argstring(self.agent, line)
        self._require_names(options.result, options.reply)
        agent = self._lab.agent(_unquoted(options.name))
        partner = self._lab.mission(self._last_mission(agent.name)) if options.go_on else agent
        arguments = self._arguments(options)
        if not options.go_on:
            # If this cell is interrupted, --continue must not reach back to an older topic.
            self._last_missions.pop(agent.name, None)
        try:
            reply = partner.run(cell.strip(), **arguments)
        except (InvalidResult, TurnInterrupted) as error:
            self._last_missions[agent.name] = error.reply.mission_id
            raise
        self._last_missions[agent.name] = reply.mission_id
        results = {options.result: reply.value if options.output else reply.text, options.reply: reply}
        self.shell.push({name: value for name, value in results.items() if name})
        return reply.value if options.output and not options.result and not options.quiet else None

    @no_var_expand
    @magic_arguments(name="%timon_sql")
    @argument("-r", "--result", metavar="VAR", help="Gets the DataFrame, which is then not shown.")
    @line_cell_magic
    def timon_sql(self, line: str, cell: str | None = None) -> "pandas.DataFrame | None":
        """Query the history. `$name` is the notebook's variable, passed as a parameter."""
        result = None if cell is None else parse_argstring(self.timon_sql, line).result
        self._require_names(result)
        query = line if cell is None else cell
        names = filter(None, SQL_PARAMETER.findall(query))
        frame = self._lab.sql(query, {name: self._variable(name) for name in names} or None)
        if result is None:
            return frame
        self.shell.push({result: frame})
        return None

    def _arguments(self, options: Namespace) -> dict[str, Any]:
        def variables(words: list[str]) -> dict[str, Any]:
            return {name: self._variable(name) for word in words for name in word.split(",") if name}

        return {
            "data": variables(options.data),
            "tools": variables(options.tools),
            "output": options.output and self.shell.ev(_unquoted(options.output)),
            **{name: getattr(options, name) for name in ("kernel", "cache", "quiet")},
        }

    def _variable(self, name: str) -> Any:
        if name not in self.shell.user_ns:
            raise UsageError(f"There is no variable {name!r}. Run the cell that makes it first.")
        return self.shell.user_ns[name]

    def _require_names(self, *names: str | None) -> None:
        for name in filter(None, names):
            if not name.isidentifier():
                raise UsageError(f"{name!r} cannot name a variable.")

    def _last_mission(self, agent: str) -> str:
        if agent not in self._last_missions:
            raise UsageError(
                f"There is no %%agent conversation with {agent} to go on with. Leave out --continue."
            )
        return self._last_missions[agent]
