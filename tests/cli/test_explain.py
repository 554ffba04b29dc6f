import pytest

from catgen.resources import EXAMPLES


@pytest.mark.parametrize("options", [["--dot", "--shape", "8x8x8"], ["--shape", ""]])
def test_a_shape_is_never_dropped(cli, options):
    status, text = cli("explain", EXAMPLES / "matmul_add.toml", *options)
    assert status == 2
    assert text.startswith("error: --shape")
