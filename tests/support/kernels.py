"""A real kernel, driven as a front end drives it."""

from contextlib import contextmanager

from jupyter_client.manager import start_new_kernel


class Kernel:
    def __init__(self, manager, client):
        self.manager, self.client = manager, client

    def send(self, *cells, allow_stdin=False):
        """All at once, as Run All does."""
        return [self.client.execute(cell, allow_stdin=allow_stdin, stop_on_error=False) for cell in cells]

    def outputs(self, sent):
        """Each cell's output as text, once the last has ended."""
        texts = dict.fromkeys(sent, "")
        while True:
            message = self.client.get_iopub_msg(timeout=150)
            cell, content = message["parent_header"].get("msg_id"), message["content"]
            if cell == sent[-1] and content.get("execution_state") == "idle":
                return list(texts.values())
            if cell in texts:
                texts[cell] += content.get("text", "") + content.get("data", {}).get("text/plain", "")
                texts[cell] += f"{content['ename']}: {content['evalue']}" if "ename" in content else ""

    def run_all(self, *cells):
        return self.outputs(self.send(*cells))

    def run(self, cell):
        return self.run_all(cell)[0]


@contextmanager
def kernel_beside(server, cwd=None):
    manager, client = start_new_kernel(env=server.env, cwd=str(cwd or server.root))
    try:
        kernel = Kernel(manager, client)
        kernel.run("import asyncio, pandas as pd, timon_lab; lab = timon_lab.connect()")
        yield kernel
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
