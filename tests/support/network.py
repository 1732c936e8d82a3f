"""Keeping a test run, and every program that it starts, off the network."""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1


def _unshare(flags: int) -> bool:
    return ctypes.CDLL(None).unshare(flags) == 0


def _raise_loopback() -> None:
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def _enter() -> bool:
    user, group = os.getuid(), os.getgid()
    if not _unshare(CLONE_NEWNET):
        if not _unshare(CLONE_NEWUSER | CLONE_NEWNET):
            return False
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    _raise_loopback()
    return True


def _works_in_a_child() -> bool:
    """There is no way back from a namespace, and some systems make one but refuse to set it up."""
    child = os.fork()
    if child == 0:
        try:
            os._exit(0 if _enter() else 1)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def enter_loopback_only_network() -> bool:
    """Moves this thread, and the threads and processes it starts from now on. False where it cannot."""
    return sys.platform == "linux" and _works_in_a_child() and _enter()
