"""Temporary folders that go with their owners."""

import functools
import os
import shutil
import tempfile
import weakref
from pathlib import Path


class Scratch:
    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=_prefix(os.getpid())))
        self.remove = weakref.finalize(self, _remove, self.path, os.getpid())


def own_folders() -> Path:
    """A pattern for this process's folders. If the process is killed, its worker removes them."""
    return Path(tempfile.gettempdir(), f"{_prefix(os.getpid())}*")


@functools.cache
def _prefix(process: int) -> str:
    return f"catgen-{process}-{os.urandom(4).hex()}-"  # containers share folders, but not process ids


def _remove(directory: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked process leaves its parent's files alone
        shutil.rmtree(directory, ignore_errors=True)
