"""Starting Claude Code through a launcher. The SDK takes only the path of a program, so that is a script."""

import shlex
from dataclasses import replace
from pathlib import Path

from claude_agent_sdk import ClaudeAgentOptions

from ..config_files import link, only, read_settings, user_folder, write_private
from ..contract import CliState, Launch
from .facts import sdk_folder

SIGN_IN = ".credentials.json"
ACCOUNT = ("oauthAccount", "primaryApiKey", "customApiKeyResponses", "userID")


def launched(options: ClaudeAgentOptions, launch: Launch) -> ClaudeAgentOptions:
    if launch.launcher is None:
        return options
    state, variables = CliState(), options.env
    if launch.launcher.confines:
        # The user's own folder holds hooks and servers, which would later run outside the sandbox.
        theirs, ours = user_folder(launch, "CLAUDE_CONFIG_DIR", ".claude"), launch.state_folder / "claude"
        account = read_settings(user_folder(launch, "CLAUDE_CONFIG_DIR", ".") / ".claude.json")
        write_private(ours / ".claude.json", only(account, *ACCOUNT))
        link(ours / SIGN_IN, theirs / SIGN_IN)
        state, variables = CliState(shared=(theirs / SIGN_IN,)), variables | {"CLAUDE_CONFIG_DIR": str(ours)}
    command = launch.wrapped([str((sdk_folder() or Path()) / "_bundled" / "claude")], state)
    # Beside the state folder, where the agent cannot write.
    script = launch.state_folder.with_name("launch")
    write_private(script, f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    script.chmod(0o700)
    return replace(options, cli_path=script, cwd=launch.starts_in, env=variables)
