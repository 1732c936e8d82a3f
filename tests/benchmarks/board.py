"""Does the board stay smooth with 2,000 tasks? Run: python -m tests.benchmarks.board"""

import argparse
import os
import statistics
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.board_page import BoardView
from tests.browser.lab_page import LabPage, chromium
from tests.support.clis import claude_environment
from tests.support.model_server import ModelServer
from tests.support.network import enter_loopback_only_network
from tests.support.puppets import puppet_agent, quiet_main
from tests.support.server import Server

TASKS, MOVES = 2_000, 200
LONGEST_OPENING_MS = 1_000
# Frames come every 16.7 ms, so this allows one to be skipped.
SLOWEST_FRAME_MS = 34

RECORD = """() => {
    const frames = [], long = [];
    const observer = new PerformanceObserver(list => long.push(...list.getEntries()));
    observer.observe({ type: 'longtask' });
    let last, request;
    const frame = now => {
        if (last) frames.push(now - last);
        last = now;
        request = requestAnimationFrame(frame);
    };
    request = requestAnimationFrame(frame);
    window.recorded = async () => {
        await new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)));
        cancelAnimationFrame(request);
        long.push(...observer.takeRecords());
        observer.disconnect();
        return { frames, long: long.map(entry => entry.duration) };
    };
}"""
OPEN = """async ([command, drawn]) => {
    const start = performance.now();
    void jupyterapp.commands.execute(command);
    while (!document.querySelector(drawn)) await new Promise(requestAnimationFrame);
    // A timer set during a frame fires once that frame is drawn.
    await new Promise(resolve => setTimeout(resolve));
    return performance.now() - start;
}"""
SCROLL = """async list => {
    for (let frame = 0; frame < 180; frame++) {
        list.scrollTop += 100;
        await new Promise(requestAnimationFrame);
    }
}"""


def fill(lab, folder):
    """Code tasks in the backlog, and to-dos in the other columns, so that no agent runs."""
    lab.projects.create("shop", folder=folder)
    coder = puppet_agent(lab, folder, "shop.coder", project="shop", role="coder").name
    todos = []
    for n in range(TASKS):
        title = f"Task {n:04}: " + "check the totals " * (n % 4)
        if n % 2:
            lab.tasks.add(title, assignee=coder, backlog=True, priority=n % 3)
        else:
            todos.append(lab.tasks.add(title, type="todo"))
    for n, todo in enumerate(todos[MOVES:]):
        lab.tasks.move(todo.id, "done" if n % 8 else "running")
    return todos[:MOVES]


def count_is(board, status, count):
    expect(board.column(status).locator(".timon-board-count")).to_have_text(f"{count:,}")


def one_run(ui, lab, movers):
    """The milliseconds to open, the cards drawn, and each activity's frames and long tasks."""
    board, page = BoardView(ui.page), ui.page
    opening = page.evaluate(OPEN, ["timon:show-board", "[data-task]"])
    count_is(board, "backlog", TASKS // 2)

    def scrolling():
        board.column("backlog").locator(".timon-windowed").evaluate(SCROLL)
        expect(board.column("backlog").locator('[aria-posinset="1"]')).to_have_count(0)

    def filtering():
        board.field("Search tasks").press_sequentially("task 012", delay=100)
        expect(board.cards).to_have_count(10)
        for _ in "task 012":
            page.keyboard.press("Backspace", delay=100)
        count_is(board, "backlog", TASKS // 2)

    def dragging():
        board.column("ready").get_by_role("article").first.hover(position={"x": 20, "y": 12})
        page.mouse.down()
        for status in ("done", "backlog"):
            page.mouse.move(board.column(status).bounding_box()["x"] + 40, 400, steps=60)
        expect(board.column("backlog")).to_have_attribute("data-over", "true")
        page.keyboard.press("Escape")
        page.mouse.up()

    def updating():
        for status, ready in (("done", 0), ("ready", MOVES)):
            for task in movers:
                lab.tasks.move(task.id, status)
            count_is(board, "ready", ready)

    drawn, recordings = board.cards.count(), {}
    for activity in (scrolling, filtering, dragging, updating):
        page.evaluate(RECORD)
        activity()
        recordings[activity.__name__] = page.evaluate("recorded()")
    ui.command("application:close")
    expect(board.root).to_have_count(0)
    return opening, drawn, recordings


def report(runs):
    """Prints the figures, and says whether they meet the targets."""
    openings, drawn, recordings = zip(*runs, strict=True)
    opening = statistics.median(openings)
    print(f"Opening: {opening:.0f} ms ({min(openings):.0f}-{max(openings):.0f}), {max(drawn)} cards drawn")
    print("| While | Frames | Median | 95th percentile | Longest | Long tasks |")
    met = opening <= LONGEST_OPENING_MS
    for name in recordings[0]:
        frames, long = ([ms for each in recordings for ms in each[name][key]] for key in ("frames", "long"))
        slow = statistics.quantiles(frames, n=20)[-1]
        times = " | ".join(f"{ms:.1f} ms" for ms in (statistics.median(frames), slow, max(frames)))
        print(f"| {name} | {len(frames):,} | {times} | {len(long)} |")
        met &= slow <= SLOWEST_FRAME_MS
    print("The targets are met." if met else "A target is MISSED.")
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    enter_loopback_only_network()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}; {TASKS:,} tasks, {runs} runs", flush=True)
    with tempfile.TemporaryDirectory() as folder, ModelServer() as model, chromium() as browser:
        # The panel asks installed CLIs for their models.
        environment = claude_environment(model.url, Path(folder, "user"))
        environment |= {"npm_config_offline": "true", "npm_config_update_notifier": "false"}
        with Server(folder, env=environment) as server:
            quiet_main(lab := server.connect())
            movers = fill(lab, server.root)
            ui = LabPage(browser, server).load()
            met = report([one_run(ui, lab, movers) for _ in range(runs)])
    print(f"Load at the end: {os.getloadavg()[0]:.1f}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
