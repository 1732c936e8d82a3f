"""The gateways as opencode's providers, and a profile's key for the provider in use."""

from collections.abc import Callable, Iterable

from ..config_files import Json
from ..contract import Interrupted, Launch
from ..credentials import GATEWAY_KEY
from ..gateway.endpoint import Endpoint, KeyLookup

Gateways = Callable[[], Iterable[tuple[Endpoint, KeyLookup]]]


def added_providers(settings: Json, launch: Launch, gateways: Gateways) -> tuple[Json, dict[str, str]]:
    """Settings to lay over the user's, and their variables. Only the model's provider gets a key."""
    chosen, _, model = (launch.model or settings.get("model") or "").partition("/")
    key = launch.environment.get(GATEWAY_KEY)
    providers: Json = {}
    for endpoint, key_named in gateways():
        in_use = endpoint.name == chosen
        providers[endpoint.name] = {
            "npm": "@ai-sdk/openai-compatible",
            "name": endpoint.name,
            "options": {"baseURL": endpoint.url},
            # A model that the endpoint has gained since works too, by name.
            "models": {each: {} for each in [*endpoint.models, *[model] * in_use]},
        }
        if in_use and endpoint.secret and not (key := key or key_named(endpoint.secret)):
            fix = f"Run `timon vault put {endpoint.secret} --no-variable`."
            raise Interrupted("not_signed_in", f"The key of {endpoint.name} is missing. {fix}")
    added: Json = {"provider": providers}
    if "enabled_providers" in settings:
        added["enabled_providers"] = [*settings["enabled_providers"], *providers]
    if not key:
        return added, {}
    if not chosen:
        raise Interrupted("not_signed_in", "Give the profile a model, which tells opencode whose key it is.")
    providers.setdefault(chosen, {}).setdefault("options", {})["apiKey"] = f"{{env:{GATEWAY_KEY}}}"
    return added, {GATEWAY_KEY: key}
