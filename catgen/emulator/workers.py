"""Keeps a warm worker for each architecture and level of optimisation, and has it fork a child for each program."""

import json
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path
from typing import IO

from catgen.arch import Arch
from catgen.emulator import toolchain

_lock = threading.Lock()
_workers: dict[tuple[int, bool], tuple[subprocess.Popen[bytes], socket.socket]] = {}


def warm_up(arch: Arch, optimize: bool = False) -> None:
    """Starts the worker without waiting for it, so that it loads while the caller does something else."""
    with _lock:
        _channel(arch, optimize)


def start_compiling(arch: Arch, optimize: bool, unit: Path, log: IO[bytes]) -> socket.socket:
    """The socket of a new child that compiles `unit`, says whether that worked, and then serves runs."""
    ours, theirs = _socket_pair()
    with _lock, theirs:
        socket.send_fds(_channel(arch, optimize), [json.dumps(str(unit)).encode()], [theirs.fileno(), log.fileno()])
    return ours


def _socket_pair() -> tuple[socket.socket, socket.socket]:
    return socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)


def _channel(arch: Arch, optimize: bool) -> socket.socket:
    key = (arch.number, optimize)
    if key not in _workers or _workers[key][0].poll() is not None:
        tools = toolchain.prepare(*key)
        ours, theirs = _socket_pair()
        script = Path(__file__).with_name("worker.py")
        arguments = (theirs.fileno(), tools.backend, tools.blas, tools.runtime, tools.jit_objects_offset)
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-I", "-S", script, *map(str, arguments)],
                env=os.environ | tools.environment,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C goes to the caller, whose closed sockets then end the rest
            )
        _workers[key] = (process, ours)
    return _workers[key][1]


def _forget_workers() -> None:
    global _lock
    _lock = threading.Lock()
    _workers.clear()


os.register_at_fork(after_in_child=_forget_workers)
