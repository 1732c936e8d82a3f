"""What holds an agent's name and not its ID, such as a filter, does not follow a rename by itself."""

from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.inbox.post import Post
from timon_lab.daemon.workflows.workflows import Workflows
from timon_lab.model.automations import TriggerFilter

from . import filters
from .definitions import Definition, Definitions
from .happenings import NAMING_NO_AGENT
from .rights import Rights


def _may_name_an_agent(trigger: Definition, each: TriggerFilter) -> bool:
    """A project may have an agent's name. Of a webhook's fields, nothing is known."""
    if trigger.source != "event":
        return trigger.source == "webhook"
    return each.field != "event" and each.field.partition(".")[2] not in NAMING_NO_AGENT


class Renames:
    def __init__(self, definitions: Definitions, rights: Rights, workflows: Workflows, post: Post) -> None:
        self._workflows = workflows
        self._definitions, self._rights, self._post = definitions, rights, post

    async def follow(self, caller: Principal, old: str, new: str) -> list[str]:
        """Returns the triggers to check, of those that the caller can see."""
        await self._workflows.follow_rename(old, new)
        doubtful = []
        async with self._definitions.changing:
            for trigger in self._definitions.of_kind("trigger"):
                kept, is_doubtful = list(trigger.filters), False
                for index, each in enumerate(kept):
                    if _may_name_an_agent(trigger, each):
                        kept[index] = (rewritten := filters.renamed(each, old, new)) or each
                        is_doubtful |= not rewritten and filters.may_match(each, old, new)
                if kept != trigger.filters:
                    await self._definitions.save(trigger.model_copy(update={"filters": kept}))
                doubtful += [trigger] * is_doubtful
        for kind in ("routine", "trigger"):
            self._definitions.announce(kind)
        for trigger in doubtful:
            await self._tell_owner(trigger, old, new)
        return [each.name for each in doubtful if self._rights.may_see(caller, each)]

    async def _tell_owner(self, trigger: Definition, old: str, new: str) -> None:
        title, agents = f"Check the filters of {trigger.label}", self._post.agents
        body = f"{old} is now named {new}. A filter may match one of those names, and was left as it is."
        await self._post.notify(title, body, level="warning", account=trigger.creator.account)
        if (creator := agents.find(agents.name_of(trigger.creator.agent_id))) and not creator.main:
            await self._post.note(creator, f"{title}. {body}")
