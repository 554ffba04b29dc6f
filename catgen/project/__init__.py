"""Projects on disk: writing them, opening them, and putting them into a CATLASS checkout."""

from catgen.project.folder import generate, open_project
from catgen.project.install import install, require_evg

__all__ = ["generate", "install", "open_project", "require_evg"]
