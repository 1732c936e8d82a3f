"""What a person waits for in the browser, in both products."""

import re
import statistics
import time
from contextlib import contextmanager, suppress

import nbformat
import psutil

from tests.browser.lab_page import LabPage, chromium
from tests.support.puppets import steps

from .products import JupyterAi, Timon
from .rows import Row, percentile, since

PEER = "Jupyter AI"
RATE, PACED_CHUNKS, FLOOD_CHUNKS = 100, 1_000, 2_000
SHORT_CHAT, LONG_CHAT = 1_000, 10_000
CELL_READS = 50

# After each change of the page it reads only the end of the last message, so watching costs little.
WATCH = """([kind, pattern]) => {
    const messages = document.getElementsByClassName(kind);
    const lastNumber = () => {
        if (!messages.length) return;
        const walker = document.createTreeWalker(messages[messages.length - 1], NodeFilter.SHOW_TEXT);
        let node = walker.lastChild(), text = '';
        for (; node && text.length < 300; node = walker.previousNode()) text = node.data + text;
        return [...text.matchAll(new RegExp(pattern, 'g'))].at(-1)?.[1];
    };
    let tell = () => {};
    window.shown = [];
    window.shownAt = number => new Promise((resolve, reject) => {
        setTimeout(() => reject(new Error(`Number ${number} was never shown.`)), 120_000);
        (tell = () => shown.at(-1)?.[0] === number && resolve(shown.at(-1)[1]))();
    });
    // It runs in the frame that draws the change, where an animation callback could be one frame late.
    const frame = new ResizeObserver(() => {
        frame.disconnect();
        const number = Number(lastNumber() ?? -1);
        // A timer set during a frame fires once that frame is drawn.
        setTimeout(() => {
            if (number > (shown.at(-1)?.[0] ?? -1)) shown.push([number, Date.now()]);
            tell();
        });
    });
    new MutationObserver(() => frame.observe(document.body))
        .observe(document.body, { childList: true, subtree: true, characterData: true });
}"""
CHUNK = r"c(\d{5}):(\d{13})"


def renderer_seconds():
    total = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if "--type=renderer" in " ".join(child.cmdline()):
                total += sum(child.cpu_times()[:2])
    return total


@contextmanager
def new_page(product):
    """In a new browser, so that no run profits from another's caches."""
    with chromium() as browser:
        yield LabPage(browser, product.server).load()


def stream(product, count, rate):
    """When each chunk was sent and when it was drawn, in ms, and the renderer's processor time."""
    with new_page(product) as ui:
        box = product.new_chat(ui)
        # Unmeasured, so that the agent is running.
        box.fill("Are you there?")
        box.press("Enter")
        ui.page.get_by_text("Heard:").last.wait_for()
        ui.page.evaluate(WATCH, [product.message_class, CHUNK])
        box.fill(steps({"stamped": [count, rate]}))
        before = renderer_seconds()
        box.press("Enter")
        ui.page.evaluate("number => shownAt(number)", count - 1)
        seconds = renderer_seconds() - before
        chunks = re.findall(CHUNK, ui.page.locator(f".{product.message_class}").last.text_content())
        assert [int(number) for number, _ in chunks] == list(range(count)), (
            "Chunks are missing on the screen."
        )
        frames = ui.page.evaluate("shown")
    drawn = [next(at for last, at in frames if last >= number) for number in range(count)]
    return [int(sent) for _, sent in chunks], drawn, seconds


def in_turns(runs, measure):
    """The results of Timon and of the peer, which take turns with both servers running."""
    with Timon.running() as timon, JupyterAi.running() as peer:
        return zip(*[(measure(timon), measure(peer)) for _ in range(runs)], strict=True)


def paced(runs):
    def measure(product):
        sent, drawn, seconds = stream(product, PACED_CHUNKS, RATE)
        return percentile([shown - at for at, shown in zip(sent, drawn, strict=True)], 95), seconds

    (our_lag, our_cpu), (their_lag, their_cpu) = (zip(*each, strict=True) for each in in_turns(runs, measure))
    yield Row(f"Chunk to screen at {RATE}/s, p95", "ms", our_lag, PEER, their_lag, 1 / 4)
    yield Row("The renderer's processor time meanwhile", "s", our_cpu, PEER, their_cpu, 1 / 3)


def flood(runs):
    def measure(product):
        sent, drawn, _ = stream(product, FLOOD_CHUNKS, None)
        return drawn[-1] - sent[0]

    ours, theirs = in_turns(runs, measure)
    yield Row(f"{FLOOD_CHUNKS:,} chunks flat out", "ms", ours, PEER, theirs, 1 / 10)


def opening(product, count):
    with new_page(product) as ui:
        opener = product.opener(ui, count)
        ui.page.evaluate(WATCH, [product.message_class, r"Message (\d{5})"])
        return opener.evaluate(
            "async (open, last) => { const start = Date.now(); open(); return await shownAt(last) - start; }",
            count - 1,
        )


def long_chat(runs):
    with Timon.running() as timon, JupyterAi.running() as peer:
        cases = [(timon, SHORT_CHAT), (peer, SHORT_CHAT), (timon, LONG_CHAT)]
        for product, count in cases:
            product.write_history(count)
        ours, theirs, longer = zip(*[[opening(*case) for case in cases] for _ in range(runs)], strict=True)
    yield Row(f"Open a chat of {SHORT_CHAT:,} messages", "ms", ours, PEER, theirs, 1 / 10)
    yield Row(f"Open a chat of {LONG_CHAT:,}", "ms", longer, f"Timon's {SHORT_CHAT:,}", ours, 1.5)


def read_cell(runs):
    def measure(product):
        with new_page(product) as ui:
            path = ui.open_notebook("x = 1")
            cell = nbformat.read(path, 4).cells[0].id
            read, times = product.cell_reader(path, cell), []
            ui.command("docmanager:save")
            for _ in range(CELL_READS):
                start = time.perf_counter()
                read()
                times.append(since(start))
            ui.cells.first.get_by_role("textbox").fill("only_on_screen = 1")
            assert "only_on_screen" in read()
        return statistics.median(times)

    ours, theirs = in_turns(runs, measure)
    yield Row("Read a cell of an open notebook over MCP, p50", "ms", ours, PEER, theirs, 1 / 5)
