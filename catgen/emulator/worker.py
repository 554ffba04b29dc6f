"""The process that holds the compiler. It is run as a script and imports nothing of catgen's, so that it starts fast.

A compile error corrupts the compiler and a kernel can crash, so the worker forks for each program, and that child
forks a runner, which serves runs until one goes wrong. Every one of them ends when its socket closes. A worker that is
given no compiler loads libraries that clang has built.
"""

import ctypes
import fcntl
import json
import mmap
import os
import select
import shutil
import signal
import socket
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from ctypes import c_char_p, c_double, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

_MESSAGE_BYTES = 1 << 20
_PR_SET_PDEATHSIG = 1
_LIBC = ctypes.CDLL(None)


# These two mirror host_emulator/src/host/worker.cpp.
class _Settings(ctypes.Structure):
    _fields_ = (
        ("soc", c_char_p),
        ("architecture", c_int64),
        ("cube_cores", c_int64),
        ("capacity", c_int64 * 7),
        ("threads", c_int64),
        ("check", c_int64),
        ("trace", c_int64),
        ("record", c_int64),
        ("skips_data", c_int64),
        ("timeout", c_double),
        ("report_directory", c_char_p),
        ("jit_objects", c_void_p),
    )


class _Argument(ctypes.Structure):
    _fields_ = (
        ("pointer", c_void_p),
        ("integer", c_int64),
        ("real", c_double),
        ("name", c_char_p),
        ("bytes", c_int64),
        ("is_output", c_int64),
        ("is_result", c_int64),
    )


def _requests(channel: socket.socket) -> Iterator[tuple[Any, list[int]]]:
    """Each request with its descriptors, which stay open until the next one."""
    with suppress(ConnectionError):
        while (message := socket.recv_fds(channel, _MESSAGE_BYTES, 4))[0]:
            yield json.loads(message[0]), message[1]
            for descriptor in message[1]:
                os.close(descriptor)


def _reply(channel: socket.socket, answer: object) -> None:
    with suppress(ConnectionError):
        channel.send(json.dumps(answer).encode(), socket.MSG_NOSIGNAL)


def _fork(parents: socket.socket, job: Callable[..., None], *arguments: object) -> int:
    child = os.fork()
    if child == 0:
        try:
            parents.close()
            job(*arguments)
        except BaseException:
            traceback.print_exc()
            os._exit(70)
        os._exit(0)
    return child


class _Worker:
    def __init__(self, runtime: str, *cppyy: str) -> None:
        self.runtime = ctypes.CDLL(runtime, ctypes.RTLD_GLOBAL)
        self.arena = mmap.mmap(-1, 1)
        self.compiler: Any = None
        self.jit_objects: int | None = None
        if cppyy:
            self.load_compiler(*cppyy)

    def load_compiler(self, backend: str, jit_objects_offset: str, ahead: str) -> None:
        sys.path.append(str(Path(backend).parent))
        # Only cppyy's compiler is needed. Its Python bindings would take three times as long to load.
        from cppyy_backend import loader

        self.compiler = loader.load_cpp_backend()
        maps = Path("/proc/self/maps").read_text(errors="replace").splitlines()
        base = min(int(line.split("-")[0], 16) for line in maps if line.endswith("libCling.so"))
        self.jit_objects = base + int(jit_objects_offset)
        for number in (signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGABRT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)  # the compiler's own handlers take seconds
        self.compiler.cppyy_compile_silent(os.fsencode(ahead))

    def load(self, unit: str) -> bool:
        if self.compiler is None:
            return bool(ctypes.CDLL(unit, ctypes.RTLD_GLOBAL))
        return bool(self.compiler.cppyy_compile(Path(unit).read_bytes()) and self.runtime.catemu_is_linked())

    def serve(self, channel: socket.socket) -> None:
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        for unit, (descriptor, log) in _requests(channel):
            _fork(channel, self.serve_program, unit, descriptor, log)

    def serve_program(self, unit: str, descriptor: int, log: int) -> None:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        channel = socket.socket(fileno=descriptor)
        os.dup2(log, 1)
        os.dup2(log, 2)
        # Nothing is sent during a compile, so a signal from the socket means that the caller has gone.
        fcntl.fcntl(channel, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(channel, fcntl.F_SETFL, os.O_ASYNC)
        if select.select([channel], [], [], 0)[0]:
            return
        compiled = self.load(unit)
        fcntl.fcntl(channel, fcntl.F_SETFL, 0)
        _LIBC.fflush(None)
        _reply(channel, compiled)
        for _, (runners,) in _requests(channel) if compiled else ():
            with socket.socket(fileno=os.dup(runners)) as runners_channel:
                _reply(runners_channel, self.supervise(channel, runners_channel))

    def supervise(self, own_channel: socket.socket, channel: socket.socket) -> int:
        """Runs a runner to its end, and returns its status."""
        ended, held_while_running = os.pipe()
        runner = _fork(own_channel, self.serve_runs, channel)
        os.close(held_while_running)
        watched = select.poll()
        watched.register(ended, select.POLLHUP)
        watched.register(channel, select.POLLRDHUP)
        if channel.fileno() in dict(watched.poll()):  # the caller has gone, or was interrupted
            os.kill(runner, signal.SIGKILL)
        os.close(ended)
        return os.waitstatus_to_exitcode(os.waitpid(runner, 0)[1])

    def serve_runs(self, channel: socket.socket) -> None:
        _LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        for request, descriptors in _requests(channel):
            for stream, descriptor in enumerate(descriptors[:3]):
                os.dup2(descriptor, stream)
            given = request["settings"]
            given |= {name: os.fsencode(given[name]) for name in ("soc", "report_directory")}
            settings = _Settings(**given | {"capacity": tuple(given["capacity"]), "jit_objects": self.jit_objects})
            (self.run_main if "start" in request else self.call)(settings, request, *descriptors[3:])
            _reply(channel, None)

    def run_main(self, settings: _Settings, request: Any) -> None:
        start = json.loads(Path(request["start"]).read_bytes())
        os.chdir(start["cwd"])
        os.environ.clear()
        os.environ.update(start["environment"])
        argv = [*map(os.fsencode, start["argv"]), None]
        self.runtime.catemu_run_main(ctypes.byref(settings), len(argv) - 1, (c_char_p * len(argv))(*argv))

    def call(self, settings: _Settings, request: Any, arena: int) -> None:
        if request["arena_bytes"] > len(self.arena):
            populate = 0 if settings.skips_data else mmap.MAP_POPULATE
            self.arena = mmap.mmap(arena, request["arena_bytes"], flags=mmap.MAP_SHARED | populate)
        start = ctypes.addressof(ctypes.c_char.from_buffer(self.arena))
        structs = [bytes.fromhex(item.get("struct", "")) for item in request["arguments"]]
        arguments = [
            _Argument(start + item["offset"], 0, 0, item["name"].encode(), item["bytes"], *item["roles"])
            if "name" in item
            else _Argument(start + item["offset"])
            if "offset" in item
            else _Argument(ctypes.cast(c_char_p(struct), c_void_p))
            if struct
            else _Argument(None, item["integer"], item["real"])
            for item, struct in zip(request["arguments"], structs, strict=True)
        ]
        kernel, blocks = request["kernel"] or (None, 0)

        def set_guards(protection: int) -> None:
            for offset in request["guard_pages"]:
                _LIBC.mprotect(c_void_p(start + offset), c_size_t(mmap.PAGESIZE), protection)

        set_guards(0)
        given = len(arguments), (_Argument * len(arguments))(*arguments)
        self.runtime.catemu_call(ctypes.byref(settings), *given, kernel and kernel.encode(), c_int64(blocks))
        set_guards(mmap.PROT_READ | mmap.PROT_WRITE)


def main(callers_folders: str, channel: str, *tools: str) -> None:
    _Worker(*tools).serve(socket.socket(fileno=int(channel)))
    pattern = Path(callers_folders)
    for left_behind in pattern.parent.glob(pattern.name):
        shutil.rmtree(left_behind, ignore_errors=True)
    os._exit(0)  # the compiler's own exit is slow


if __name__ == "__main__":
    main(*sys.argv[1:])
