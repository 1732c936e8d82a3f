"""Holds the settings that someone chooses for an agent or a role to the operator's policy."""

from collections.abc import Mapping
from typing import Any

from timon_lab.daemon.core.modes import is_above
from timon_lab.daemon.core.policy import TimonPolicy, ruled_out


def require_permitted(policy: TimonPolicy, chosen: Mapping[str, Any]) -> None:
    highest, required = policy.highest_permission_mode, policy.required_launcher
    if (mode := chosen.get("permission_mode")) and is_above(mode, highest):
        raise ruled_out(f"allows no permission mode above {highest}, so {mode} cannot be chosen")
    if required and (chosen.get("launcher", required) or "").strip().lower() != required:
        raise ruled_out(f"runs every agent through the launcher {required}")
