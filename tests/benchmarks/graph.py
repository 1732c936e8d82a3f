"""How soon does the graph of 100 agents open? Run: python -m tests.benchmarks.graph"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.benchmarks.board import OPEN, RECORD, SLOWEST_FRAME_MS
from tests.browser.graph_page import GraphView
from tests.browser.lab_page import LabPage, chromium
from tests.support.clis import claude_environment
from tests.support.model_server import ModelServer
from tests.support.network import enter_loopback_only_network
from tests.support.server import Server

LONGEST_OPENING_MS = 1_000
POLES = {
    "Retail": ["shop", "checkout", "search"],
    "Data": ["forecast", "warehouse"],
    "Platform": ["infra", "auth"],
}
# Each with its role and its lead.
STAFF = {
    "lead": ("orchestrator", None),
    "backend": ("coder", "lead"),
    "api": ("coder", "backend"),
    "db": ("coder", "backend"),
    "frontend": ("coder", "lead"),
    "styles": ("coder", "frontend"),
    "reviewer": ("reviewer", "lead"),
    "security": ("reviewer", "reviewer"),
    "merger": ("merger", "lead"),
    "analyst": ("analyst", "lead"),
    "librarian": ("librarian", None),
    "tester": (None, "lead"),
}


def staff(lab, cwd):
    """With the main orchestrator, 100 agents."""
    for project in [*(each for projects in POLES.values() for each in projects), "docs"]:
        for name, (role, lead) in STAFF.items():
            above = "_main" if name == "lead" else lead and f"{project}.{lead}"
            lab.agents.create(
                f"{project}.{name}", cwd=cwd, backend="demo", project=project, role=role, reports_to=above
            )
    for name in ("assistant", "scratch", "translator"):
        lab.agents.create(name, cwd=cwd, backend="demo")
    for name, projects in POLES.items():
        lab.poles.create(name, projects=projects, lead=f"{projects[0]}.lead")


def open_afresh(browser, server, cards):
    """In a new browser profile, so that the graph's library is in no cache."""
    context = browser.browser.new_context(viewport={"width": 1600, "height": 1000})
    ui = LabPage(context, server).load()
    took = ui.page.evaluate(OPEN, ["timon:show-graph", ".react-flow__edge"])
    graph = GraphView.open(ui)
    expect(graph.root.locator("[data-node][data-kind=agent]")).to_have_count(cards)
    graph.carry("shop.lead", (10, 0))
    ui.page.evaluate(RECORD)
    ui.page.mouse.move(1100, 700, steps=100)
    frames = ui.page.evaluate("recorded()")["frames"]
    context.close()
    return took, frames


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs, met = parser.parse_args().runs, True
    enter_loopback_only_network()
    with tempfile.TemporaryDirectory() as folder, ModelServer() as model, chromium() as browser:
        environment = claude_environment(model.url, Path(folder, "user")) | {"npm_config_offline": "true"}
        with Server(folder, env=environment) as server:
            staff(lab := server.connect(), server.root)
            unfolded = {node.id: True for node in lab.agents.tree()}
            for label, folds, cards in (("Folded", None, 12), ("Unfolded", unfolded, 100)):
                lab.preferences.set("graph.folds", folds)
                times, frames = zip(*(open_afresh(browser, server, cards) for _ in range(runs)), strict=True)
                slow = statistics.quantiles([each for run in frames for each in run], n=20)[-1]
                median = statistics.median(times)
                print(
                    f"{label}: opens in {median:.0f} ms ({min(times):.0f}-{max(times):.0f}); "
                    f"95 frames in 100 of a drag take {slow:.1f} ms at most"
                )
                met &= median <= LONGEST_OPENING_MS and slow <= SLOWEST_FRAME_MS
    sys.exit(not met)


if __name__ == "__main__":
    main()
