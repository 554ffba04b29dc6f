"""What every part of a spec shares."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, ValidationError, model_validator

from catgen.errors import SpecError


def nearest(word: object, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest known one, or else all of them."""
    known = list(known)
    close = difflib.get_close_matches(str(word).lower(), known, n=1)
    return f"did you mean {close[0]!r}?" if close else f"expected one of {', '.join(known)}"


def spec_error(error: ValidationError) -> SpecError:
    """One line for each fault, led by the field that holds it."""
    lines = []
    for fault in error.errors(include_url=False):
        field = ".".join(map(str, fault["loc"]))
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "missing":
            message = "this is required"
        elif fault["type"] != "value_error":
            message += f", not {fault['input']!r:.60}"
        lines.append(f"{field}: {message}" if field else message)
    return SpecError("\n".join(lines))


class _RaisesSpecError(type(BaseModel)):  # type: ignore[misc]
    # Not in __init__, which pydantic would also call for nested models, and so lose the path to the field.
    def __call__(cls, *args: Any, **fields: Any) -> Any:
        try:
            return super().__call__(*args, **fields)
        except ValidationError as error:
            raise spec_error(error) from None


class Model(BaseModel, metaclass=_RaisesSpecError):
    """A frozen part of a spec. Validators raise ValueError; whoever builds one sees a SpecError."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, Mapping):
            known = set(cls.model_fields)
            for field in cls.model_fields.values():
                if isinstance(field.validation_alias, AliasChoices):
                    known.update(map(str, field.validation_alias.choices))
            for key in data:
                if key not in known:
                    raise ValueError(f"unknown key {key!r}; {nearest(key, cls.model_fields)}")
        return data
