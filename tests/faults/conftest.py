import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def process():
    """Runs the command line in a process of its own, and checks that it prints no traceback."""

    def run(*arguments, wrapper=(), environment=(), **options):
        done = subprocess.run(
            [*wrapper, sys.executable, "-m", "catgen", *map(str, arguments)],
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "timeout": 300} | options,
            env=os.environ
            | {"PYTHONPATH": str(ROOT)}
            | {name: str(value) for name, value in dict(environment).items()},
            check=False,
        )
        assert "Traceback" not in (done.stderr or "")
        return done

    return run


class Disk:
    """A small file system that only the commands run under `wrapper` see at `path`. We see it at `view`."""

    def __init__(self, path, holder):
        self.path, self.view = path, Path(f"/proc/{holder}/root{path}")
        self.wrapper = ["nsenter", f"--target={holder}", "--user", "--mount", "--preserve-credentials", "--wd=."]

    def remount(self, options):
        subprocess.run([*self.wrapper, "mount", "-o", f"remount,{options}", self.path], check=True)

    def leave(self, kibibytes):
        """Shrinks it to what it holds, and this much more."""
        status = os.statvfs(self.view)
        used = (status.f_blocks - status.f_bfree) * status.f_bsize
        self.remount(f"size={used + kibibytes * 1024}")

    def contents(self):
        return {str(path.relative_to(self.view)): path.is_file() and path.read_bytes() for path in self.view.rglob("*")}


@pytest.fixture
def disk(tmp_path):
    """Unlike a file's permissions, a full or read-only file system stops root too."""
    path = tmp_path.resolve() / "disk"
    path.mkdir()
    script = 'mount -t tmpfs -o size=200m tmpfs "$0" && echo mounted && exec cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this machine lets no user mount a tmpfs")
        mounted = Disk(path, holder.pid)
        (mounted.view / "mine.txt").write_text("mine")
        yield mounted
