import subprocess
import sys


def test_jupyters_start_waits_for_nothing_heavy():
    code = (
        "import sys, timon_lab; timon_lab._jupyter_server_extension_points();"
        "from timon_lab.server.policy_files import Config, read_policy; read_policy(Config());"
        "print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "timon_lab.server.rest" in loaded
    assert not loaded & {"pydantic", "mcp", "duckdb", "pandas"}
