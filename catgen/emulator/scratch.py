"""Temporary folders that go with their owners."""

import functools
import os
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from catgen.base.errors import SetupError


class Scratch:
    def __init__(self, *, is_watched: bool = False) -> None:
        """If this process is killed, its worker removes the folder. One that has no worker asks for a watcher."""
        with using_files():
            self.path = Path(tempfile.mkdtemp(prefix=_prefix(os.getpid())))
        self.remove = weakref.finalize(self, _remove, self.path, os.getpid(), _watch(self.path) if is_watched else None)


@contextmanager
def using_files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise unwritable(error.strerror) from None


def unwritable(cause: str | None) -> SetupError:
    return SetupError(f"the emulator cannot write its files to the temporary folder (TMPDIR): {cause}")


def own_folders() -> Path:
    """A pattern for this process's folders. If the process is killed, its worker removes them."""
    return Path(tempfile.gettempdir(), f"{_prefix(os.getpid())}*")


@functools.cache
def _prefix(process: int) -> str:
    return f"catgen-{process}-{os.urandom(4).hex()}-"  # containers share folders, but not process ids


def _watch(directory: Path) -> subprocess.Popen[bytes]:
    command = ["/bin/sh", "-c", 'read -r _; exec /bin/rm -rf -- "$0"', str(directory)]
    quiet = subprocess.DEVNULL
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True)


def _remove(directory: Path, owner: int, watcher: subprocess.Popen[bytes] | None) -> None:
    if os.getpid() == owner:  # a forked process leaves its parent's files alone
        shutil.rmtree(directory, ignore_errors=True)
        if watcher:
            watcher.communicate(b"\n")
