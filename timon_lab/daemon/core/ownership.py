"""What belongs to an account is its own to see and to steer. Two rights reach further."""

from timon_lab.model.errors import TimonError

from .principals import Principal


def sees_everyones(caller: Principal) -> bool:
    return not caller.rights.isdisjoint(("history:read", "others:manage"))


def sees(caller: Principal, owner: str) -> bool:
    return owner == caller.account or sees_everyones(caller)


def steers(caller: Principal, owner: str) -> bool:
    return owner == caller.account or "others:manage" in caller.rights


def require_sees(caller: Principal, owner: str, what: str) -> None:
    if not sees(caller, owner):
        raise TimonError("forbidden", caller.lack("history:read", f"{what} belongs to {owner}. Seeing it"))


def require_steers(caller: Principal, owner: str, what: str) -> None:
    if not steers(caller, owner):
        raise TimonError(
            "forbidden", caller.lack("others:manage", f"{what} belongs to {owner}. Acting on it")
        )
