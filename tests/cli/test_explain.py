import pytest

import catgen
from catgen.resources import EXAMPLES


@pytest.mark.parametrize("options", [["--dot", "--shape", "8x8x8"], ["--shape", ""]])
def test_a_shape_is_never_dropped(cli, options):
    status, text = cli("explain", EXAMPLES / "matmul_add.toml", *options)
    assert status == 2
    assert text.startswith("error: --shape")


@pytest.mark.parametrize("name", ["w8a16.hpp", "catgen/main_loop.hpp"])
def test_it_says_when_a_projects_kernel_is_not_the_plans(cli, tmp_path, name):
    catgen.generate(EXAMPLES / "w8a16.toml", tmp_path)
    plan, header = cli("explain", EXAMPLES / "w8a16.toml")[1], tmp_path / name
    (tmp_path / "w8a16.cpp").write_text("// the sample is no part of the kernel")
    header.write_bytes(header.read_bytes().replace(b"\n", b"\r\n"))
    assert cli("explain", tmp_path) == (0, plan)
    header.write_text(header.read_text().replace("L1", "L0"))
    status, text = cli("explain", tmp_path)
    note, _, rest = text.partition("\n\n")
    assert (status, rest) == (0, plan) and note.startswith("note:") and name in note
