import json
import os
import stat
import subprocess

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_output

from tests.daemon.notebooks.desk import PIXEL, saved_cells, sources, write_notebook
from tests.support.errors import refused


def printed(text):
    return new_code_cell("pass", outputs=[new_output("stream", text=text)])


def showing(*bundles):
    return new_code_cell("pass", outputs=[new_output("display_data", data) for data in bundles])


def test_cells_are_inserted_edited_and_deleted_by_id(lab, path):
    title = lab.notebooks.insert(path, "# Sales", type="markdown", before="load")
    lab.notebooks.insert(path, "units += 1\r\nunits", after="load")
    lab.notebooks.insert(path, "last")
    lab.notebooks.edit(path, "load", "units = 150")
    lab.notebooks.delete(path, "show")

    assert sources(path) == ["# Sales", "units = 150", "units += 1\nunits", "last"]
    cells = lab.notebooks.read(path).cells
    assert (cells[0].id, cells[0].type, title.status) == (title.cell, "markdown", "saved")
    assert cells.df().number.tolist() == [1, 2, 3, 4]
    with refused("not_found", "Read it again"):
        lab.notebooks.insert(path, "x", after="show")


def test_the_command_line_takes_a_path_from_its_own_folder(server, path):
    done = server.cli("notebook", "edit", path.name, "load", stdin="units = 1", cwd=path.parent)
    assert done.returncode == 0, done.stderr
    assert sources(path)[0] == "units = 1"
    assert "Cell 1, code, ID load\nunits = 1\n" in server.cli("notebook", "read", path).stdout
    assert server.cli("notebook", "run", path, "load").stdout.startswith("\nstatus  ok\n")
    status, body = server.request("timon/api/notebook/read", {"path": path.name})
    assert (status, "whole path" in body["error"]["message"]) == (400, True)


def test_a_cell_that_changed_since_it_was_read_is_left_alone(lab, path):
    lab.notebooks.read(path)
    write_notebook(path, load="units = 999", show="print(units)")
    with refused("conflict", "Read it again"):
        lab.notebooks.edit(path, "load", "units = 150")
    with refused("conflict", "Read it again"):
        lab.notebooks.delete(path, "load")
    lab.notebooks.edit(path, "show", "units")
    assert sources(path) == ["units = 999", "units"]

    lab.notebooks.read(path, cell="load")
    lab.notebooks.delete(path, "load")
    assert sources(path) == ["units"]


@pytest.mark.parametrize(("start", "newline", "indent"), [("", "\n", 1), ("\ufeff", "\r\n", 2)])
def test_an_edit_changes_one_line_and_keeps_the_link_and_the_mode(lab, path, start, newline, indent):
    notebook = json.loads(path.read_text())
    notebook["metadata"] = {"z": "café", "half": "\ud83d", "a": {"kept": [1.5]}, **notebook["metadata"]}
    notebook["cells"][0]["metadata"] = {"tags": ["parameters"], "trusted": True}
    text = json.dumps(notebook, indent=indent, ensure_ascii=False) + "\n"
    before = text.replace("\n", newline).encode(errors="backslashreplace")
    path.write_bytes(start.encode() + before)
    path.chmod(0o640)
    (link := path.with_name("link.ipynb")).symlink_to(path)

    lab.notebooks.edit(link, "load", "units = 150")
    assert path.read_bytes() == before.replace(b"units = 120", b"units = 150")
    assert link.is_symlink() and stat.S_IMODE(path.stat().st_mode) == 0o640


def test_an_old_notebook_gets_the_same_ids_at_each_read_and_keeps_them(lab, path):
    cells = [{"cell_type": "markdown", "metadata": {}, "source": text} for text in ("same", "other", "same")]
    path.write_text(old := json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 2}))
    ids = [cell.id for cell in lab.notebooks.read(path).cells]
    assert len(set(ids)) == 3 and path.read_text() == old

    lab.notebooks.edit(path, ids[2], "third")
    assert list(saved_cells(path)) == ids
    assert sources(path) == ["same", "other", "third"]


def test_a_signature_lasts_until_an_output_could_run_and_none_is_made_up(lab, server):
    chart = showing({"text/html": "<script>draw()</script>"})
    path = write_notebook(server.root / "signed.ipynb", chart=chart, other="1")
    url = f"api/contents/{path.name}"

    def trusted():
        return server.request(url)[1]["content"]["cells"][0]["metadata"]["trusted"]

    lab.notebooks.edit(path, "other", "2")
    assert not trusted()
    subprocess.run(["jupyter", "trust", path], env=server.env, check=True, capture_output=True)
    lab.notebooks.edit(path, "other", "3")
    lab.notebooks.run(path, "other")
    added = lab.notebooks.insert(path, "display({'text/html': '<script></script>'}, raw=True)")
    assert trusted()
    lab.notebooks.run(path, added.cell)
    assert not trusted()


def test_inserting_starts_a_notebook(lab, tmp_path):
    path = tmp_path / "reports" / "new.ipynb"
    with refused("not_found", "insert a cell to start it"):
        lab.notebooks.read(path)
    lab.notebooks.insert(path, "1 + 1")
    assert sources(path) == ["1 + 1"]
    assert nbformat.read(path, 4).metadata.kernelspec.name == "python3"
    (plain := tmp_path / "plain").touch()
    assert path.stat().st_mode == plain.stat().st_mode


@pytest.mark.parametrize(
    ("content", "fix"),
    [
        (b'{\n<<<<<<< HEAD\n "cells": []', "line 2.*merge conflict"),
        (b"[1, 2]", "not a notebook's"),
        (b'{"nbformat": 4, "cells": [{"source": "x"}]}', "not a notebook's"),
        (b'{"nbformat": 3, "worksheets": []}', "nbconvert"),
        ("{}".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_file_that_is_no_notebook_is_refused_and_kept(lab, path, content, fix):
    path.write_bytes(content)
    with refused("invalid", fix):
        lab.notebooks.insert(path, "x")
    assert path.read_bytes() == content


def test_what_is_locked_or_is_no_notebook_file_is_refused(lab, path):
    write_notebook(path, fixed=new_code_cell("1", metadata={"editable": False}), free="2")
    with refused("forbidden", "locked"):
        lab.notebooks.edit(path, "fixed", "3")
    path.chmod(0o444)
    with refused("forbidden", "read-only"):
        lab.notebooks.edit(path, "free", "3")
    assert sources(path) == ["1", "2"]
    with refused("invalid", r"ends in \.ipynb"):
        lab.notebooks.insert(path.with_suffix(".py"), "x")
    os.mkfifo(pipe := path.with_name("pipe.ipynb"))
    with refused("invalid", "not a file"):
        lab.notebooks.read(pipe)


def test_outputs_are_read_as_text_and_pictures(lab, path):
    error = new_output("error", ename="E", evalue="", traceback=["\x1b[31mKeyError\x1b[0m: 'units'"])
    write_notebook(
        path,
        failed=new_code_cell("pass", outputs=[error]),
        bar=printed("10%\r50%\r100%\ndone\n"),
        plot=showing({"image/png": f"{PIXEL}\n", "text/plain": "<Figure>"}, {"image/png": "bm9uc2Vuc2U="}),
        page=showing({"text/html": "<b>150</b>", "text/plain": "<IPython.core.display.HTML object>"}),
        chart=showing({"application/vnd.chart+json": {"x": [1]}}),
    )
    contents = lab.notebooks.read(path)
    assert [cell.output for cell in contents.cells] == [
        "KeyError: 'units'",
        "100%\ndone",
        "[picture 1]\n[a damaged picture]",
        "<b>150</b>",
        "[output of type application/vnd.chart+json]",
    ]
    assert [(each.media_type, each.data) for each in contents.pictures] == [("image/png", PIXEL)]


def test_a_large_notebook_is_read_in_pages_that_leave_nothing_out(lab, path):
    long = "\n".join(map(str, range(9000)))
    cells = {f"c{n}": printed(long) if n < 30 else showing({"image/png": PIXEL}) for n in range(45)}
    write_notebook(path, **cells)
    pages = [lab.notebooks.read(path)]
    while pages[-1].next:
        pages.append(lab.notebooks.read(path, start=pages[-1].next))
    assert [cell.id for page in pages for cell in page.cells] == list(cells)
    assert sum(len(page.pictures) for page in pages) == 15
    assert max(len(page.model_dump_json()) for page in pages) < 60_000
    assert "offset=1500" in pages[0].cells[0].output and pages[0].cells[0].output.endswith("8999")

    text = ""
    while text != long:
        [cell] = lab.notebooks.read(path, cell="c0", offset=len(text)).cells
        text += cell.output.partition("\n[cut")[0]
        assert long.startswith(text)
