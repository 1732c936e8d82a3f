import pytest

from timon_lab.daemon.reads.opening import opened_paths
from timon_lab.model.tools import ToolCall

FILE = "/home/my skills/style/SKILL.md"


def opens(command):
    return FILE in opened_paths(
        ToolCall(id="1", tool="Bash", kind="shell", command=command.format(f"'{FILE}'"))
    )


@pytest.mark.parametrize(
    "command",
    [
        "cat {}",
        "/bin/cat -n {} 2>/dev/null",
        "sed -n '1,200p' {}",
        "/bin/bash -lc \"sed -n '1,200p' {}\"",
        "cd /tmp && head -50 {} | tail -5",
        "# Let's look\nls\nLC_ALL=C cat \\\n {}",
        "cat < {}",
        "grep -n colour {} || true",
        "ls || true; cat {}",
        "cat {} > copy.md",
        "if test -f {0}; then cat {0}; fi",
        r"cat /home/my\ skills/style/SKILL.md",
    ],
)
def test_a_command_that_prints_the_file_opens_it(command):
    assert opens(command)


@pytest.mark.parametrize(
    "command",
    [
        "ls -l {}",
        "echo cat {}",
        "rm {}",
        "cat notes.md > {}",
        "cat notes.md >>{}",
        "sed -i s/a/b/ {}",
        "sed -Ei.bak s/a/b/ {}",
        "cat notes.md; touch {}",
        "cat notes.md # or {}",
        "cat <<EOF\ncat {}\nEOF",
        "cat {} 'unclosed",
        "cat style/SKILL.md",
        "grep -rn {} .",
        "cat notes.md || cat {}",
        "if true; then cat notes.md; else cat {}; fi",
    ],
)
def test_naming_or_writing_the_file_is_no_read(command):
    assert not opens(command)


def test_only_tools_that_read_open_their_paths():
    def opened(tool, kind):
        return opened_paths(ToolCall(id="1", tool=tool, kind=kind, paths=[FILE], arguments={"path": FILE}))

    assert opened("Read", "read") == opened("mcp__files__read_file", "mcp") == [FILE]
    assert opened("Edit", "edit") == opened("mcp__files__write_file", "mcp") == []
