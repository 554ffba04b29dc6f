"""Changes several folders together: all of them, or none."""

import os
import shutil
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from catgen.base.files import writing

Content = bytes | Path  # a file's bytes, or where a link points


@dataclass(frozen=True)
class Update:
    """What it takes to bring a folder to a set of files."""

    folder: Path
    write: dict[str, Content]
    remove: tuple[str, ...] = ()
    executable: frozenset[str] = frozenset()


def apply(*updates: Update) -> None:
    """Everything is written aside first, and a failure or Ctrl-C while it is moved in takes the moves back."""
    with ExitStack() as cleanup:
        staged = [(update, _stage(update, cleanup)) for update in updates if update.write or update.remove]
        with ExitStack() as undo:
            for update, aside in staged:
                with writing(update.folder):
                    _move_in(update, aside, undo)
            undo.pop_all()
    for update in updates:
        emptied = {parent for name in update.remove for parent in Path(name).parents[:-1]}
        for folder in sorted(emptied, reverse=True):
            with suppress(OSError):  # it still holds something
                (update.folder / folder).rmdir()


def _stage(update: Update, cleanup: ExitStack) -> Path:
    with writing(update.folder):
        home = update.folder if update.folder.exists() else update.folder.parent
        aside = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix=".catgen-", dir=home)))
        for name, content in update.write.items():
            new, old = aside / "new" / name, update.folder / name
            new.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                new.symlink_to(content)
                continue
            new.write_bytes(content)
            if old.is_file():
                shutil.copymode(old, new)
            if name in update.executable:
                mode = new.stat().st_mode
                new.chmod(mode | (mode & 0o444) >> 2)  # for those who may read it
    return aside


def _move_in(update: Update, aside: Path, undo: ExitStack) -> None:
    if not update.folder.exists():
        (aside / "new").rename(update.folder)
        undo.callback(update.folder.rename, aside / "new")
        return
    for index, name in enumerate((*update.remove, *update.write)):
        path = update.folder / name
        for parent in reversed(path.parents):
            if not parent.exists():
                parent.mkdir()
                undo.callback(parent.rmdir)
        if os.path.lexists(path):
            _back_up(path, aside / str(index))
            undo.callback((aside / str(index)).replace, path)
        else:
            undo.callback(path.unlink, missing_ok=True)
        if name in update.write:
            (aside / "new" / name).replace(path)
        else:
            path.unlink()


def _back_up(path: Path, backup: Path) -> None:
    """The file stays in its place, in case the process is killed. A hard link, where there are any, takes no room."""
    if not path.is_symlink():
        with suppress(OSError):
            return backup.hardlink_to(path)
    shutil.copy2(path, backup, follow_symlinks=False)
    return None
