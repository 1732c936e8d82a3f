"""A project on a real git repository, whose puppets do what each task's body spells out."""

import json
import shlex
import subprocess
import uuid
from pathlib import Path

from tests.support.puppets import call, puppet_agent, quiet_main

PATIENCE = 50
IDENTITY = ("-c", "user.name=Ada", "-c", "user.email=ada@example.org")


def git(folder, *arguments):
    command = ["git", "-C", folder, *IDENTITY, *arguments]
    environment = {"PATH": "/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(command, check=True, capture_output=True, text=True, env=environment).stdout.strip()


def commit(folder, files, message="By hand"):
    for name, text in files.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    git(folder, "add", "--", *files)
    git(folder, "commit", "--quiet", "--message", message)
    return git(folder, "rev-parse", "HEAD")


def repository(folder, files=None, branch="main"):
    Path(folder).mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--quiet", "--initial-branch", branch)
    commit(folder, files or {"README.md": "A shop.\n"}, "Begin")
    return Path(folder)


def run(command):
    return {"shell": command}


def write(name, text):
    return run(f"printf %s {shlex.quote(text)} > {shlex.quote(name)}")


def close(result="Done.", **more):
    return call("task_close", result=result, **more)


def verdict(which="pass", findings="Fine."):
    return call("task_verdict", verdict=which, findings=findings)


def script(**by_key):
    """A task's body. `code_2=[...]` is the coder's second round; the reviewer passes by default."""
    steps = {key.replace("_", " "): each for key, each in by_key.items()}
    return "As follows.\n" + json.dumps({"script": {"review": [verdict()], **steps}})


class Shop:
    """Its reviewer and merger are left for Timon to create."""

    def __init__(self, lab, folder, name=None, **settings):
        self.lab, self.folder, self.name = lab, Path(folder), name or f"shop-{uuid.uuid4().hex[:8]}"
        quiet_main(lab)
        lab.projects.create(self.name, folder=folder, **settings)
        self.coder = self.hire("coder")

    def hire(self, role, name=None, **settings):
        name = f"{self.name}.{name or role}"
        return puppet_agent(self.lab, self.folder, name, project=self.name, role=role, **settings).name

    def add(self, title="Add a file", options=None, **by_key):
        by_key.setdefault("code", [write(f"{title}.txt", title), close()])
        return self.lab.tasks.add(title, body=script(**by_key), project=self.name, **(options or {}))

    def rest(self, task, status="done"):
        """The task once it has come to rest, which must be in this status."""
        task = self.lab.tasks.wait(task.id, timeout=PATIENCE)
        assert task.status == status, (task.step, task.blocked_reason, self.thread(task).comments)
        return task

    def reach(self, task, holds):
        """The task once `holds` is true of it."""
        cursor = self.lab.missions.events().cursor
        while not holds(task := self.lab.tasks.get(task.id)):
            batch = self.lab.missions.events(after=cursor, timeout=PATIENCE)
            assert batch.events or batch.reset, task
            cursor = batch.cursor
        return task

    def thread(self, task):
        return self.lab.tasks.thread(task.id)

    def told(self, mission_id):
        """The messages that a mission was sent."""
        return [part.text for part in self.lab.missions.transcript(mission_id).parts if part.kind == "user"]

    def said(self, mission_id):
        parts = self.lab.missions.transcript(mission_id).parts
        return "\n".join(part.text for part in parts if part.kind == "text")

    def git(self, *arguments):
        return git(self.folder, *arguments)
