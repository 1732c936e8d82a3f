import shutil
import uuid

import pytest


@pytest.fixture
def unique():
    return f"p{uuid.uuid4().hex[:8]}"


@pytest.fixture
def new_skill(lab, server, unique):
    def make(name, description="Use for tests.", body="Follow the steps.", header=""):
        lab.skills.put(f"{unique}-{name}", f"---\ndescription: {description}\n{header}---\n{body}\n")
        return f"{unique}-{name}"

    yield make
    for folder in (server.home / "skills").glob(f"{unique}-*"):
        lab.skills.delete(folder.name)
    shutil.rmtree(server.home / "trash" / "skills", ignore_errors=True)


@pytest.fixture
def instructions(server):
    path = server.home / "instructions.md"
    yield path
    path.unlink(missing_ok=True)
