"""Does `timon/mcp/timon` pass the official MCP checks? Run: python -m tests.benchmarks.fuzz.conformance"""

import json
import re
import shutil
import subprocess
import sys
import tempfile

import nbformat
from nbformat.v4 import new_code_cell, new_notebook, new_output

from .bounds import PROJECT, confined_server, end_after
from .furniture import PIXEL

PACKAGE, VERSION = "@modelcontextprotocol/conformance", "0.1.16"
FOLDER = PROJECT / ".cache" / f"mcp-conformance-{VERSION}"
SUITE = FOLDER / "node_modules" / PACKAGE / "dist" / "index.js"
APPLY = [
    "server-initialize",
    "ping",
    "tools-list",
    "tools-call-simple-text",
    "tools-call-image",
    "tools-call-error",
]
DO_NOT_APPLY = {
    "resources-|prompts-|completion-|logging-|.*-logging": "It declares only the capability `tools`.",
    ".*-(audio|embedded-resource|mixed-content)": "No tool returns audio or a resource.",
    ".*-(progress|sampling)|.*elicitation": "No tool reports progress or asks the client for anything.",
    "server-sse-": "They need a session, and the server is stateless.",
    "json-schema-": "It looks for a test tool with one particular schema.",
    "dns-rebinding-": "It is for servers without authentication. Timon refuses every request with an Origin.",
}
# The suite has no option for a header, or for the name of a tool.
PRELOAD = """
const plain = fetch, standIns = JSON.parse(process.env.STAND_INS);
globalThis.fetch = (url, options = {}) => {
  const headers = new Headers(options.headers), message = options.body && JSON.parse(options.body);
  headers.set('Authorization', `Bearer ${process.env.TOKEN}`);
  if (message?.method === 'tools/call') Object.assign(message.params, standIns[message.params.name]);
  return plain(url, { ...options, headers, body: message && JSON.stringify(message) });
};
"""


def stand_ins(notebook):
    """The suite calls test tools by name, and takes any text for an answer. So real tools stand in."""
    calls = {
        "test_simple_text": {"name": "whoami"},
        "test_error_handling": {"name": "agent_get", "arguments": {"name": "nobody"}},
        "test_image_content": {"name": "notebook_read", "arguments": {"path": str(notebook)}},
    }
    return {name: {"name": "tool_read", "arguments": call} for name, call in calls.items()}


def checks_of(scenario, server, environment):
    results, preload = server.root / scenario, server.root / "preload.mjs"
    preload.write_text(PRELOAD)
    command = [shutil.which("node"), "--import", preload, SUITE, "server", "--scenario", scenario]
    command += ["--url", f"{server.url}timon/mcp/timon", "--output-dir", results]
    ran = subprocess.run(
        command, env=environment, cwd=server.root, capture_output=True, text=True, timeout=120
    )
    checks = [check for file in results.rglob("checks.json") for check in json.loads(file.read_text())]
    assert checks, ran.stdout + ran.stderr
    return checks


def passed(check):
    """The suite takes a refusal for simple text."""
    refused = check.get("details", {}).get("result", {}).get("isError", False)
    return check["status"] == "SUCCESS" and refused == (check["id"] == "tools-call-error")


def main():
    end_after(minutes=10)
    if not SUITE.exists():
        install = [
            "npm",
            "install",
            "--ignore-scripts",
            "--no-package-lock",
            "--prefix",
            FOLDER,
            f"{PACKAGE}@{VERSION}",
        ]
        subprocess.run(install, check=True)
    listed = subprocess.check_output(["node", SUITE, "list", "--server"], text=True)
    for scenario in re.findall(r"^ +- (\S+)", listed, re.MULTILINE):
        if scenario not in APPLY:
            reason = next(why for names, why in DO_NOT_APPLY.items() if re.match(names, scenario))
            print(f"left out  {scenario}: {reason}")
    with tempfile.TemporaryDirectory() as folder, confined_server(folder) as server:
        cell = new_code_cell("plot()", id="plot", outputs=[new_output("display_data", {"image/png": PIXEL})])
        nbformat.write(new_notebook(cells=[cell]), notebook := server.root / "plot.ipynb")
        token = server.request("timon/api/mcp/token", {"label": "conformance"})[1]["token"]
        environment = server.env | {"TOKEN": token, "STAND_INS": json.dumps(stand_ins(notebook))}
        checks = [check for scenario in APPLY for check in checks_of(scenario, server, environment)]
    for check in checks:
        print(f"passed    {check['id']}" if passed(check) else f"FAILED    {json.dumps(check)[:1000]}")
    sys.exit(not all(map(passed, checks)))


if __name__ == "__main__":
    main()
