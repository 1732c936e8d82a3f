"""The manual's examples run, and its links lead somewhere."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_page_and_heading(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.is_file(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_ci_runs_the_readmes_test_command():
    [command] = [each for each in examples(PAGES[0], "sh") if "pytest" in each]
    assert (ROOT / ".ci" / "run").read_text().endswith(command)


def test_the_examples_run_in_a_kernel(own_server):
    server = own_server().start()
    cells = [example for page in PAGES for example in examples(page, "python")]
    cells += [f"lab.sql({query!r})" for page in PAGES for query in examples(page, "sql")]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, timeout=120).execute(cwd=server.root, env=server.env)
    assert "helper · Demo (no model)" in notebook.cells[0].outputs[0].data["text/html"]
    assert (server.root / "timon-demo.md").is_file()
    assert set(server.connect().sql("select answer from approvals").answer) == {"allow"}


def test_the_guides_pass_under_nbval_with_no_server_started(own_server):
    place = own_server()
    shutil.copytree(ROOT / "notebooks", place.root, dirs_exist_ok=True)
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "--quiet"]
    done = subprocess.run(command, cwd=place.root, env=place.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
