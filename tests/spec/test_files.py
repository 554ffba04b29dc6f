import json
import tomllib

import pytest

from catgen.base.errors import InputError, SpecError
from catgen.ir.functions import relu
from catgen.spec import BlockEpilogue, BlockMmad, Input, Matrix, Output, Spec, dump, load

CLEAN = """\
name = "ffn"
arch = "atlas_a2"
a = { dtype = "float16" }
b = { dtype = "float16", layout = "column_major" }
inputs.x = { dtype = "float16" }
outputs.d = { dtype = "float16", expr = "relu(acc + x)" }
mmad.l1_tile = [128, 256, 128]
kernel.kind = "split_k"
"""


def loaded(tmp_path, content, name="spec.toml"):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load(path)


def test_a_spec_as_people_type_it_equals_the_clean_one(tmp_path):
    typed = (
        CLEAN.replace("atlas_a2", "910B")
        .replace('a = { dtype = "float16" }', 'a = { dtype = "FLOAT16" } # 激活')
        .replace('"float16", layout = "column_major"', '"half", layout = "ColumnMajor"')
        .replace("[128, 256, 128]", '"128x256x128"')
        .replace("split_k", "Split-K")
        .replace("\n", "\r\n")
    )
    assert loaded(tmp_path, "\ufeff" + typed, "模型 é.TOML") == loaded(tmp_path, CLEAN)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(" ", "\xa0"),
        CLEAN.replace(" ", "\u3000").replace("\n", "\u200b\n"),
        CLEAN.replace(",", "\uff0c").replace("(", "\uff08").replace(")", "\uff09"),
        CLEAN.replace("\n", " # 激活函数\n").encode("gbk"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace('"ffn"', "\u201cffn\u201d").replace('"split_k"', "\u2018split\u2212k\u2019"),
    ],
    ids=[
        "from a web page",
        "wide and hidden spaces",
        "Chinese punctuation",
        "GBK comments",
        "CR",
        "curly quotes and a minus sign",
    ],
)
def test_pasted_and_chinese_text_equals_the_clean_one(tmp_path, saved):
    assert loaded(tmp_path, saved) == loaded(tmp_path, CLEAN)


def test_toml_json_and_python_agree(tmp_path):
    spec = loaded(tmp_path, CLEAN)
    fields = tomllib.loads(CLEAN)
    assert loaded(tmp_path, "\ufeff" + json.dumps(fields), "spec.json") == spec
    assert loaded(tmp_path, f"from catgen.spec import Spec\nspec = Spec(**{fields!r})", "spec.py") == spec
    assert loaded(tmp_path, dump(spec)) == spec


def test_a_python_epilogue_survives_saving(tmp_path):
    spec = Spec(
        name="f",
        a=Matrix(dtype="fp16"),
        b=Matrix(dtype="fp16"),
        inputs={"x": Input(dtype="fp16")},
        outputs={"d": Output(dtype="fp16")},
        evg=lambda acc, x: relu(acc + x),
        epilogue=BlockEpilogue(workspace="ub"),
    )
    assert spec.outputs["d"].expr == "relu(acc + x)"
    assert loaded(tmp_path, dump(spec)) == spec


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("l1_tile", "l1tile", r'mmad: unknown key .l1tile.\. Did you mean "l1_tile"'),
        ("[128, 256, 128]", "[128, 0, 128]", "mmad.l1_tile: .* above 0"),
        ("[128, 256, 128]", "[128, -256, 128]", "mmad.l1_tile: .* above 0"),
        ("[128, 256, 128]", "[128, 256]", "mmad.l1_tile: .*three"),
        ('"ffn"', '"../ffn"', "name: .*cannot name a file"),
        ('"ffn"', '"ffn\\n"', "name: .*cannot name a file"),
        ('name = "ffn"', "", "name: this is required"),
        ("atlas_a2", "h100", "arch: unknown architecture"),
        ('"split_k"', '"basic"\nkernel.splits = 4', "kernel.splits: it applies to"),
        ('"split_k"', '"stream_k"\nkernel.tail_split = true', "kernel.tail_split"),
        ('layout = "column_major"', "shared = true", "b.shared: only a batched"),
        ('a = { dtype = "float16" }', 'a = { dtype = "bf16" }', "b.dtype: a is bfloat16, so b can be"),
        ('a = { dtype = "float16" }', 'a = { dtype = "int32" }', "a.dtype: .*cannot multiply int32"),
        ('a = { dtype = "float16" }', 'a = { dtype = "half", layout = "zN" }', "a.layout: only b"),
        ('"column_major"', '"nZ"', "b.layout: unknown value"),
        ('name = "ffn"', "name = ", "spec.toml: .*line 1"),
    ],
)
def test_a_fault_is_refused_by_name(tmp_path, old, new, message):
    with pytest.raises(SpecError, match=message):
        loaded(tmp_path, CLEAN.replace(old, new))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("spec.toml", CLEAN.encode("utf-16"), "not UTF-8"),
        ("spec.toml", "#" * (1 << 21), "the limit is"),
        ("spec.json", '{"name": "a", "name": "b"}', "given twice"),
        ("spec.json", "[" * 100_000, "nest too deep"),
        ("spec.json", "[]", "dictionary"),
        ("spec.py", "x = 1", "must define `spec`"),
        ("spec.py", "spec = 1 / 0", "ZeroDivisionError"),
        ("spec.toml", "name = 「x」", r"line 1, column 8: .*U\+300C LEFT CORNER BRACKET is not ASCII"),
        ("spec.toml", "\r\n\r\nname = ffn", r"line 3, column 8: .*needs quotes.*\n  name = ffn\n {9}\^$"),
        ("spec.toml", f"```toml\n{CLEAN}```", "Markdown"),
        ("spec.json", '{\n"name":\xa0"x"}', "line 2, column 8: .*NO-BREAK SPACE"),
        ("spec.toml", CLEAN.replace("acc + x", "acc + 2³"), "expected an operator"),
    ],
    ids=range(12),
)
def test_a_file_that_is_no_spec_is_refused(tmp_path, name, content, message):
    with pytest.raises(SpecError, match=message):
        loaded(tmp_path, content, name)


def test_a_wrong_path_is_refused(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        load(tmp_path / "missing.toml")
    with pytest.raises(InputError, match=r"\.toml, \.json or \.py"):
        load(tmp_path / "spec.yaml")


def test_the_classes_raise_our_own_error():
    with pytest.raises(SpecError, match="l1_stages"):
        BlockMmad(l1_stages=9)


def test_a_changed_copy_is_checked_and_has_its_own_graph(tmp_path):
    spec = loaded(tmp_path, CLEAN)
    changed = spec.model_copy(update={"outputs": {"e": Output(dtype="fp32", expr="acc * x")}})
    assert [output.name for output in changed.program.graph.outputs] == ["e"]
    with pytest.raises(SpecError, match="arch"):
        spec.model_copy(update={"arch": "h100"})


@pytest.mark.parametrize("table", ["values", "epilogue", "inputs", "outputs.e"])
@pytest.mark.parametrize("line", ['shapes = ["8x64x64"]', 'shape = "8x64x64"', "library = true"])
def test_a_top_level_key_at_the_end_of_the_file_is_sent_up(tmp_path, table, line):
    start = CLEAN.replace('inputs.x = { dtype = "float16" }\n', "").replace(" + x", "")
    with pytest.raises(SpecError, match=f"If `{line.split()[0]}` is meant for the whole spec, move it above"):
        loaded(tmp_path, f"{start}[{table}]\n{line}\n")


@pytest.mark.parametrize(
    "typed", ['a = { dtype = "float16", }', 'a = {\ndtype = "float16" }', 'a = { dtype = "half"\n}']
)
def test_braces_as_python_has_them_are_explained(tmp_path, typed):
    with pytest.raises(SpecError, match="stays on one line, and has no comma at its end"):
        loaded(tmp_path, CLEAN.replace('a = { dtype = "float16" }', typed))


def test_a_source_in_place_of_a_spec_is_sent_to_run(tmp_path):
    with pytest.raises(InputError, match="your own program to `catgen run`"):
        loaded(tmp_path, "", "kernel.asc")
