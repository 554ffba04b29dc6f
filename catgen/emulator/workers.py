"""Keeps a warm worker for each way of compiling, and has it fork a child for each program."""

import json
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path
from typing import IO, NamedTuple

from catgen.arch import Arch
from catgen.emulator import toolchain
from catgen.emulator.headers import Headers
from catgen.emulator.translate import tile_layer


class Flavour(NamedTuple):
    arch: Arch
    optimize: bool = False
    headers: Headers | None = None  # whose tile layer the worker compiles ahead


_lock = threading.Lock()
_workers: dict[Flavour, tuple[subprocess.Popen[bytes], socket.socket]] = {}


def warm_up(arch: Arch, headers: Headers) -> None:
    """Starts the worker for generated kernels, which then loads while the caller does something else."""
    start(Flavour(arch, headers=headers))


def start(flavour: Flavour) -> None:
    with _lock:
        _channel(flavour)


def start_compiling(flavour: Flavour, unit: Path, log: IO[bytes]) -> socket.socket:
    """The socket of a new child that compiles `unit`, says whether that worked, and then serves runs."""
    ours, theirs = _socket_pair()
    with _lock, theirs:
        socket.send_fds(_channel(flavour), [json.dumps(str(unit)).encode()], [theirs.fileno(), log.fileno()])
    return ours


def _socket_pair() -> tuple[socket.socket, socket.socket]:
    return socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)


def _channel(flavour: Flavour) -> socket.socket:
    if flavour not in _workers or _workers[flavour][0].poll() is not None:
        tools = toolchain.prepare(flavour.arch.number, flavour.optimize)
        ours, theirs = _socket_pair()
        script = Path(__file__).with_name("worker.py")
        ahead = tile_layer(flavour.arch, flavour.headers) if flavour.headers else ""
        arguments = (theirs.fileno(), tools.backend, tools.blas, tools.runtime, tools.jit_objects_offset, ahead)
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-I", "-S", script, *map(str, arguments)],
                env=os.environ | tools.environment,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C goes to the caller, whose closed sockets then end the rest
            )
        _workers[flavour] = (process, ours)
    return _workers[flavour][1]


def _forget_workers() -> None:
    global _lock
    _lock = threading.Lock()
    _workers.clear()


os.register_at_fork(after_in_child=_forget_workers)
