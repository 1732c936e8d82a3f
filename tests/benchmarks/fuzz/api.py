"""Does any request get a 500, hang, or an answer unlike the OpenAPI document's?

Run: python -m tests.benchmarks.fuzz.api [--seed N] [--examples N] [--only REGEX]
"""

import argparse
import json
import random
import re
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import hypothesis
import requests
import schemathesis
from hypothesis.errors import Unsatisfiable
from schemathesis.core.control import SkipTest
from schemathesis.errors import FailureGroup
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from tests.support.receiver import receiving

from .bounds import confined_server, end_after
from .furniture import ALSO, Furniture
from .taming import Tamer

# Only the demo agent can start, which has no model.
POLICY = ["--TimonPolicy.allowed_backends=demo", "--TimonPolicy.max_concurrent_missions=2"]
UNDOING = re.compile(
    r"/(delete|rm|remove|rename|update|detach|revoke|clear|disable|cancel|discard|kill|move|close)$"
)
# Changing these gets in the way of the other nouns, so they come last, in this order.
UNDERLYING = ("limit", "budget", "role", "agent", "project")
HANG_SECONDS = 30
CHECKS = [content_type_conformance, response_schema_conformance]
NESTED = json.loads('{"a":' * 190 + "1" + "}" * 190)
# Random values seldom reach these.
EXTREMES = {
    "string": ["", "a\0", "é" * 150, "a" * 5000],
    "date-time": ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59"],
    "integer": [-1, 2**31, 10**30],
    "number": [1e308],
    "object": [NESTED, {"a\0": 10**400}],
}
MCP_HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
MCP_CALL = (
    '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"agent_get","arguments":{"name":%s}}}'
)
FRAMES = {"timon/api/agent/get": ('{"name":%s}', 32_000_000), "timon/mcp/timon": (MCP_CALL, 4 * 2**20)}


def extremes_of(schema):
    kind = schema.get("format") if schema.get("format") in EXTREMES else schema.get("type", "object")
    if "anyOf" in schema:
        return [value for each in schema["anyOf"] for value in extremes_of(each)]
    if kind == "array":
        return [[value] for value in extremes_of(schema.get("items", {}))]
    return [] if schema.keys() & {"enum", "$ref"} else EXTREMES.get(kind, [])


def _ordinary(schema, word):
    return schema.get("enum", [[word] if schema.get("type") == "array" else word])[0]


def cases_of(operation, seed, examples):
    cases = []
    for mode, count in (("positive", examples), ("negative", max(examples // 4, 1))):

        @hypothesis.seed(seed)
        @hypothesis.settings(
            max_examples=count,
            database=None,
            deadline=None,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(operation.as_strategy(generation_mode=schemathesis.GenerationMode(mode)))
        def collect(case):
            cases.append(case)

        # An operation without arguments has no wrong ones.
        with suppress(Unsatisfiable, SkipTest):
            collect()
    return cases


class Run:
    def __init__(self, server, mock_url, options):
        self.document = server.request("timon/api/openapi.json")[1]
        self.statuses, self.succeeded, self.faults = Counter(), set(), set()
        self._server, self._options = server, options
        self._schema = schemathesis.openapi.from_dict(self.document)
        self._furniture = Furniture(server)
        self._tame = Tamer(server.root / "generated", mock_url)
        self._session = requests.Session()
        self._session.trust_env = False

    def fuzz(self, path):
        seed, examples, (fields, waits) = self._options.seed, self._options.examples, self._fields(path)
        dice, known = random.Random(f"{seed}{path}"), self._furniture.arguments_for(path)
        for method in self.document["paths"][path]:
            place, count = ("query", max(examples // 3, 1)) if method == "get" else ("body", examples)
            for case in cases_of(self._schema[path][method], seed, count):
                given = self._tame(path, getattr(case, place))
                given = _plausible(given, fields, known, dice) | waits if isinstance(given, dict) else given
                setattr(case, place, given if isinstance(given, dict) else waits or given)
                self._send(path, case, given)
        self._tidy(path)
        for name, schema in fields["properties"].items():
            for value in extremes_of(schema) if name not in waits | self._tame.pinned(path) else ():
                if self.post(path, {name: value}) == 200 and UNDOING.search(path):
                    self._furniture.restore(path.split("/")[1])
        self.post(path, {})
        self._tidy(path)

    def post(self, path, given):
        """With ordinary values for the other arguments that it needs."""
        (fields, waits), known = self._fields(path), self._furniture.arguments_for(path)
        fresh = f"new{self.statuses.total()}"
        if path.endswith(("/create", "/add")) and path != "/team/add":
            known |= dict.fromkeys(("name", "id"), fresh)
        needed = {
            name: fields["properties"][name] for name in (*fields.get("required", ()), *ALSO.get(path, ()))
        }
        words = self._tame(path, {name: _ordinary(schema, fresh) for name, schema in needed.items()})
        body = {name: known.get(name, word) for name, word in words.items()} | waits | self._tame(path, given)
        return self._send(
            path, self._schema[path]["post"].Case(body=body, media_type="application/json"), body
        )

    def overstep(self):
        """Each surface takes a body just within its limits of size and depth, and refuses one past them."""
        token = self._server.request("timon/api/mcp/token", {"label": "limits"})[1]["token"]
        for route, (frame, most) in FRAMES.items():
            for size, depth, fits in (
                (most, 190, True),
                (most + 1, 1, False),
                (0, 201, False),
                (0, 10**6, False),
            ):
                body = (frame % ("[" * depth + "]" * depth)).ljust(size).encode()
                status, answer = self._server.request(route, body, token=token, headers=MCP_HEADERS)
                # The arguments' own refusal shows that the body was read.
                if status >= 500 or ("agent.get: name" in str(answer)) != fits:
                    self.faults.add((route, size, depth))
                    print(f"{route}: {status} for {len(body):,} bytes, {depth:,} deep: {answer!s:.200}")

    def _fields(self, path):
        """The schema of its arguments, and what keeps it from waiting: that would be no hang."""
        body = self.document["paths"][path]["post"]["requestBody"]["content"]["application/json"]["schema"]
        fields = self.document["components"]["schemas"][body["$ref"].rpartition("/")[2]]
        return fields, {"timeout": 0} if "timeout" in fields["properties"] else {}

    def _tidy(self, path):
        if path in self.succeeded and "get" not in self.document["paths"][path]:
            self._furniture.stop_missions()
            if UNDOING.search(path):
                self._furniture.restore()

    def _send(self, path, case, given):
        status, fault = self._fault_of(case)
        self.statuses[status] += 1
        if status == 200:
            self.succeeded.add(path)
        if fault and (path, fault) not in self.faults:
            self.faults.add((path, fault))
            print(f"{case.method} {path}: {fault}\n  {json.dumps(given, default=str)[:300]}", flush=True)
        return status

    def _fault_of(self, case):
        """The status, and what is wrong with the answer."""
        headers = {"Authorization": f"Bearer {self._server.token}"}
        try:
            response = case.call(f"{self._server.url}timon/api", self._session, headers, timeout=HANG_SECONDS)
        except requests.RequestException as error:
            return "none", f"no answer: {type(error).__name__}"
        # Also 503: neither the disk nor the backend is at fault here.
        if response.status_code >= 500:
            return response.status_code, f"{response.status_code} {response.text[:100]}"
        try:
            case.validate_response(response, checks=CHECKS)
        except FailureGroup as failures:
            return response.status_code, str(failures.exceptions[0])[:300]
        return response.status_code, None


def _plausible(given, fields, known, dice):
    """Most calls keep few optional arguments and name things that exist, to get past the first refusal."""
    required, share = fields.get("required", ()), dice.choice([0.15, 0.4, 1])
    return {
        name: known[name] if name in known and dice.random() < (0.85 if name in required else 0.7) else value
        for name, value in given.items()
        if name in required or dice.random() < share
    }


def _turn(path):
    noun = path.split("/")[1]
    return UNDERLYING.index(noun) if noun in UNDERLYING else -1, bool(UNDOING.search(path)), path


def fuzz(server, mock_url, options):
    run = Run(server, mock_url, options)
    paths = {path: it for path, it in run.document["paths"].items() if re.search(options.only, path)}
    reads = [path for path in paths if "get" in paths[path]]
    writes = sorted(paths.keys() - reads, key=_turn)
    run.overstep()
    for path in (*reads, *writes):
        run.fuzz(path)
    # Now they meet what the writes have stored.
    for path in reads:
        run.post(path, {})
    print(
        f"Seed {options.seed}: {run.statuses.total():,} requests to {len(paths)} operations.",
        dict(run.statuses),
    )
    print(f"{len(run.succeeded)} answered 200 at least once. Never:", *sorted(paths.keys() - run.succeeded))
    return len(run.faults)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--examples", type=int, default=12, help="Valid bodies for each operation.")
    parser.add_argument("--only", default="", help="A regular expression for the paths.")
    parser.add_argument("--minutes", type=int, default=20, help="After which it gives up.")
    parser.add_argument("--log", type=Path, help="Where to keep the server's log.")
    options = parser.parse_args()
    end_after(options.minutes)
    with tempfile.TemporaryDirectory() as folder:
        hypothesis.configuration.set_hypothesis_home_dir(Path(folder, "hypothesis"))
        server = confined_server(folder, POLICY)
        try:
            with server, receiving() as mock:
                faults = fuzz(server, mock.url, options)
        finally:
            log = server.log.read_text(errors="replace")
            if options.log:
                options.log.write_text(log)
    tracebacks = log.count("Traceback (most recent call last)")
    print(f"{faults} faults, and {tracebacks} tracebacks in the server's log.")
    sys.exit(bool(faults or tracebacks))


if __name__ == "__main__":
    main()
