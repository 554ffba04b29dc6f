import json

import pytest

import catgen
from catgen.spec import json_schema
from catgen.starter import examples


@pytest.fixture(autouse=True)
def _in_a_new_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def test_alone_it_lists_the_examples(cli):
    status, text = cli("new")
    assert status == 0
    assert [line.split()[0] for line in text.splitlines()[:-2]] == list(examples())
    assert "A residual: D = A x B + X" in text


@pytest.mark.parametrize("example", examples())
def test_a_copy_differs_from_its_example_in_name_alone(cli, tmp_path, example):
    assert cli("new", "my-kernel", "--from", example)[0] == 0
    (path,), source = tmp_path.iterdir(), examples()[example]
    assert path.read_text() == source.read_text().replace(f'"{example}"', '"my_kernel"', 1)
    assert catgen.load(path).name == "my_kernel"


def test_the_file_names_the_example_unless_told_otherwise(cli):
    cli("new", "moe_w8a8")
    cli("new", "内核.toml", "--name", "mine")
    assert catgen.load("moe_w8a8.toml").kernel.kind == "grouped"
    assert catgen.load("内核.toml").name == "mine"


def test_only_force_overwrites(cli, tmp_path):
    (tmp_path / "k.toml").write_text("mine")
    assert cli("new", "k") == (2, "error: k.toml exists; --force overwrites it\n")
    assert (tmp_path / "k.toml").read_text() == "mine"
    assert cli("new", "k", "--force")[0] == 0
    assert catgen.load("k.toml").name == "k"


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["k", "--from", "swiglu_gat"], 'Did you mean "swiglu_gate"'),
        (["k.py"], "is a .toml file"),
        (["内核"], "--name"),
        (["k", "--name", 'x"\ny'], "cannot name a file"),
        (["nowhere/k"], "cannot write nowhere/k.toml"),
        (["."], "is a folder"),
        (["--from", "matmul_add"], "name the file"),
    ],
)
def test_refusals_write_nothing(cli, tmp_path, arguments, says):
    status, text = cli("new", *arguments)
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert says in text


def test_schema_and_version_are_printed(cli):
    assert json.loads(cli("schema")[1]) == json_schema()
    assert cli("--version") == (0, f"catgen {catgen.__version__}\n")
