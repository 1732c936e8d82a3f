"""The values that people give to the settings in a plugin's manifest."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.wording import did_you_mean, one_line
from timon_lab.daemon.vault.safe import Vault
from timon_lab.model.errors import TimonError
from timon_lab.model.plugins import SettingValue

from .manifest import Manifest, Setting

VALUE_CHARACTERS = 10_000
KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def value_of(setting: Setting, chosen: SettingValue | None) -> SettingValue:
    """A value that was chosen for another version of the plugin may no longer fit."""
    return chosen if chosen is not None and type(chosen) is type(setting.default) else setting.default


def checked(manifest: Manifest, name: str, value: SettingValue, vault: Vault) -> SettingValue:
    """In the type of the setting's default, since the command line and the page give text."""
    kind, secret = type(require_setting(manifest, name).default), manifest.settings[name].secret
    try:
        typed: SettingValue = TypeAdapter(kind).validate_python(value)
    except ValidationError:
        raise TimonError("invalid", f"The setting {name} takes {KINDS[kind]}.") from None
    if len(str(typed)) > VALUE_CHARACTERS or (isinstance(typed, float) and not math.isfinite(typed)):
        raise TimonError("invalid", f"The value of {name} is too large.")
    if secret and typed and vault.value(str(typed), None) is None:
        # Without the value, which may be the secret itself.
        raise TimonError(
            "invalid",
            f"The setting {name} takes the name of a secret that the vault holds for everyone. "
            "Store it with `timon vault put NAME --no-variable`, and give that name.",
        )
    if masker.holds(str(typed)):
        raise TimonError(
            "invalid",
            f"The value of {name} is in the vault. Only a `secret` setting can use it, by its name.",
        )
    return typed


def require_setting(manifest: Manifest, name: str) -> Setting:
    if name not in manifest.settings:
        hint = did_you_mean(name, manifest.settings) or f" It has: {', '.join(manifest.settings) or 'none'}."
        raise TimonError(
            "not_found", f"The plugin {manifest.id} has no setting {one_line(name, 80)!r}.{hint}"
        )
    return manifest.settings[name]


class Settings(Mapping[str, Any]):
    """A secret is read from the vault at each use, and is None while there is none."""

    def __init__(self, manifest: Manifest, chosen: Mapping[str, SettingValue], vault: Vault) -> None:
        self._declared, self._chosen, self._vault = manifest.settings, dict(chosen), vault

    def __getitem__(self, name: str) -> Any:
        value = value_of(setting := self._declared[name], self._chosen.get(name))
        return self._vault.value(str(value), None) if setting.secret else value

    def __iter__(self) -> Iterator[str]:
        return iter(self._declared)

    def __len__(self) -> int:
        return len(self._declared)
