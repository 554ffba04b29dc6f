"""What every part of a spec shares."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from catgen.base.errors import SpecError
from catgen.base.suggest import did_you_mean

if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass
else:
    ModelMetaclass = type(BaseModel)

_FAULTS_SHOWN = 10


def unknown(what: str, word: object, known: Collection[str]) -> ValueError:
    hint = did_you_mean(str(word), known) or f" Expected one of {', '.join(known)}."
    return ValueError(f"unknown {what} {word!r:.60}.{hint}")


def one_of(words: Collection[str], **aliases: str) -> Callable[[object], str]:
    """Accepts the words in any case, and with any separator."""

    def bare(word: object) -> str:
        return re.sub(r"[\s_-]", "", str(word)).lower()

    known = {bare(word): word for word in words} | aliases

    def choose(word: object) -> str:
        if bare(word) not in known:
            raise unknown("value", word, words)
        return known[bare(word)]

    return choose


AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)


def spec_error(error: ValidationError) -> SpecError:
    """One line for each fault, led by the field that holds it."""
    lines = []
    for fault in error.errors(include_url=False)[:_FAULTS_SHOWN]:
        field = ".".join(f"{part!r:.70}".strip("'") for part in fault["loc"])
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "missing":
            message = "this is required"
        elif fault["type"] != "value_error":
            message += f", not {fault['input']!r:.60}"
        lines.append(f"{field}: {message}" if field else message)
    if error.error_count() > _FAULTS_SHOWN:
        lines.append(f"and {error.error_count() - _FAULTS_SHOWN} more")
    return SpecError("\n".join(lines))


class _RaisesSpecError(ModelMetaclass):
    # Not in __init__, which pydantic would also call for nested models, and so lose the path to the field.
    def __call__(cls, *args: Any, **fields: Any) -> Any:
        try:
            return super().__call__(*args, **fields)
        except ValidationError as error:
            raise spec_error(error) from None


class Model(BaseModel, metaclass=_RaisesSpecError):
    """A frozen part of a spec. Validators raise ValueError; whoever builds one sees a SpecError."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A checked copy. Pydantic's own would skip validation, and keep what was derived from the old fields."""
        return type(self)(**{name: getattr(self, name) for name in self.model_fields_set} | dict(update or {}))

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, Mapping):
            for key in data:
                if key not in cls.model_fields:
                    raise unknown("key", key, cls.model_fields)
        return data
