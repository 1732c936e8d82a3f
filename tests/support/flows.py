"""Workflows for tests, and their notebooks."""

import uuid

import nbformat
import yaml
from nbformat.v4 import new_code_cell, new_notebook


def published(lab, nodes, folder=None, **heading):
    """The name of a new workflow."""
    draft = yaml.safe_dump({**heading, "nodes": nodes}, sort_keys=False)
    name = lab.workflows.create(f"flow-{uuid.uuid4().hex[:8]}", draft=draft, folder=folder).name
    lab.workflows.publish(name)
    return name


def write_notebook(path, *sources, defaults=None):
    first = [new_code_cell(defaults, metadata={"tags": ["parameters"]})] if defaults else []
    nbformat.write(new_notebook(cells=[*first, *map(new_code_cell, sources)]), path)


def states(run):
    return {each.id: each.state for each in run.nodes}


def reached(lab, read):
    """The first truthy answer of `read`, which is asked again after each event."""
    cursor = lab.missions.events().cursor
    while not (found := read()):
        batch = lab.missions.events(after=cursor, timeout=50)
        assert batch.events or batch.reset
        cursor = batch.cursor
    return found
