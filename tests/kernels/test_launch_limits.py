"""Launch refuses what does not fit the fields that it passes through, and takes the largest that does."""

import re

import numpy as np
import pytest
from kernel_specs import make_spec

import catgen
from catgen.base.errors import InputError
from catgen.emulator import In, Program, Sources, catlass_headers
from catgen.kernels import make_plan
from catgen.runner import CompiledKernel

INT32, UINT32 = 2**31 - 1, 2**32 - 1
X = {"inputs": {"x": {"dtype": "float16"}}}
NARROW = {"l1_tile": (16, 16, 16)}
# A spec, and for each of its limits: the other fields, the field, and its largest value.
LIMITS = {
    "upstream": (
        make_spec("acc + x", **X),
        [
            ("", "lda", UINT32),
            ("", "ldb", UINT32),
            ("", "ld_x", UINT32 // 2),
            ("", "ld_d", UINT32 // 4),
            ("", "m", INT32),
            ("", "k", INT32),
            ("", "n", UINT32 // 4),
            ("args.m = 1 << 30", "n", 511 * 256),
        ],
    ),
    "bands": (
        make_spec("acc * 2", mmad=NARROW, kernel={"swizzle_offset": 1024}),
        [("", "n", (2**22 - 1) * 16)],
    ),
    "a2": (
        make_spec(arch="atlas_a2", b={"dtype": "float16", "layout": "zN"}),
        [("", "lda", UINT32), ("args.m = 500", "lda", UINT32 // 127), ("", "ld_d", UINT32), ("", "k", 2**24 - 16)],
    ),
    "int8": (make_spec(dtype="int8", out="int32"), [("", "k", 131071)]),
    "batched": (
        make_spec("row_sum(acc)", kernel={"kind": "batched"}),
        [("args.batches = 4", "m", 2**28 - 1), ("args.batches = 4", "strideA", 2**46)],
    ),
    "back": (
        make_spec("left(acc) - row_max(acc)", kernel={"kind": "batched"}),
        [("args.n = 2, args.batches = 4", "m", 2**29 - 1), ("args.n = 2", "ld_d", UINT32 // 4)],
    ),
    "splits": (
        make_spec(mmad=NARROW, kernel={"kind": "split_k", "splits": 64}),
        [("", "m", (2**25 - 1) * 16)],
    ),
    "matmul_api": (
        make_spec(kernel={"kind": "matmul_api"}),
        [("", "lda", 65535), ("", "n", 65535), ("", "m", INT32), ("", "ld_d", INT32)],
    ),
}


def call(folder, spec, body):
    header = catgen.generate(spec, folder) / "k.hpp"
    text = f"""int catemu_entry(const catemu::Argument* given) {{
        catgen_k::Arguments base;
        base.m = base.n = base.k = 1;
        base.a = base.b = base.out_d = given[0].pointer;
        {"base.in_x = base.a;" * bool(spec.inputs)} {"base.batches = 1;" * (spec.kernel.kind == "batched")}
        {body}
        return 0;
    }}"""
    with Program(Sources((header,), make_plan(spec).arch, catlass_headers(), (folder,), text=text)) as program:
        outcome = program.call([In("memory", np.zeros(64, np.int8))])
    assert outcome.ok, outcome
    return outcome.output.splitlines()


@pytest.mark.parametrize("name", LIMITS)
def test_launch_refuses_one_past_each_limit_by_name(tmp_path, name):
    spec, limits = LIMITS[name]
    body = "".join(
        f"""{{
        auto args = base;
        {others};
        args.{field} = {largest};
        bool takes = catgen_k::Refusal(args) == nullptr;
        ++args.{field};
        bool refuses = catgen_k::Launch(args, base.a, nullptr) == Catlass::Status::kInvalid;
        std::printf("%d %d %s\\n", takes, refuses, catgen_k::Refusal(args));
        }}"""
        for others, field, largest in limits
    )
    for line, (_, field, _) in zip(call(tmp_path, spec, body), limits, strict=True):
        assert line.startswith("1 1 "), (field, line)
        assert field in re.findall(r"\w+", line.partition(" must be")[0])


def test_the_longest_int8_sum_is_exact_and_one_more_is_refused_by_name(cli, tmp_path):
    spec = make_spec(dtype="int8", out="int32", mmad={"l1_tile": (32, 32, 1024)})
    a = np.full((1, 131072), -128, np.int8)
    with CompiledKernel(spec, sample=True) as kernel:
        sample = kernel.run_sample((1, 1, 131072))
        assert (sample.status, sample.output.partition(":")[0]) == (2, "k must be at most 131071")
        assert kernel(a=a[:, 1:], b=a.T[1:])["d"].item() == 2**31 - 2**14
        with pytest.raises(InputError, match="k is 131072, and at most 131071 fits"):
            kernel(a=a, b=a.T)
    (tmp_path / "k.toml").write_text(catgen.dump(spec))
    for command in ("verify", "profile"):
        status, output = cli(command, tmp_path / "k.toml", "--shape", "1x1x131072")
        assert status == 2
        assert "at most 131071" in output
