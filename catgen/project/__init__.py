"""Projects on disk: writing them, opening them, and putting them into a CATLASS checkout."""

from catgen.project.checkout import require_evg
from catgen.project.folder import generate, open_project

__all__ = ["generate", "open_project", "require_evg"]
