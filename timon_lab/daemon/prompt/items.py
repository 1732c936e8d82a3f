"""A prompt as a list of items: joining them, and showing them without their secrets."""

import hashlib
from collections.abc import Iterable, Sequence
from itertools import count

from timon_lab.daemon.core.masking import Mask
from timon_lab.daemon.core.weights import estimate_tokens
from timon_lab.model.prompt import Injection, InjectionKind

# These change as agents work, with nobody deciding that they should.
RECORDED: tuple[InjectionKind, ...] = ("digest", "pitfall", "tasks")


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def item_of(
    name: str, kind: InjectionKind, text: str, *, key: str | None = None, source: object = None
) -> Injection:
    text = text.strip()
    where = None if source is None else str(source)
    return Injection(name=name, kind=kind, text=text, tokens=estimate_tokens(text), key=key, source=where)


def prompt_text(items: Iterable[Injection]) -> str:
    """Stored missions are resumed with this, so the way that items are joined must never change."""
    pieces: list[str] = []
    in_catalogue = False
    for item in items:
        if item.kind != "folder_file":
            pieces += ["\n" if in_catalogue and item.mode == "catalogue" else "\n\n", item.text]
            in_catalogue = item.mode == "catalogue"
    return "".join(pieces[1:]) + "\n"


def written_by_people(items: Iterable[Injection]) -> list[Injection]:
    return [item for item in items if item.kind not in (*RECORDED, "folder_file")]


def _has_source(item: Injection) -> bool:
    if item.kind in ("doc", "role", "rule", "skill"):
        return item.key is not None and item.scope != "system"
    return item.kind == "instructions"


def shown(items: Sequence[Injection], mask: Mask) -> list[Injection]:
    """Numbered and masked. Stored items pass here again, since a value may have joined the vault later."""
    numbers, result = count(1), []
    for item in items:
        text = mask(item.text)
        secret = item.secret or ("clear" if text != item.text else None)
        changes = {
            "number": None if item.kind == "folder_file" else next(numbers),
            "name": mask(item.name),
            "text": text,
            "hash": text_hash(text),
            "allowed_tools": list(map(mask, item.allowed_tools)),
            "secret": secret,
            "editable": secret is None and _has_source(item),
        }
        result.append(item.model_copy(update=changes))
    return result
