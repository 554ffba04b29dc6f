"""What a JSON Schema must say beyond the fields' types: the other ways in which a value may be written."""

import re
from collections.abc import Iterable
from typing import Any

from pydantic import GetJsonSchemaHandler
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

_SEPARATORS = r"[\s_-]*"


class Spelled:
    """Marks a field whose validator is lenient. Editors offer `words`, and also let `others` pass.

    `others` are patterns in lower case. Everything matches in any case, and with any separators.
    """

    def __init__(self, words: Iterable[str], others: Iterable[str] = (), *, numbers: bool = False) -> None:
        self._words, self._others = list(words), list(others)
        self._type = ["string", "integer"] if numbers else "string"

    def __get_pydantic_json_schema__(self, _: Any, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
        bare = [word.lower().replace("_", "") for word in self._words]
        # A schema's patterns have no flag to ignore case.
        loose = re.sub(r"\\.|\[.*?\]|[a-z0-9]", _loosened, "|".join(bare + self._others))
        return {"anyOf": [{"enum": self._words}, {"type": self._type, "pattern": rf"^\s*({loose})$"}]}


def _loosened(match: re.Match[str]) -> str:
    atom = match[0]
    return f"([{atom}{atom.upper()}]{_SEPARATORS})" if atom.isalpha() else f"({atom}{_SEPARATORS})"


class ForEditors(GenerateJsonSchema):
    """Keeps to draft 7, which is what editors' TOML plug-ins read."""

    schema_dialect = "http://json-schema.org/draft-07/schema#"

    def generate(self, *args: Any, **options: Any) -> JsonSchemaValue:
        schema = super().generate(*args, **options)
        schema["properties"]["$schema"] = {"type": "string", "description": "Where a JSON spec's editor finds this"}
        return {"$schema": self.schema_dialect} | schema

    def field_title_should_be_set(self, _: Any) -> bool:
        return False
