import os

import pytest

from tests.daemon.skills.folders import plant
from timon_lab.daemon.skills import shelf
from timon_lab.daemon.skills.lint import findings
from timon_lab.daemon.skills.shelf import Shelf, parse

BODY = "# Title\n\nFirst line\nand second.\n\nMore.\n\n---\n\nThe end."


def looked_at(root, files):
    found = Shelf(plant(root, files))
    found.look()
    return found


def with_header(header):
    return f"---\n{header}\n---\n{BODY}\n"


@pytest.mark.parametrize(
    ("header", "meant"),
    [
        ("description: Tide tables", "Tide tables"),
        ("description: Safe mode: warns first", "Safe mode: warns first"),
        ("description: Ranked #1 of all", "Ranked #1 of all"),
        ("description: [beta] Tides", "[beta] Tides"),
        ('description: "Neap" and "spring" tides', '"Neap" and "spring" tides'),
        ('description: "Say "ebb" twice"', 'Say "ebb" twice'),
        (r'description: "Say \"ebb\" \u00e9\ud83c\udf0a" # why', 'Say "ebb" é🌊'),
        (r'description: "In C:\Users"', r"In C:\Users"),
        ("description: 'The moon''s pull'", "The moon's pull"),
        ('description: "Over two \n  lines"', "Over two lines"),
        ('description: "Tides.\nTriggers: ebb"\nname: x', "Tides. Triggers: ebb"),
        ("description: Plain\n  and indented\nlicense: MIT", "Plain and indented"),
        ("description:\n  On the next line", "On the next line"),
        ("description: >-\n  Folded: one\n\n  # two <T>\nname: x", "Folded: one # two <T>"),
        ('description: |\n  "Kept"\n  ---\n  whole', '"Kept" --- whole'),
        ("description: Tides\n# A remark\nname: x", "Tides"),
        ("Description: Приливы، المد，潮汐：표", "Приливы، المد，潮汐：표"),  # noqa: RUF001
        ('"description": Tides', "Tides"),
        ("  name: x\n  description: Indented", "Indented"),
        ("hint: [-a <x> | -b] -c [-d]\ndescription: Tides\nneeds: [a[b], c]", "Tides"),
        ("metadata:\n  description: Inner\ndescription: Outer", "Outer"),
        ("description: Tides\nhooks:\n  run: \"echo '--- x ---'\"", "Tides"),
        ("graph:\n  topics: [topic:sea]", "First line and second."),
        ('description: "Neap" or "spring"', '"Neap" or "spring"'),
        ("description: Tides\nwhen to use: at sea", "Tides"),
        ("description: Tides\n标签: x\nx.y: z", "Tides"),
        ("description:", "First line and second."),
        ("", "First line and second."),
    ],
)
def test_a_header_gives_the_description_that_its_author_meant(header, meant):
    content = parse(with_header(header))
    assert (content.description, content.document.instructions, content.problem) == (meant, BODY, None)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "<!--\nA licence.\n-->\n" + text,
        lambda text: text.replace("---\n", "----\n", 2),
        lambda text: "\n" + text.replace("---\n", "--- \n", 2),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    text = with_header("name: other\ndescription: >\n  Two\n  lines\nallowed-tools:\n  - Read")
    entry = looked_at(tmp_path, {"Tides/skill.md": saved(text)}).entries["tides"]
    assert (entry.content.description, entry.content.tools.entries) == ("Two lines", ("Read",))
    assert entry.content.document.instructions == BODY


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        f"---\nA ruled line.\n---\n{BODY}",
        "Title\n===\n\n```\nx\n```\nWords.",
        "<!--\nx\n-->\n![a](b)\n\n> Words.",
    ],
)
def test_with_no_header_all_of_it_is_instructions(text):
    content = parse(text)
    assert content.document.instructions == text
    assert content.description in ("First line and second.", "Words.", "A ruled line.")


def test_a_header_that_never_closes_swallows_no_instructions():
    content = parse(f"---\ndescription: Tides\n\n{BODY}\n")
    assert (content.description, content.document.instructions) == ("Tides", BODY)
    assert "never closes" in content.warnings[0]


@pytest.mark.parametrize(
    "text",
    [
        with_header("name: x\n\x1b[1;36mdescription:\x1b[0m Tides"),
        with_header("\x1b[38;5;81mdescription\x1b(B\x1b[m: Tides"),
        with_header("\x1b[01;31m\x1b[Kdescription:\x1b[m\x1b[K Tides"),
        "\x1b[2m" + with_header("description: Tides"),
    ],
)
def test_colour_codes_in_a_header_are_named_as_the_cause(text):
    content = parse(text)
    assert "colour codes" in content.problem and content.description == "Tides"


def test_colour_codes_in_the_instructions_stay():
    content = parse(with_header("description: Tides") + "\x1b[31mRed")
    assert content.problem is None and content.document.instructions.endswith("\x1b[31mRed")


def test_each_broken_skill_names_its_cause_and_hides_no_other(tmp_path):
    files = {
        "good/SKILL.md": BODY,
        "empty/SKILL.md": "",
        "bare/SKILL.md": "---\ndescription: x\n---\n",
        "open/SKILL.md": "---\ndescription: x\n",
        "ansi/SKILL.md": "a \u2014 b".encode("cp1252"),
        "huge/SKILL.md": "x" * 3_000_000,
        "folder/SKILL.md/x": "",
        "My Skill/SKILL.md": BODY,
        "timon-notebook/SKILL.md": BODY,
        "linked/x": "",
        "notes.txt": "",
        "no-skill/README.md": "",
    }
    plant(tmp_path, files)
    (tmp_path / "linked/SKILL.md").symlink_to(tmp_path / "good/SKILL.md")
    (tmp_path / "shared").symlink_to(tmp_path / "good")
    problems = {key: entry.content.problem for key, entry in looked_at(tmp_path, {}).entries.items()}
    assert {key for key, problem in problems.items() if not problem} >= {"good", "shared", "timon-notebook"}
    causes = {
        "empty": "is empty",
        "bare": "no instructions",
        "open": "never closes",
        "ansi": "not UTF-8",
        "huge": "over 2 MB",
        "folder": "has no file",
        "My Skill": "to my-skill",
        "timon-notebook/": "already",
        "linked": "outside its folder",
    }
    assert {key: cause for key, cause in causes.items() if cause in problems[key]} == causes
    assert not {"notes.txt", "no-skill"} & problems.keys()


def test_a_file_in_another_encoding_keeps_a_description_that_is_legible(tmp_path):
    texts = {"body": with_header("description: Tides") + "é", "header": with_header("description: Marées")}
    found = looked_at(tmp_path, {f"{key}/SKILL.md": text.encode("cp1252") for key, text in texts.items()})
    contents = [found.entries[key].content for key in texts]
    assert [each.description for each in contents] == ["Tides", ""]
    assert all("not UTF-8" in each.problem for each in contents)


def test_only_a_file_that_changed_is_parsed_again(tmp_path, monkeypatch):
    found = looked_at(tmp_path, {"one/SKILL.md": "Old.", "two/SKILL.md": "Two."})
    parsed = []
    monkeypatch.setattr(shelf, "parse", lambda text, name: parsed.append(text) or parse(text, name))
    assert (found.look(), parsed) == (False, [])

    # As a sync tool does it: the same size, and the old time put back.
    before = (tmp_path / "one/SKILL.md").stat()
    plant(tmp_path, {"one/draft": "New."})
    os.utime(tmp_path / "one/draft", ns=(before.st_atime_ns, before.st_mtime_ns))
    (tmp_path / "one/draft").replace(tmp_path / "one/SKILL.md")
    assert (found.look(), parsed) == (True, ["New."])
    assert found.entries["one"].content.description == "New."


def test_lint_passes_a_tidy_skill_and_names_what_is_wrong_with_the_others(tmp_path):
    headers = {
        "tidy": "description: Predicts the tides of a harbour. Use when planning a crossing.",
        "sql-a": "description: Use when writing slow warehouse queries that need tuning or indexes.",
        "sql-b": "description: Use when writing slow warehouse queries that need tuning or hints.",
        "colon": "description: Use when baking: rye bread needs a sour starter.",
        "hash": "description: Use when ranking songs, from #1 down along every chart.",
        "short": "description: Helps.",
        "aimless": "description: Converts photographs to paintings in the old style.",
        "extra": "description: Use when knitting jumpers from Shetland wool.\ntools: Read",
    }
    files = {f"{name}/SKILL.md": with_header(f"name: {name}\n{header}") for name, header in headers.items()}
    files |= {"unlike/skill.md": "\ufeff" + with_header("name: Other One"), "empty/SKILL.md": ""}
    entries = list(looked_at(tmp_path, files).entries.values())
    said = {}
    for finding in findings(entries, entries):
        said[finding.skill] = f"{said.get(finding.skill, '')} {finding.kind}: {finding.message}"
    wanted = {
        "sql-a": ["overlap: ", "sql-b"],
        "sql-b": ["overlap: ", "sql-a"],
        "colon": ["not valid YAML (line 3"],
        "hash": ["` #`"],
        "short": ["weak: ", "too short"],
        "aimless": ["when to use it"],
        "extra": ["not in the standard: tools", "tools: `tools` grants nothing"],
        "unlike": ["skill.md", "byte-order mark", "not that of its folder", "lowercase", "no `description`"],
        "empty": ["unreadable: "],
    }
    assert {skill: [part for part in wanted[skill] if part in text] for skill, text in said.items()} == wanted
