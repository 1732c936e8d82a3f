"""What a plugin sees and changes. `maker` is the plugin that created the thing, if one did."""

from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import one_line
from timon_lab.model.errors import TimonError

QUOTAS = {"routine": 50, "trigger": 100, "pipeline": 50}


def sees(caller: Principal, maker: str | None) -> bool:
    """Among what the account sees."""
    return maker == caller.plugin or not caller.in_job


def is_lifted(caller: Principal) -> bool:
    return caller.superadmin and not caller.in_job


def not_found(caller: Principal, noun: str, name: str) -> TimonError:
    """The same for what is missing as for what is out of reach, and with no hint at other names."""
    why = " A job reaches only what the plugin created." if caller.in_job else ""
    return TimonError("not_found", f"There is no {noun} {one_line(name, 100)!r} for {caller.name}.{why}")


def require_own(caller: Principal, maker: str | None, noun: str, name: str, *, lifts: bool = False) -> None:
    """With `lifts`, a superadmin's request passes."""
    if maker == caller.plugin or (lifts and is_lifted(caller)):
        return
    if caller.in_job:
        raise not_found(caller, noun, name)
    raise TimonError("forbidden", f"{caller.name} did not create the {noun} {name!r}, and may not change it.")


def require_room(caller: Principal, noun: str, made: int) -> None:
    if made >= QUOTAS[noun]:
        raise TimonError(
            "quota", f"{caller.name} has {QUOTAS[noun]} {noun}s, which is the most. Delete some."
        )
