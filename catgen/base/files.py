"""Writes a user's file whole or not at all, and keeps two catgens from changing one folder at once."""

import errno
import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from catgen.base.errors import InputError


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Names the file in the error, which that of a full disk does not."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def locked(*folders: Path) -> Iterator[None]:
    """Waits until no other catgen is changing these folders. For one that is not there yet, its parent stands in.

    The lock is on the folder itself, so it leaves no file, needs no room, and ends with its process.
    """

    def places() -> list[Path]:  # in one order for everyone, or two could wait for each other
        return sorted({(folder if folder.is_dir() else folder.parent).resolve() for folder in folders})

    for folder in folders:
        with writing(folder):
            folder.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with ExitStack() as held:
            for place in (chosen := places()):
                with writing(place):
                    _lock(place, held)
            if places() == chosen:  # otherwise a folder was made while we waited
                yield
                return


def _lock(folder: Path, held: ExitStack) -> None:
    if sys.platform != "win32":  # which cannot open a folder
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        held.callback(os.close, descriptor)
        with suppress(OSError):  # some network file systems have no locks, and must still take a project
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            held.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # a fork would keep it past the close


def create_file(path: Path, content: str, *, force: bool) -> None:
    """Without `force`, it keeps a file that is there, however lately that has come."""
    with writing(path), ExitStack() as held:
        _lock(path.parent, held)
        if path.exists() and not force:
            raise InputError(f"{path} exists; --force overwrites it")
        write_file(path, content)


def write_file(path: Path, content: str | bytes, *, executable: bool = False) -> None:
    """A full disk leaves the earlier file as it was."""
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    with writing(path):
        if path.exists() and not path.is_file():  # a device or a pipe
            path.write_bytes(data)
            return
        target = path.resolve()
        staged = target.with_name(f".catgen-{uuid.uuid4().hex}")
        try:
            staged.write_bytes(data)
            if target.exists():
                if not os.access(target, os.W_OK):
                    raise OSError(errno.EACCES, os.strerror(errno.EACCES))
                shutil.copymode(target, staged)
            if executable:
                staged.chmod(0o755)
            staged.replace(target)
        finally:
            staged.unlink(missing_ok=True)
