"""Where the examples, the templates and the emulator's C++ are, in a clone and in an installed wheel; and the cache."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parent

EXAMPLES = _ROOT / "examples"
TEMPLATES = _ROOT / "templates"
HOST_EMULATOR = _ROOT / "host_emulator"
CATLASS_WHEEL = "ascend-catlass-dsl"  # has the default headers


def pinned_versions() -> dict[str, str]:
    """Of the packages that pyproject.toml asks for in one version only."""
    import tomllib

    needs = tomllib.loads((_ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    return dict(need.partition(";")[0].split("==") for need in needs if "==" in need.partition(";")[0])


def cache_directory() -> Path:
    import platformdirs

    return Path(os.environ.get("CATGEN_CACHE") or platformdirs.user_cache_dir("catgen")).expanduser().resolve()
