"""Keeps a warm worker for each way of compiling, and has it fork a child for each program."""

import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import IO, NamedTuple

from catgen.emulator import jit
from catgen.emulator.headers import Headers
from catgen.emulator.link import Link
from catgen.emulator.scratch import own_folders
from catgen.emulator.translate import tile_layer
from catgen.hardware.arch import Arch


class Flavour(NamedTuple):
    """Of a worker with cppyy. One that only loads libraries goes by its runtime's folder instead."""

    arch: Arch
    lines: bool = True  # whether findings get their source lines
    headers: Headers | None = None  # whose tile layer the worker compiles ahead


_lock = threading.Lock()
_workers: dict[Flavour | Path, tuple[subprocess.Popen[bytes], Link]] = {}


def warm_up(arch: Arch, headers: Headers, *, lines: bool) -> None:
    """Starts the worker for generated kernels, which then loads while the caller does something else."""
    with _lock:
        _link_to(Flavour(arch, lines, headers))


def start_compiling(flavour: Flavour | Path, unit: Path, log: IO[bytes]) -> Link:
    """The link to a new child that compiles `unit`, says whether that worked, and then forks runners."""
    with _lock:
        return _link_to(flavour).branch(str(unit), [log.fileno()])


def _link_to(flavour: Flavour | Path) -> Link:
    if flavour not in _workers or _workers[flavour][0].poll() is not None or not _workers[flavour][1].is_open:
        tools, environment = _tools(flavour)
        environment |= {"CATEMU_WORKER": "1"}
        link = Link()
        script = Path(__file__).with_name("worker.py")
        with link.far_end as theirs:
            arguments = (theirs.fileno(), *tools)
            process = subprocess.Popen(
                [sys.executable, "-I", "-S", script, own_folders(), *map(str, arguments)],
                env={name: value for name, value in os.environ.items() if "CLING" not in name} | environment,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C goes to the caller, whose closed sockets then end the rest
            )
        _workers[flavour] = (process, link)
    return _workers[flavour][1]


def _tools(flavour: Flavour | Path) -> tuple[tuple[object, ...], dict[str, str]]:
    """The worker's arguments and its environment."""
    if isinstance(flavour, Path):
        return (flavour / "libcatemu.so",), {}
    tools = jit.prepare(flavour.arch.number, lines=flavour.lines)
    ahead = tile_layer(flavour.arch, flavour.headers) if flavour.headers else ""
    ahead = os.fsdecode(ahead.encode(errors="surrogateescape"))  # its bytes are to arrive unchanged
    return (tools.runtime, tools.backend, tools.jit_objects_offset, ahead), dict(tools.environment)


def _forget_workers() -> None:
    global _lock
    _lock = threading.Lock()
    _workers.clear()


os.register_at_fork(after_in_child=_forget_workers)
