"""Nothing that a user types becomes code or a path, or trips over the names of C++."""

import json

import pytest
from epilogue_helpers import assert_verifies, make_spec

import catgen

SPEC = make_spec(
    "h", {"x": "float16"}, {"h": "cast(acc, 'float16') + x"}, shape="16x16x16", epilogue={"workspace": "gm"}
)
CODE = [
    *('x"; int y; //', "x*/", "x\n#error", "x\\", "x)\nfile(REMOVE y", "${x}", "$(id)", "`id`", "x;y"),
    *("<script>", "{{ 6 * 7 }}", "__import__('os').abort()", "../x", "/tmp/x", "x\0"),
]


def with_text(fields, text):
    """The fields once for each key and each string in them, with the text in its place or after it."""
    for key, value in fields.items():
        yield {text if other == key else other: item for other, item in fields.items()}
        if isinstance(value, dict):
            yield from (fields | {key: changed} for changed in with_text(value, text))
        elif isinstance(value, str):
            yield from (fields | {key: changed} for changed in (text, value + text))


@pytest.mark.parametrize("text", CODE)
def test_code_is_refused_wherever_it_stands(text, tmp_path, cli):
    for fields in with_text(SPEC.model_dump(mode="json", exclude_none=True), text):
        (tmp_path / "spec.json").write_text(json.dumps(fields))
        with pytest.raises(catgen.SpecError):
            catgen.generate(tmp_path / "spec.json", tmp_path / "project")
    status, output = cli("generate", tmp_path / "spec.json", "-o", tmp_path / "project")
    assert status == 2 and output.startswith("error:")
    assert [path.name for path in tmp_path.iterdir()] == ["spec.json"]


@pytest.mark.parametrize(("name", "arch", "fused"), [("NULL", "950", True), ("class", "a2", False)])
def test_keywords_macros_and_our_own_words_are_ordinary_names(name, arch, fused):
    inputs = {"int": "float16", "NULL": "float32 n", "m": "float32 m", "assert": "float32 scalar", "addr": "float16"}
    outputs = {"main": "float16: t1 + for * addr", "errno": "float32: row_sum(t1)", "workspace": "float32: acc"}
    values = {"t1": "acc * assert + int", "for": "NULL - m"}
    spec = make_spec(outputs, inputs, values, arch=arch, epilogue={"vf_fusion": fused})
    assert_verifies(spec.model_copy(update={"name": name, "library": name == "NULL"}))


@pytest.mark.parametrize("name", ["all", "INSTALL", "DESTINATION"])
def test_a_name_that_cmake_keeps_is_refused(name):
    with pytest.raises(catgen.SpecError, match="CMake keeps"):
        SPEC.model_copy(update={"name": name})


def test_a_folder_may_have_any_name(tmp_path, cli):
    folder = tmp_path / "mes modèles" / '算子 "1" $x\'s (a;b) \\'
    catgen.generate(SPEC, folder)
    assert cli("verify", folder, "--shape", "20x20x20")[0] == 0
