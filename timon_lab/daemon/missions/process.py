"""A mission's CLI process: started when a turn needs it, with a token that ends with it."""

import asyncio
import os
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from timon_lab.daemon.agents.stages import turn_limit
from timon_lab.daemon.backends.contract import (
    ConversationLost,
    Host,
    Interrupted,
    Launch,
    Session,
    ToolServer,
)
from timon_lab.daemon.backends.credentials import Credential
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.processes import agent_environment, end_processes
from timon_lab.daemon.core.tool_rules import SHARED_TOOLS, ToolRule
from timon_lab.daemon.prompt.large_reads import in_effect, read_limit
from timon_lab.model.functions import Offer
from timon_lab.model.missions import Mission

from .rows import Stored
from .surroundings import Surroundings

TOOL_SERVERS = ("timon", "timon_ask")
EVERY_TOOL = tuple(map(ToolRule, (*SHARED_TOOLS, "WebSearch")))


class AgentProcess:
    def __init__(self, around: Surroundings, stored: Stored, host: Host) -> None:
        self.session: Session | None = None
        self._around, self._mission_id, self._host = around, stored.mission.id, host
        self._system_prompt, self._skills = stored.system_prompt, stored.skills
        self._token: str | None = None
        self._launched_with: object = None
        # Ending finds processes by a marker that the next one will carry too, so the two never overlap.
        self._changing = asyncio.Lock()

    async def ready(self, mission: Mission, resume: str | None, offer: Offer) -> tuple[Session, bool]:
        """A live session with the mission's present settings, and whether it is the one asked for."""
        self._around.idle.discard(mission.id)
        agent = self._around.agents.with_id(mission.agent_id)
        denied = tuple(map(ToolRule.parse, agent.denied_tools))
        backend = self._around.backends.get(mission.backend).describe()
        # A CLI lists its tools once, as it starts.
        tools = [each.model_dump(exclude={"fingerprint"}) for each in offer.functions], offer.kernel
        secrets = self._around.vault.environment(agent)
        credential = self._around.profiles.credential(mission.profile, mission.backend, agent, mission.owner)
        servers = self._around.tool_servers
        settings = (
            secrets,
            credential,
            mission.backend,
            mission.profile,
            mission.model,
            mission.thinking,
            mission.launcher,
            denied,
            tools,
            (in_effect(agent, backend), agent.large_read_kb),
            servers.attached(agent.id, mission.stage),
            servers.switched_on(agent.id, mission.stage),
            backend.capabilities.counts_turns and turn_limit(agent, mission.stage),
        )
        same = self._launched_with == settings and not await servers.relay.outdated(mission.id)
        async with self._changing:
            if self.session is not None and self.session.alive and same:
                return self.session, self.session.id == resume
            await self._end()
            self.session, resumed = await self._open(mission, denied, resume, secrets, credential)
            self._launched_with = settings
            return self.session, resumed

    def rest(self) -> None:
        if (session := self.session) is not None:
            self._around.idle.add(self._mission_id, self.end, lambda: session.alive)

    async def end(self) -> None:
        self._around.idle.discard(self._mission_id)
        async with self._changing:
            await self._end()

    async def _end(self) -> None:
        if self._token is None:
            return
        self._around.tokens.revoke(self._token)
        self._around.permissions.end_session(self._mission_id)
        self._around.skills.release(self._mission_id)
        session, self.session = self.session, None
        if session is not None:
            await session.close()
        await self._around.tool_servers.release(self._mission_id)
        await end_processes(self._around.home, self._mission_id)
        masker.hide(self._mission_id, ())
        self._token = None

    async def _open(
        self,
        mission: Mission,
        denied: tuple[ToolRule, ...],
        resume: str | None,
        secrets: dict[str, str],
        credential: Credential | None,
    ) -> tuple[Session, bool]:
        around = self._around
        if not Path(mission.cwd).is_dir():
            raise Interrupted(
                "crashed", f"The working folder {mission.cwd} is gone. Put it back, and send again."
            )
        driver = around.backends.allowed(mission.backend)
        can = driver.describe().capabilities
        agent = around.agents.with_id(mission.agent_id)
        principal = around.accounts.principal(mission.owner).as_agent(
            mission.agent, mission.agent_id, mission.id, mission.stage
        )
        self._token = token = around.tokens.issue(principal)
        around.tool_servers.relay.admit(mission.id, mission.agent_id, mission.cwd, mission.stage)
        # The process keeps its values, even if the vault lets go of them.
        masker.hide(
            mission.id, [*secrets.values(), *([credential.key] if credential and credential.key else [])]
        )
        scratch, state = around.home.scratch(mission.id), around.home.backend_state(mission.id)
        for folder in (scratch, state):
            folder.mkdir(parents=True, exist_ok=True)
        launcher = await around.launchers.for_start(mission, agent)
        url = around.launchers.url_for(mission)
        own = {"TIMON_URL": url, "TIMON_TOKEN": token, "TIMON_SCRATCH": str(scratch)}
        inherited = agent_environment(around.home, mission.id, os.environ | secrets, urlsplit(url).hostname)
        signed_in = around.backends.sign_in(mission.backend).environment(inherited, credential)
        launch = Launch(
            cwd=Path(mission.cwd),
            environment=signed_in | own,
            state_folder=state,
            system_prompt=self._system_prompt,
            tool_servers=tuple(
                ToolServer(name, f"{url}timon/mcp/{name}", token)
                for name in (*TOOL_SERVERS, *around.tool_servers.attached(mission.agent_id, mission.stage))
                if can.tools
            ),
            own_servers=around.tool_servers.switched_on(mission.agent_id, mission.stage),
            max_turns=turn_limit(agent, mission.stage),
            model=mission.model,
            thinking=mission.thinking,
            denied_tools=denied,
            skills_folder=await around.skills.deliver(mission.id, self._skills),
            read_limit=read_limit(agent, driver.describe()),
        )
        if mission.origin == "reader":
            kept = (launch.cwd, signed_in, state, self._system_prompt)
            launch = Launch(
                *kept, model=mission.model, thinking=mission.thinking, denied_tools=EVERY_TOOL, toolless=True
            )
        launch = replace(launch, launcher=launcher)
        if resume and can.resume:
            try:
                return await driver.open(replace(launch, resume=resume), self._host), True
            except ConversationLost:
                await end_processes(around.home, mission.id)
                launcher = await around.launchers.for_start(mission, agent)
                launch = replace(launch, launcher=launcher)
        # Its ID proves nothing: some agents give every conversation the same.
        return await driver.open(launch, self._host), False
