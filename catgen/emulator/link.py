"""Our end of the socket to one of the emulator's processes, which lives for as long as the socket is open."""

import json
import os
import select
import socket
import weakref
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

_links: "weakref.WeakSet[Link]" = weakref.WeakSet()


class Link:
    def __init__(self) -> None:
        self._socket, self.far_end = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._release = weakref.finalize(self, self._socket.close)
        _links.add(self)

    @property
    def is_open(self) -> bool:
        return self._release.alive

    @property
    def is_ready(self) -> bool:
        """Whether a process that owes no answer is still there. It can have nothing to say but that it has ended."""
        if not self.is_open:
            return False
        watched = select.poll()
        watched.register(self._socket, select.POLLIN)
        return not watched.poll(0)

    def send(self, message: object, descriptors: Sequence[int] = ()) -> None:
        """If the process has gone, that shows in `receive`."""
        try:
            socket.send_fds(self._socket, [json.dumps(message).encode()], descriptors)
        except OSError:
            self.close()

    def branch(self, message: object, descriptors: Sequence[int] = ()) -> "Link":
        """Has the process fork, and returns the link to its child."""
        child = Link()
        with child.far_end:
            self.send(message, [child.far_end.fileno(), *descriptors])
        return child

    def receive(self) -> Any:
        """Raises EOFError if the process has gone. An interrupt ends it."""
        try:
            return json.loads(self._socket.recv(64))
        except (OSError, ValueError):
            self.close()
            raise EOFError from None
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)  # unlike a close, this wakes a thread that waits in `receive`
        self._release()


def _leave_to_parent() -> None:
    for link in _links:
        link._release()


os.register_at_fork(after_in_child=_leave_to_parent)
