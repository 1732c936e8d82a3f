"""A home on a small disk, which fills up and is given room again."""

import ctypes
import errno
import os
import time
from contextlib import contextmanager, suppress
from random import Random

from timon_lab.daemon.store.database import CHECKPOINT_BYTES
from timon_lab.home import Home
from timon_lab.model.errors import TimonError

from .checks import require
from .kills import restart
from .load import Load

CLONE_NEWNS, MS_REC, MS_PRIVATE, MNT_DETACH = 0x20000, 0x4000, 0x40000, 2
DISK_MB = 256
NO_CHECKPOINT = "could not be checkpointed"


@contextmanager
def small_disk(folder):
    """A tmpfs that only this thread, and the threads and processes that it starts, can see."""
    libc, path = ctypes.CDLL(None, use_errno=True), os.fsencode(folder)
    folder.mkdir()
    if (
        libc.unshare(CLONE_NEWNS)
        or libc.mount(None, b"/", None, MS_REC | MS_PRIVATE, None)
        or libc.mount(b"tmpfs", path, b"tmpfs", 0, f"size={DISK_MB}m,mode=700".encode())
    ):
        raise OSError(ctypes.get_errno(), "No private mount can be made here. Leave `disk` out with --only.")
    try:
        yield
    finally:
        libc.umount2(path, MNT_DETACH)


def _fill(ballast):
    require(ballast.parent.is_mount(), f"{ballast.parent} is not the small disk")
    with ballast.open("ab", buffering=0) as file:
        try:
            for _ in range(DISK_MB + 1):
                file.write(bytes(1 << 20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise


def _fail_a_checkpoint(load, ballast):
    """Leaves room for the database's log to pass its limit, and none to fold it into the database."""
    log = Home(load.server.home).database.with_suffix(".duckdb.wal")
    failures = load.server.log.read_text().count(NO_CHECKPOINT)
    noise = Random(failures)

    def failed():
        size = 900_000
        with suppress(FileNotFoundError):
            if log.stat().st_size > CHECKPOINT_BYTES - 1_500_000:
                _fill(ballast)
                os.truncate(ballast, ballast.stat().st_size - 1_000_000)
                size = 200_000
        with suppress(TimonError):
            load.lab.missions.spawn(load.talker, noise.randbytes(size // 2).hex() + "\nA long message")
        return load.server.log.read_text().count(NO_CHECKPOINT) > failures

    load.until(failed, "a checkpoint to fail")


def full_disk(server, options, random):
    ballast, waits = server.home / "ballast", []
    with Load(server, options.seed) as load:

        def database_refusals():
            # Room that the daemon frees meanwhile is taken too.
            _fill(ballast)
            return sum(times for text, times in list(load.refusals.items()) if "its database" in text)

        for number in range(options.fills):
            time.sleep(random.random())
            if number % 3 == 1:
                _fail_a_checkpoint(load, ballast)
            enough = database_refusals() + random.randint(5, 40)
            load.until(lambda enough=enough: database_refusals() >= enough, "the database to refuse writes")
            if number % 3 == 2:
                restart(server)
            ballast.unlink()
            began = time.monotonic()
            load.goes_on()
            waits.append(time.monotonic() - began)
        # What was acknowledged since must be in the files, not only in the daemon's memory.
        restart(server)
        load.goes_on()
    clear = ("space", "did not answer", "is stopping")
    unclear = [text for text in load.refusals if not any(words in text for words in clear)]
    require(not unclear, f"These errors do not name the fix: {unclear}")
    refused = sum(times for text, times in load.refusals.items() if "space" in text)
    yield f"Full {options.fills} times, with {options.fills // 3} restarts meanwhile; {refused} calls refused"
    yield f"With room again, every kind of write and a whole turn took at most {max(waits):.1f} s"
    yield from load.verify()
