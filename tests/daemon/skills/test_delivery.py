import pytest

from tests.daemon.skills.folders import plant
from tests.support.errors import refused
from timon_lab.daemon.core.discretion import unmask
from timon_lab.daemon.core.weights import estimate_tokens
from timon_lab.daemon.skills.delivery import Delivery, Given
from timon_lab.daemon.skills.shelf import Shelf
from timon_lab.model.backends import Backend, Capabilities

BARE = {"tools": False, "files": False}


def mask(text):
    return text.replace("first-secret", "***").replace("other-secret", "***").replace("two\nlines", "***")


def choose(wanted="auto", denied=(), **can):
    about = {"name": "b", "title": "B", "description": "", "builtin": True, "installed": True}
    return Delivery.choose(wanted, Backend(**about, capabilities=Capabilities(**can)), denied)


def delivered(root, files, delivery, mode="catalogue"):
    shelf = Shelf(root)
    plant(root / "tides", files)
    shelf.look()
    return delivery.items([Given(shelf.entries["tides"], mode, "agent")], mask)


@pytest.mark.parametrize(
    ("delivery", "route", "says"),
    [
        (choose(), "tool", None),
        (choose(tools=False), "path", "each file's path"),
        (choose(denied=["mcp__timon"]), "path", "each file's path"),
        (choose(denied=["skill_get"]), "path", "each file's path"),
        (choose(**BARE), "pasted", "neither"),
        (choose("native", **BARE), "pasted", "neither"),
        (choose("inline"), "pasted", "inline"),
        (choose("native", native_skills=True), "native", "a copy"),
        (choose("native"), "tool", "cannot take skills as its own"),
    ],
)
def test_the_route_follows_what_the_backend_can_do(delivery, route, says):
    assert delivery.route == route
    assert says in delivery.note if says else delivery.note is None


def test_a_catalogue_line_is_one_line_and_cut_without_baring_half_a_secret(tmp_path):
    text = f"---\ndescription: |\n  A\n  {'b' * 490} first-secret {'c' * 50}\n---\nSteps."
    (how, _), (line, _) = delivered(tmp_path, {"SKILL.md": text}, choose(tools=False))
    assert (how.key, how.mode, "skill_get" in how.text) == (None, None, False)
    assert line.text == f"- tides: A {'b' * 490} *** cc… (file: {tmp_path}/tides/SKILL.md)"
    assert line.read_tokens == estimate_tokens(text)


def test_a_backend_with_neither_tools_nor_files_gets_the_text_files_that_fit_uncut_and_masked(tmp_path):
    files = {
        "SKILL.md": "Use first-secret.",
        "a-large.md": "L" * 40_000,
        "b.md": "B" * 30_000,
        "sub/c.md": "```\n" + "C" * 30_000,
        "logo.png": b"\x89PNG\0",
        ".env": "HIDDEN",
    }
    [(item, left_out)] = delivered(tmp_path, files, choose(**BARE))
    assert (item.mode, item.read_tokens, left_out) == ("import", None, ["a-large.md", "logo.png"])
    assert all(part in item.text for part in ("Use ***.", files["b.md"], f"````\n{files['sub/c.md']}\n````"))
    assert item.text.endswith("left out here: a-large.md, logo.png.")
    assert not any(part in item.text for part in ("LLL", "HIDDEN", ".env"))
    assert "masked" in item.note


def test_an_imported_skill_is_whole_and_in_clear_for_a_backend_with_tools(tmp_path):
    files = {"SKILL.md": "---\ndescription: Tides\n---\nUse first-secret.", "b.md": "UNREAD"}
    [(item, _)] = delivered(tmp_path, files, choose(), "import")
    assert item.text.startswith("# Skill: tides\n\nTides\n\nUse first-secret.")
    assert str(tmp_path / "tides") in item.text
    assert "UNREAD" not in item.text


SAVED = "a: first-secret\n***bold***\nkey first-secret\nkey other-secret"


@pytest.mark.parametrize(
    ("edited", "wanted"),
    [
        (mask(SAVED), SAVED),
        (f"new ***\n{mask(SAVED)}\nend", f"new ***\n{SAVED}\nend"),
        ("key ***\nkey ***\na: ***", "key first-secret\nkey other-secret\na: first-secret"),
        ("***bold***\na: ***", "***bold***\na: first-secret"),
        ("Nothing left.", "Nothing left."),
    ],
)
def test_saving_puts_the_values_back_behind_their_masks(edited, wanted):
    assert unmask(edited, SAVED, mask, "f") == wanted


@pytest.mark.parametrize(
    ("edited", "saved"), [("b: ***", SAVED), ("a: ***\nkey ***", SAVED), ("x ***\nmore", "x two\nlines")]
)
def test_a_save_that_would_lose_or_mix_up_a_value_is_refused(edited, saved):
    with refused("conflict", "stands for a vault value"):
        unmask(edited, saved, mask, "f")
