"""The process that holds the compiler. It is run as a script and imports nothing of catgen's, so that it starts fast.

A compile error corrupts the compiler and a kernel can crash, so the worker forks for each program, and that child
forks again for each run. Every one of them ends when its socket closes.
"""

import ctypes
import fcntl
import json
import mmap
import os
import select
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from ctypes import c_char_p, c_double, c_int64, c_void_p
from pathlib import Path
from typing import Any

_MESSAGE_BYTES = 1 << 20
_PR_SET_PDEATHSIG = 1
_LIBC = ctypes.CDLL(None)


# These two mirror host_emulator/src/host/program.cpp.
class _Request(ctypes.Structure):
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
        ("hints", c_int64),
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
    )


def _receive(channel: socket.socket) -> tuple[Any, list[int]]:
    data, descriptors, _, _ = socket.recv_fds(channel, _MESSAGE_BYTES, 4)
    if not data:
        os._exit(0)
    return json.loads(data), descriptors


def _fork(job: Callable[..., None], *arguments: object) -> int:
    child = os.fork()
    if child == 0:
        try:
            job(*arguments)
        except BaseException:
            traceback.print_exc()
        os._exit(70)
    return child


class _Worker:
    def __init__(self, backend: str, blas: str, runtime: str, jit_objects_offset: str, ahead: str) -> None:
        ctypes.CDLL(blas, ctypes.RTLD_GLOBAL)
        self.runtime = ctypes.CDLL(runtime, ctypes.RTLD_GLOBAL)
        sys.path.append(str(Path(backend).parent))
        # Only cppyy's compiler is needed. Its Python bindings would take three times as long to load.
        from cppyy_backend import loader

        self.compiler = loader.load_cpp_backend()
        maps = Path("/proc/self/maps").read_text(errors="replace").splitlines()
        base = min(int(line.split("-")[0], 16) for line in maps if line.endswith("libCling.so"))
        self.jit_objects = base + int(jit_objects_offset)
        for number in (signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGABRT):
            signal.signal(number, signal.SIG_DFL)  # the compiler's own handlers take seconds
        self.compiler.cppyy_compile_silent(os.fsencode(ahead))

    def serve(self, channel: socket.socket) -> None:
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        while True:
            unit, (descriptor, log) = _receive(channel)
            _fork(self.serve_program, channel, unit, descriptor, log)
            os.close(descriptor)
            os.close(log)

    def serve_program(self, parents: socket.socket, unit: str, descriptor: int, log: int) -> None:
        parents.close()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        channel = socket.socket(fileno=descriptor)
        os.dup2(log, 1)
        os.dup2(log, 2)
        # Nothing is sent during a compile, so a signal from the socket means that the caller has gone.
        fcntl.fcntl(channel, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(channel, fcntl.F_SETFL, os.O_ASYNC)
        if select.select([channel], [], [], 0)[0]:
            os._exit(0)
        compiled = self.compiler.cppyy_compile(Path(unit).read_bytes()) and self.runtime.catemu_is_linked()
        fcntl.fcntl(channel, fcntl.F_SETFL, 0)
        _LIBC.fflush(None)
        channel.send(json.dumps(bool(compiled)).encode())
        while compiled:
            self.supervise(channel, *_receive(channel))
        os._exit(0)

    def supervise(self, channel: socket.socket, request: Any, descriptors: list[int]) -> None:
        ended, held_while_running = os.pipe()
        runner = _fork(self.run, request, descriptors)
        for descriptor in (held_while_running, *descriptors):
            os.close(descriptor)
        if (
            channel.fileno() in select.select([ended, channel.fileno()], [], [])[0]
        ):  # the caller has gone, or was interrupted
            os.kill(runner, signal.SIGKILL)
        os.close(ended)
        channel.send(json.dumps(os.waitstatus_to_exitcode(os.waitpid(runner, 0)[1])).encode())

    def run(self, request: Any, descriptors: list[int]) -> None:
        _LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        for stream, descriptor in enumerate(descriptors[:3]):
            os.dup2(descriptor, stream)
        settings = _Request(
            request["soc"].encode(),
            request["architecture"],
            request["cube_cores"],
            tuple(request["capacity"]),
            request["threads"],
            request["check"],
            request["trace"],
            request["record"],
            request["skips_data"],
            request.get("hints", False),
            request["timeout"],
            os.fsencode(request["report_directory"]),
            self.jit_objects,
        )
        if "argv" in request:
            os.chdir(request["cwd"])
            os.environ.clear()
            os.environ.update(request["environment"])
            for descriptor in descriptors[3:]:
                self.runtime.catemu_connect_operators(descriptor)
            argv = [*map(os.fsencode, request["argv"]), None]
            self.runtime.catemu_run_main(ctypes.byref(settings), len(argv) - 1, (c_char_p * len(argv))(*argv))
        populate = 0 if request["skips_data"] else mmap.MAP_POPULATE
        arena = mmap.mmap(descriptors[3], request["arena_bytes"], flags=mmap.MAP_SHARED | populate)
        start = ctypes.addressof(ctypes.c_char.from_buffer(arena))
        for offset in request["guard_pages"]:
            _LIBC.mprotect(c_void_p(start + offset), ctypes.c_size_t(mmap.PAGESIZE), 0)
        arguments = [
            _Argument(start + item["offset"], 0, 0, item["name"].encode(), item["bytes"], item["is_output"])
            if "name" in item
            else _Argument(None, item["integer"], item["real"], None, 0, 0)
            for item in request["arguments"]
        ]
        self.runtime.catemu_call(ctypes.byref(settings), len(arguments), (_Argument * len(arguments))(*arguments))


if __name__ == "__main__":
    _Worker(*sys.argv[2:]).serve(socket.socket(fileno=int(sys.argv[1])))
