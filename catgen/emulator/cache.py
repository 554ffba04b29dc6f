"""The user's cache of builds, which several processes may fill at once."""

import functools
import hashlib
import json
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from catgen.base.errors import SetupError
from catgen.emulator.tools import find_tool
from catgen.resources import cache_directory

LIMIT_BYTES = 1_000_000_000
ROOM_BYTES = 200_000_000  # what a first build takes while it runs
# A build's record holds a checksum of each file. Its time is when the build was last found whole, and so last used.
_RECORD = "catgen-build.json"
_ALWAYS_SUMMED_BYTES = 4_000_000


@functools.cache
def _machine() -> str:
    """What a build takes from the system. That is upgraded, and a home directory may be shared between machines."""
    processor = re.findall(r"^flags.*", Path("/proc/cpuinfo").read_text(), re.MULTILINE)[:1]
    compiler = os.path.realpath(find_tool("g++") or "")
    return repr((processor, os.confstr("CS_GNU_LIBC_VERSION"), compiler, sorted(Path("/usr/include/c++").glob("*"))))


def digest_of(trees: Iterable[Path], *settings: str) -> str:
    digest = hashlib.sha256("\0".join((_machine(), *settings)).encode(errors="surrogateescape"))
    for tree in trees:
        for path in sorted(tree.rglob("*.*")):
            digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()[:20]


def cached(kind: str, key: str, build: Callable[[Path], None]) -> Path:
    """A directory that `build` has filled. It appears whole or not at all, and is built again if damaged."""
    root = cache_directory()
    target = root / f"{kind}-{key}"
    if _is_whole(target):
        return target
    from filelock import FileLock, Timeout  # slow to import, and needed only here

    try:
        root.mkdir(parents=True, exist_ok=True)
        lock = FileLock(root / f"{kind}.lock")
        try:
            held = lock.acquire(timeout=2)
        except Timeout:
            print(f"catgen: waiting for another catgen, which is building into {root}", file=sys.stderr)
            held = lock.acquire()
        with held:
            if not _is_whole(target):
                _build_aside(target, f"building-{kind}.", build)
                _trim()
    except OSError as error:
        raise _unusable(root, error.strerror or str(error)) from error
    return target


def kept(kind: str, key: str, build: Callable[[Path], None], scratch: Path) -> Path:
    """Like `cached`, for a small build. Several may run at once, and a cache that takes no more only costs time."""
    target = cache_directory() / f"{kind}-{key}"
    folder = Path(tempfile.mkdtemp(dir=scratch))
    with suppress(OSError):
        if _is_whole(target):
            return shutil.copytree(target, folder, dirs_exist_ok=True)  # another process may trim the cache
    build(folder)

    def store(staged: Path) -> None:
        shutil.copytree(folder, staged, dirs_exist_ok=True)

    with suppress(SetupError):
        cached(kind, key, store)
    return folder


def sizes() -> dict[Path, int]:
    """The bytes of each build, the last used first. Whatever else the folder holds is not ours."""
    found = []
    for record in cache_directory().glob(f"*/{_RECORD}"):
        with suppress(OSError):  # another process has just removed it
            size = sum(path.stat().st_size for path in record.parent.iterdir())
            found.append((record.stat().st_mtime_ns, record.parent, size))
    return {directory: size for _, directory, size in sorted(found, reverse=True)}


def remove_damaged() -> list[Path]:
    """Reads every byte, and so also finds damage that has left a file's time as it was."""
    removed = []
    for directory in sizes():
        if not _matches_record(directory, trusted_before=0):
            with suppress(FileNotFoundError):  # another catgen is trimming it away
                shutil.rmtree(directory)
                removed.append(directory)
    return removed


def _build_aside(target: Path, prefix: str, build: Callable[[Path], None]) -> None:
    root = target.parent
    for abandoned in root.glob(f"{prefix}*"):  # by a process that was killed, since we hold the lock
        shutil.rmtree(abandoned, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=root, prefix=prefix) as scratch:
        staged = Path(scratch, "result")
        staged.mkdir()
        try:
            build(staged)
        except SetupError as error:
            if (free := shutil.disk_usage(root).free) < ROOM_BYTES:  # compilers report that in obscure ways
                cause = f"its disk has only {free / 1e6:.0f} MB free, and a build takes up to {ROOM_BYTES / 1e6:.0f}"
                raise _unusable(root, cause) from error
            raise
        for path in staged.iterdir():  # or a power cut could leave a file of zeros under a good record
            with path.open("rb") as file:
                os.fsync(file)
        (staged / _RECORD).write_text(json.dumps({path.name: _checksum(path) for path in staged.iterdir()}))
        shutil.rmtree(target, ignore_errors=True)
        staged.rename(target)


def _unusable(root: Path, cause: str) -> SetupError:
    return SetupError(f"cannot build into the cache at {root}: {cause}. Set CATGEN_CACHE to another folder.")


def _trim() -> None:
    total = 0
    for directory, size in sizes().items():
        total += size
        if total > LIMIT_BYTES:
            shutil.rmtree(directory, ignore_errors=True)


def _is_whole(directory: Path) -> bool:
    record = directory / _RECORD
    try:
        if not _matches_record(directory, trusted_before=record.stat().st_mtime_ns):
            return False
    except OSError:
        return False
    with suppress(OSError):  # a read-only cache serves what it has
        os.utime(record)
    return True


def _matches_record(directory: Path, trusted_before: int) -> bool:
    """A large file is read only if it has changed since the given time: the sum would slow every start."""

    def is_intact(path: Path, checksum: int) -> bool:
        status = path.stat()
        is_trusted = status.st_size > _ALWAYS_SUMMED_BYTES and status.st_ctime_ns < trusted_before
        return is_trusted or _checksum(path) == checksum

    try:
        checksums = dict(json.loads((directory / _RECORD).read_bytes()))
        return all(is_intact(directory / name, checksum) for name, checksum in checksums.items())
    except (OSError, ValueError, TypeError):
        return False


def _checksum(path: Path) -> int:
    return zlib.crc32(path.read_bytes())
