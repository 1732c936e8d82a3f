"""What differs between two prompts."""

from collections import defaultdict
from collections.abc import Sequence

from timon_lab.model.prompt import Injection, InjectionChange

from .items import item_of, prompt_text, written_by_people
from .kept import BuiltPrompt

Identity = tuple[str, str]


def _identity(item: Injection) -> Identity:
    return item.kind, (item.key or item.name).lower()


def _as_one_text(items: Sequence[Injection], name: str) -> list[Injection]:
    return [item_of(name, "whole", prompt_text(items))]


def _change(before: Injection | None, after: Injection | None) -> InjectionChange:
    item = after or before
    assert item is not None
    same = before is not None and after is not None and before.text == after.text
    return InjectionChange(
        name=item.name,
        kind=item.kind,
        change="added" if not before else "removed" if not after else "same" if same else "changed",
        tokens_before=before and before.tokens,
        tokens_after=after and after.tokens,
        before=before and before.text,
        after=after and after.text,
    )


def compare(before: Sequence[Injection], after: Sequence[Injection]) -> list[InjectionChange]:
    """In the order of `after`, with each removed item where it was."""
    if whole := next((item for item in (*before, *after) if item.kind == "whole"), None):
        before, after = _as_one_text(before, whole.name), _as_one_text(after, whole.name)
    old, kept = {_identity(item): item for item in before}, set(map(_identity, after))
    removed_behind: dict[Identity | None, list[InjectionChange]] = defaultdict(list)
    last_kept = None
    for identity, item in old.items():
        if identity in kept:
            last_kept = identity
        else:
            removed_behind[last_kept].append(_change(item, None))
    changes = removed_behind[None]
    for item in after:
        changes += [_change(old.get(_identity(item)), item), *removed_behind[_identity(item)]]
    return changes


def outdated_items(given: BuiltPrompt, present: BuiltPrompt) -> list[str]:
    """The names of what people have changed since. What agents recorded does not count."""
    before, after = written_by_people(given.items), written_by_people(present.items)
    granted = {_identity(item): item.allowed_tools for item in before}
    names = [
        item.name for item in after if granted.get(_identity(item), item.allowed_tools) != item.allowed_tools
    ]
    if given.prints.told != present.prints.told:
        changed = [each.name for each in compare(before, after) if each.change != "same"]
        # One vault value in place of another looks the same once masked.
        names += changed or [item.name for item in after if item.secret] or ["The order of the items"]
    return list(dict.fromkeys(names))
