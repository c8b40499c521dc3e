"""Move this process into a network namespace that has only loopback. Its children inherit it.

Root needs only the network namespace. Anyone else also needs a user namespace, and keeps their own ids
in it, since Postgres refuses to run as root.
"""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

# Daemons that look names up for other processes. Their sockets are files, which no network namespace hides.
RESOLVERS = ("/run/nscd/socket", "/run/systemd/resolve/io.systemd.Resolve", "/run/avahi-daemon/socket")

# Names the sealed namespace, so that a child knows it is inside already and stays with its parent's servers.
_VARIABLE = "SEALED_NETWORK"

_CLONE_NEWNS, _CLONE_NEWUSER, _CLONE_NEWNET = 0x20000, 0x10000000, 0x40000000
_MS_BIND, _MS_REC, _MS_SLAVE = 0x1000, 0x4000, 0x80000
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


def seal() -> bool:
    """Return whether it was possible. Call it before any thread starts: only the caller moves."""
    forget_proxies()
    if sys.platform == "linux" and not is_sealed() and _works_in_a_child():
        _enter()
        os.environ[_VARIABLE] = _namespace()
    return is_sealed()


def is_sealed() -> bool:
    return _VARIABLE in os.environ and os.environ[_VARIABLE] == _namespace()


def forget_proxies() -> None:
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]


def _namespace() -> str:
    return str(Path("/proc/thread-self/ns/net").readlink())


def _works_in_a_child() -> bool:
    """There is no way back, and some systems grant the namespaces but then refuse to set them up."""
    if not (child := os.fork()):
        try:
            _enter()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def _enter() -> None:
    user, group = os.geteuid(), os.getegid()
    _call("unshare", _CLONE_NEWNET | (_CLONE_NEWUSER if user else 0))
    if user:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    _hide([path for path in RESOLVERS if Path(path).exists()])


def _hide(files: list[str]) -> None:
    if not files:
        return
    _call("unshare", _CLONE_NEWNS)
    # Otherwise the mounts below would hide the files from the whole machine.
    _call("mount", None, b"/", None, ctypes.c_ulong(_MS_REC | _MS_SLAVE), None)
    for file in files:
        _call("mount", b"/dev/null", os.fsencode(file), None, ctypes.c_ulong(_MS_BIND), None)


def _call(function: str, *args: object) -> None:
    """Python has os.unshare only from 3.12, and no mount."""
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*args):
        number = ctypes.get_errno()
        raise OSError(number, f"{function}: {os.strerror(number)}")
