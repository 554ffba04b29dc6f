"""The default cases notice faults that show only at some shapes, or with some arguments."""

import pytest
from kernel_specs import make_spec

import catgen

SCALED = {"inputs": {"alpha": {"dtype": "float32", "shape": "scalar"}}, "expr": "acc * alpha"}
SPOIL_A_GAP = "aclrtMemsetAsync(args.a + 2 * args.k, 2, 0, 2, stream);"
LAUNCH = "    Matmul matmul;"


@pytest.mark.parametrize(
    ("kernel", "file", "right", "wrong", "case"),
    [
        ({"kind": "stream_k"}, "catgen/k_split.hpp", "? (Start(core + 1) - 1) / chunks - Start(core) / chunks + 1",
         "? 1", "whole and split tiles"),
        ({"tail_split": True}, "catgen/k_split.hpp", "wholeTiles = tiles - splitTiles",
         "wholeTiles = splitTiles ? 0 : tiles", "whole and split tiles"),
        ({"kind": "batched"}, "catgen/tile_order.hpp", "place.n() *", "(place.n() & 1) *", "many tile columns"),
        ({"kind": "batched"}, "k.hpp", "!= 0 ? args.strideA", "!= 0 ? args.strideB", "padded rows"),
        ({}, "k.hpp", "(m, n, args.ld_d)", "(m, n, 0)", "padded rows"),
        ({}, "k.hpp", LAUNCH, f"{LAUNCH} if (args.lda) {SPOIL_A_GAP}", "padded rows"),
        ({}, "k.hpp", "args.in_alpha", "std::fabs(args.in_alpha)", "ragged edges"),
        ({}, "k.hpp", "args.m > 0", "args.m > 1", "one row"),
        ({}, "k.hpp", LAUNCH, f"{LAUNCH} if (m == 1) exit(0);", "one row"),
    ],
)  # fmt: skip
def test_an_edit_fails_the_case_that_is_there_for_it(tmp_path, kernel, file, right, wrong, case):
    path = catgen.generate(make_spec(**SCALED, kernel=kernel), tmp_path / "k") / file
    assert right in path.read_text()
    path.write_text(path.read_text().replace(right, wrong))
    assert case in [result.label for result in catgen.verify(tmp_path / "k").cases if not result.ok]
