"""Serves the operator to an emulated program. host_emulator/src/host/aclnn.cpp is the other end.

A request is a line of JSON, followed for a run by the inputs in C order. A reply is a status, a message and y.
"""

import json
import math
import socket
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from catgen.aclnn.rules import INNER, Call, Tensor, caveat, choose_variant
from catgen.arch import Arch
from catgen.dtypes import DTYPES
from catgen.errors import CatgenError, OperatorError

_INPUTS = ("x1", "x2", "bias", "x3")


@contextmanager
def serving(arch: Arch) -> Iterator[socket.socket]:
    """The socket to give to `Program.run_main`."""
    ours, theirs = socket.socketpair()
    threading.Thread(target=_serve, args=(ours, arch), daemon=True).start()
    with theirs:
        yield theirs


def _serve(channel: socket.socket, arch: Arch) -> None:
    with suppress(ConnectionError), channel, channel.makefile("rb") as stream:
        for line in stream:
            try:
                status, (message, y) = 0, _answer(line, stream, arch)
            except OperatorError as error:
                status, message, y = error.code, error.cause, b""
            except (CatgenError, OSError) as error:
                status, message, y = INNER, str(error), b""
            text = message.encode()
            channel.sendall(struct.pack("3q", status, len(text), len(y)) + text + y)


def _answer(line: bytes, stream: IO[bytes], arch: Arch) -> tuple[str, bytes]:
    request = json.loads(line.decode(errors="replace"))
    tensors = {
        name: (given := request[name]) and Tensor(given["dtype"], tuple(given["shape"]), given["format"])
        for name in (*_INPUTS, "y")
    }
    call = Call(op=request["op"], cube_math_type=request["cube_math_type"], **tensors)
    variant = choose_variant(call)
    if not request["run"]:
        return caveat(call), b""
    # Most programs call no operator, and start sooner without these.
    import numpy as np

    from catgen.aclnn.kernels import compute

    inputs = {}
    for name in _INPUTS:
        if tensor := tensors[name]:
            dtype = DTYPES[tensor.dtype]
            data = stream.read(math.prod(tensor.shape) * dtype.size)
            inputs[name] = np.frombuffer(data, dtype.numpy).reshape(tensor.shape)
    return "", compute(variant, arch.name, inputs).tobytes()
