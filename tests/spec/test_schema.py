import json
import tomllib
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

import catgen
from catgen.hardware.dtypes import ALIASES, VALUE_TYPES
from catgen.spec import json_schema

SCHEMA = json_schema()
VALIDATOR = Draft7Validator(SCHEMA)
EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.*"))
HALF = {"dtype": "float16"}
BASE = {"name": "k", "a": HALF, "b": HALF, "outputs": {"d": HALF}}

GOOD = [
    *({"inputs": {"x": {"dtype": name}}} for name, dtype in ALIASES.items() if dtype in VALUE_TYPES),
    {"b": {"dtype": "E4M3", "scale": {"dtype": "bf16", "block": [128, 1]}, "offset": True}},
    {key: {"dtype": "float4_e2m1fn", "scale": "MX"} for key in "ab"},
    *({"inputs": {"x": {"dtype": name}}} for name in ["FLOAT16", " Half ", "torch.bfloat16"]),
    *({"arch": name} for name in ["910B", "Ascend910B3", "A2", "Atlas A3", "dav-3510", "Ascend950PR_9589", 950, 2201]),
    *({"b": HALF | {"layout": name}} for name in ["ColumnMajor", "col", "row-major", "zN", "NZ", "FRACTAL_NZ"]),
    *({"shape": text} for text in ["256x256x128", "256 X 256 X 128", "1, 2, 3", "8*8*8", "8\u00d78\u00d78", [1, 2, 3]]),
    {"kernel": {"kind": "Split-K", "splits": 4}},
    {"epilogue": {"workspace": "UB", "visitor": "Tree"}},
    {"epilogue": {"workspace": None}},
    {"inputs": {"x": HALF | {"shape": "N"}}},
]
BAD = [
    {"nmae": "k"},
    {"name": "a b"},
    {"arch": "sm_90"},
    {"a": {}},
    {"a": {"dtype": "flaot16"}},
    {"a": HALF | {"layuot": "row"}},
    {"b": HALF | {"layout": "diagonal"}},
    {"outputs": {}},
    {"outputs": {"d": HALF | {"expr": ["acc"]}}},
    {"inputs": {"x": HALF | {"shape": "k"}}},
    *({"mmad": {"l1_tile": tile}} for tile in ["256x256", "axbxc", [256, 256], [0, 1, 1], 256]),
    {"mmad": {"l1_stages": 9}},
    {"kernel": {"kind": "sparse"}},
    {"epilogue": {"workspace": "l1"}},
    {"epilogue": {"compute_length": 100}},
]


def test_the_schema_is_valid_and_describes_every_field():
    Draft7Validator.check_schema(SCHEMA)
    tables = [SCHEMA, *SCHEMA["$defs"].values()]
    assert not [key for table in tables for key, field in table["properties"].items() if "description" not in field]
    assert {"enum": ["ascend950", "atlas_a2"]} in SCHEMA["properties"]["arch"]["anyOf"]


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_examples_pass(path):
    VALIDATOR.validate(tomllib.loads(path.read_text() if path.suffix == ".toml" else catgen.dump(catgen.load(path))))


@pytest.mark.parametrize("change", GOOD, ids=str)
def test_what_the_loader_accepts_passes(change):
    catgen.Spec(**BASE | change)
    VALIDATOR.validate(BASE | change)


@pytest.mark.parametrize("change", BAD, ids=str)
def test_what_the_loader_refuses_fails(change):
    with pytest.raises(catgen.SpecError):
        catgen.Spec(**BASE | change)
    assert not VALIDATOR.is_valid(BASE | change)


def test_a_json_spec_may_name_its_schema(tmp_path):
    fields = {"$schema": "./catgen.schema.json"} | BASE
    (tmp_path / "k.json").write_text(json.dumps(fields))
    VALIDATOR.validate(fields)
    assert catgen.dump(catgen.load(tmp_path / "k.json")) == catgen.dump(catgen.Spec(**BASE))
