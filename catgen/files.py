"""Writes a user's file whole or not at all."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from catgen.errors import InputError


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Names the file in the error, which that of a full disk does not."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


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
