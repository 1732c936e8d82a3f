"""How far an agent's setting for large reads holds on a backend, and what the agent is told of it."""

from timon_lab.daemon.backends.reading import ReadLimit
from timon_lab.daemon.core.tool_rules import ToolRule
from timon_lab.model.agents import Agent, LargeReads
from timon_lab.model.backends import Backend
from timon_lab.model.prompt import Injection

from .items import item_of

KB = 1000
NEEDED = ("Read", "file_ask", "mcp__timon__file_ask")
TOOL = """\
For a text file over {kb} KB, call `file_ask` on the MCP server `timon` with its path and a precise \
question. A cheaper model reads the file and answers with line numbers, so the file stays out of your \
context. That model sees nothing else and can be wrong: read the lines that it names before you edit or \
quote them."""
ENFORCED = " A read of more than {kb} KB at once is refused."
REFUSAL = (
    "This read would take more than {kb} KB. Ask your question about the file with the tool `file_ask` of "
    "the MCP server `timon`, or read fewer lines with an offset and a limit."
)


def hindering_rule(agent: Agent) -> ToolRule | None:
    """The denied tool that leaves it no way to ask about any file."""
    rules = map(ToolRule.parse, agent.denied_tools)
    return next((rule for rule in rules if rule.pattern is None and any(map(rule.names, NEEDED))), None)


def in_effect(agent: Agent, backend: Backend) -> tuple[LargeReads, str | None]:
    """The mode that holds, and why if it is less than the one that is set."""
    can = backend.capabilities
    if agent.large_reads == "off":
        return "off", None
    if not can.tools:
        return "off", f"{backend.title} has no tools, so large reads are off."
    if rule := hindering_rule(agent):
        return "off", f"{rule} is among its denied tools, so large reads are off."
    if agent.large_reads == "enforce" and not can.limits_reads:
        return "suggest", f"Timon cannot refuse a read on {backend.title}, so the reader is only suggested."
    return agent.large_reads, None


def read_limit(agent: Agent, backend: Backend) -> ReadLimit | None:
    if in_effect(agent, backend)[0] != "enforce":
        return None
    return ReadLimit(agent.large_read_kb * KB, REFUSAL.format(kb=agent.large_read_kb))


def large_read_items(agent: Agent, backend: Backend) -> list[Injection]:
    mode, note = in_effect(agent, backend)
    if mode == "off":
        return []
    text = (TOOL + ENFORCED * (mode == "enforce")).format(kb=agent.large_read_kb)
    item = item_of("Large reads", "large_reads", text, source="The agent editor's LLM tab")
    return [item.model_copy(update={"note": note})]
