import shutil
import uuid

import pytest

from tests.daemon.skills.folders import plant


@pytest.fixture
def new_skill(lab, server):
    """Drops skills into the shared home by hand. Afterwards every skill that the test added is deleted."""
    before = {each.id for each in lab.skills.list()}

    def make(header="description: Use when testing.", body="Follow the steps.", files=None):
        skill = f"skill-{uuid.uuid4().hex[:8]}"
        plant(server.home / "skills" / skill, {"SKILL.md": f"---\n{header}\n---\n{body}\n", **(files or {})})
        return skill

    yield make
    for each in {each.id for each in lab.skills.list()} - before:
        lab.skills.delete(each)
    shutil.rmtree(server.user_home / ".claude", ignore_errors=True)
