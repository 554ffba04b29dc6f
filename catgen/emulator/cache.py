"""The user's cache of builds, which several processes may fill at once."""

import functools
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import platformdirs

from catgen.errors import SetupError

_KEPT_BUILDS = 16


def cache_directory() -> Path:
    return Path(os.environ.get("CATGEN_CACHE") or platformdirs.user_cache_dir("catgen")).resolve()


@functools.cache
def _processor() -> str:
    """What -march=native depends on. A home directory may be shared between machines."""
    return "".join(re.findall(r"^flags.*", Path("/proc/cpuinfo").read_text(), re.MULTILINE)[:1])


def digest_of(trees: Iterable[Path], *settings: str) -> str:
    digest = hashlib.sha256("\0".join((_processor(), *settings)).encode())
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
    from filelock import FileLock  # slow to import, and needed only here

    try:
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / f"{kind}.lock"):
            if not _is_whole(target):
                with tempfile.TemporaryDirectory(dir=root, prefix="building-") as scratch:
                    staged = Path(scratch, "result")
                    staged.mkdir()
                    build(staged)
                    (staged / "contents").write_text(_listing(staged))
                    shutil.rmtree(target, ignore_errors=True)
                    staged.rename(target)
                for old in sorted(root.glob(f"{kind}-*"), key=lambda path: path.stat().st_mtime)[:-_KEPT_BUILDS]:
                    shutil.rmtree(old, ignore_errors=True)
    except OSError as error:
        raise SetupError(f"cannot build into the cache at {root}: {error}. Set CATGEN_CACHE to another.") from error
    return target


def _listing(directory: Path) -> str:
    return "".join(
        f"{path.name} {path.stat().st_size}\n" for path in sorted(directory.iterdir()) if path.name != "contents"
    )


def _is_whole(directory: Path) -> bool:
    contents = directory / "contents"
    return contents.is_file() and contents.read_text(errors="replace") == _listing(directory)
