"""Starts a user's spec from one of the examples."""

import re
from pathlib import Path

from catgen.base.errors import InputError, SpecError
from catgen.base.files import create_file
from catgen.base.suggest import did_you_mean
from catgen.resources import EXAMPLES
from catgen.spec import load

DEFAULT_EXAMPLE = "bias_gelu_tanh"


def examples() -> dict[str, Path]:
    return {path.stem: path for path in sorted(EXAMPLES.iterdir()) if path.suffix in (".toml", ".py")}


def summary(example: Path) -> str:
    """The first sentence of the comment that it starts with."""
    return example.read_text("utf-8").partition("\n")[0].strip('#" ').partition(". ")[0].rstrip(".")


def start_spec(path: Path, example: str | None = None, name: str | None = None, *, force: bool = False) -> Path:
    """Copy an example, comments included, under another name. Returns the file, which has the example's suffix."""
    known = examples()
    example = Path(example).stem if example else path.stem if path.stem in known else DEFAULT_EXAMPLE
    if example not in known:
        raise InputError(f'there is no example "{example}"; `catgen new` lists them.{did_you_mean(example, known)}')
    source = known[example]
    if not path.name or (path.suffix and path.is_dir()):
        raise InputError(f"{path} is a folder; name the spec's file")
    path = path if path.suffix else path.with_suffix(source.suffix)
    if path.suffix.lower() != source.suffix:
        raise InputError(f"{path}: the example {example} is a {source.suffix} file, so its copy must be one too")
    try:
        name = load(source).model_copy(update={"name": name or re.sub(r"[-. ]", "_", path.stem)}).name
    except SpecError as error:
        raise InputError(f"{error}. --name gives the kernel a name that is not its file's") from None
    text = re.sub(r'(\bname ?= ?)"\w+"', rf'\1"{name}"', source.read_text("utf-8"), count=1)
    create_file(path, text, force=force)
    return path
