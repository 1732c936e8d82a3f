"""What does a step between two stages cost, beside plain git? Run: python -m tests.benchmarks.pipeline"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.boards import Shop, close, git, repository, write
from tests.support.network import enter_loopback_only_network
from tests.support.server import Server

LARGEST_RATIO = 2
SCRIPTS = {
    "Start to coder": 'git -C "$1" worktree add --quiet -b "$3" "$2" main',
    "Coder to reviewer": """
        cd "$2"
        git add -A
        git commit --quiet -m "$3"
        git diff main...HEAD
    """,
    "Reviewer to done": """
        git -C "$2" switch --quiet --detach main
        git -C "$2" merge --quiet --no-ff -m "Merge $3" "$3"
        merged=$(git -C "$2" rev-parse HEAD)
        git -C "$1" merge --quiet --ff-only --no-overwrite-ignore --no-autostash "$merged"
        git -C "$1" worktree remove "$2"
        git -C "$1" branch --quiet -d "$3"
    """,
}
SPANS = """
    select epoch(code.started_at - k.created_at), epoch(review.started_at - code.ended_at),
        epoch(k.ended_at - review.ended_at)
    from tasks k, turns code, turns review
    where k.id = $1 and code.mission_id = $2 and review.mission_id = $3
"""


def source_tree(folder, files):
    text = "".join(f"value_{line} = {line}\n" for line in range(200))
    repository(folder, {f"part{n % 40}/file{n}.py": f"# {n}\n{text}" for n in range(files)})
    for setting in (("user.name", "Ada"), ("user.email", "ada@example.org")):
        git(folder, "config", *setting)
    return folder


def by_script(folder, name):
    tree, seconds = folder.with_name(name), []
    for script in SCRIPTS.values():
        start = time.perf_counter()
        command = ["sh", "-ec", script, "sh", folder, tree, name]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env={"PATH": "/usr/bin:/bin"})
        seconds.append(time.perf_counter() - start)
        if len(seconds) == 1:
            (tree / f"{name}.txt").write_text(name)
    return seconds


def by_timon(shop, name):
    task = shop.rest(shop.add(name, code=[write(f"{name}.txt", name), close()]))
    missions = [each.id for each in shop.thread(task).missions]
    return shop.lab.sql(SPANS, [task.id, *missions]).values[0].tolist()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=21)
    parser.add_argument("--files", type=int, default=1000)
    options = parser.parse_args()
    enter_loopback_only_network()
    print(f"{options.files} files, load average {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as scratch, Server(scratch) as server:
        server.connect().notifications.configure(wake_main=False)
        shop = Shop(server.connect(), source_tree(Path(scratch, "shop"), options.files))
        plain = source_tree(Path(scratch, "plain"), options.files)
        runs = [(by_timon(shop, f"t{n}"), by_script(plain, f"t{n}")) for n in range(options.runs + 1)][1:]
    ratios = []
    for index, step in enumerate(SCRIPTS):
        timon, script = (statistics.median(run[side][index] for run in runs) for side in (0, 1))
        ratios.append(timon / script)
        print(
            f"{step:18} Timon {timon * 1000:6.1f} ms  script {script * 1000:6.1f} ms  ratio {ratios[-1]:.2f}"
        )
    sys.exit(max(ratios) > LARGEST_RATIO)


if __name__ == "__main__":
    main()
