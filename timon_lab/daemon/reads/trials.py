"""What a client needs behind `skills.evaluate`: throwaway missions that may or may not read a skill."""

from typing import Annotated

from pydantic import Field

from timon_lab.daemon.core.arguments import Count, Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.weights import estimate_tokens
from timon_lab.daemon.missions.messages import Order
from timon_lab.daemon.missions.starting import Setup, Starter
from timon_lab.daemon.missions.supervisor import Missions
from timon_lab.daemon.skills.delivery import LINE_CHARACTERS, Delivery
from timon_lab.daemon.skills.shelf import Entry
from timon_lab.model.agents import Agent
from timon_lab.model.backends import Backend
from timon_lab.model.errors import TimonError
from timon_lab.model.missions import Mission
from timon_lab.model.reads import TrialOutcome, TrialPlan

NOT_NATIVE = "The agent asks for native delivery. These missions get Timon's catalogue instead."
CUT = f"The catalogue cuts a description at {LINE_CHARACTERS} characters."
USUAL = (
    "SELECT median(input_tokens + output_tokens) AS tokens, median(cost_usd) AS usd FROM ("
    " SELECT t.* FROM store.turns t JOIN store.missions m ON m.id = t.mission_id"
    " WHERE m.agent_id = ? AND m.backend = ? AND m.model IS NOT DISTINCT FROM ?"
    " AND t.turn = 1 AND t.state = 'done' ORDER BY t.ended_at DESC LIMIT 20)"
)


class TrialOperations:
    def __init__(self, missions: Missions) -> None:
        self._missions, self._around = missions, missions.around

    @operation("client.plan_trials", right="missions:run")
    async def plan(
        self,
        caller: Principal,
        id: str,
        agent: str,
        *,
        prompts: Annotated[list[str], Field(max_length=1000)],
        descriptions: Annotated[list[str], Field(max_length=100)] | None = None,
        runs: Count = 1,
        model: Label | None = None,
    ) -> TrialPlan:
        """Check that a skill can be evaluated with an agent, and estimate what that spends."""
        entry, subject, backend = await self._subject(id, agent)
        resolved = self._around.profiles.resolve(subject)
        prompt = await self._around.prompts.build(resolved, backend, (entry.id,))
        told = sum(item.tokens for item in prompt.items if item.number)
        each_case, model = runs * len(descriptions or [""]), model or resolved.model
        missions = each_case * len(prompts)
        [usual] = await self._around.store.rows(USUAL, [subject.id, backend.name, model])
        notes = [NOT_NATIVE] * (self._around.agents.named(agent).skill_delivery == "native")
        notes += [CUT] * any(len(each) > LINE_CHARACTERS for each in descriptions or ())
        return TrialPlan(
            skill=entry.id,
            agent=subject.name,
            description=self._around.vault.mask(entry.content.description),
            backend=backend.title,
            model=model,
            has_model=backend.capabilities.has_model,
            missions=missions,
            least_tokens=missions * told + each_case * sum(map(estimate_tokens, prompts)),
            usual_tokens=None if usual["tokens"] is None else round(usual["tokens"] * missions),
            usual_usd=None if usual["usd"] is None else usual["usd"] * missions,
            note=" ".join(notes) or None,
        )

    @operation("client.start_trial", right="missions:run", writes=True)
    async def start(
        self,
        caller: Principal,
        id: str,
        agent: str,
        prompt: str,
        *,
        batch_id: Label,
        description: str | None = None,
        model: Label | None = None,
        thinking: Label | None = None,
    ) -> Mission:
        """Start a read-only mission that has the skill in its catalogue, under `description` if given."""
        entry, subject, _ = await self._subject(id, agent)
        setup = Setup(
            origin="evaluation",
            model=model,
            thinking=thinking,
            batch_id=batch_id,
            highest_mode="plan",
            skills=(entry.id,),
            skill_descriptions={entry.id: description} if description else None,
        )
        return await Starter(self._missions).spawn(caller, subject, Order(prompt, unattended=True), setup)

    @operation("client.end_trial", right="missions:run", writes=True)
    async def end(self, caller: Principal, id: str, mission_id: str) -> TrialOutcome:
        """Close a mission of an evaluation, and say whether it read the skill."""
        conversation = await self._missions.steered_by(caller, mission_id)
        if conversation.mission.origin != "evaluation":
            raise TimonError("invalid", f"Mission {mission_id} is not part of an evaluation.")
        await conversation.kill(close=True)
        query = "SELECT file FROM store.skill_reads WHERE mission_id = ? AND skill = lower(?) LIMIT 1"
        return TrialOutcome(read=bool(await self._around.store.rows(query, [mission_id, id])))

    async def _subject(self, skill_id: str, name: str) -> tuple[Entry, Agent, Backend]:
        """Refuses where the agent has no choice to make, or where its choice cannot be seen."""
        skills, agent = self._around.skills, self._around.agents.named(name)
        entry = await skills.find(skill_id)
        skills.require([entry.id])
        backend = self._around.backends.get(self._around.profiles.resolve(agent).backend).describe()
        delivery = Delivery.choose(agent.skill_delivery, backend, agent.denied_tools)
        if delivery.route == "pasted" or not backend.capabilities.tools:
            raise TimonError(
                "invalid",
                f"Reads by {agent.name} cannot be measured. {delivery.note} "
                "Evaluate with an agent that reads its skills with `skill_get`.",
            )
        if (ruling := skills.rulings(agent).get(entry.id)) and ruling[1] == "import":
            raise TimonError(
                "invalid",
                f"{agent.name} gets {entry.id} whole, so it never has to read it. "
                "Attach it in catalogue mode, or evaluate with another agent.",
            )
        # A native copy carries the file's description, not the one on trial.
        return entry, agent.model_copy(update={"skill_delivery": "auto"}), backend
