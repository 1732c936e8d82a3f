"""Notebooks to work on, and puppets that work on them."""

import base64
import json

import nbformat

from tests.support.puppets import steps

PIXEL = base64.b64encode(
    bytes.fromhex(
        "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
        "0000000d49444154789c63f8cfc0f01f00050001ff89993d1d0000000049454e44ae426082"
    )
).decode()
WHO = "import timon_lab\nprint(timon_lab.connect().whoami().kind)"


def write_notebook(path, kernel="python3", **cells):
    """Each further keyword is a cell's ID, with its source or the whole cell."""
    made = [
        nbformat.from_dict(
            (nbformat.v4.new_code_cell(cell) if isinstance(cell, str) else cell) | {"id": name}
        )
        for name, cell in cells.items()
    ]
    kernelspec = {"name": kernel, "display_name": kernel, "language": "python"}
    nbformat.write(nbformat.v4.new_notebook(cells=made, metadata={"kernelspec": kernelspec}), path)
    return path


def saved_cells(path):
    """By ID, from a file that has to be a valid notebook."""
    nbformat.validate(json.loads(path.read_text()))
    return {cell.id: cell for cell in nbformat.read(path, 4).cells}


def sources(path):
    return [cell.source for cell in saved_cells(path).values()]


def tool(name, path, **arguments):
    """A puppet's step."""
    return {"mcp": ["timon", f"notebook_{name}", {"path": str(path), **arguments}]}


class Worker:
    """One mission, in which each call of a notebook tool is a turn."""

    def __init__(self, lab, agent, path):
        self.lab, self.agent, self.path, self.mission = lab, agent, path, None

    def begin(self, name, **arguments):
        message = steps(tool(name, arguments.pop("path", self.path), **arguments))
        self.mission = self.mission.send(message) if self.mission else self.agent.spawn(message)
        return self

    def card(self):
        [card] = self.mission.requests(timeout=50)
        return card

    def answer(self, answer, **note):
        self.lab.requests.answer(self.card().id, answer, **note)
        return self.result()

    def result(self):
        """What the tool returned, or the text of its error."""
        text = self.mission.wait(timeout=60).text
        return json.loads(text) if text.startswith("{") else text

    def __call__(self, name, **arguments):
        return self.begin(name, **arguments).result()
