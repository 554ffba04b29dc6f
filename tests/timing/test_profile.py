import itertools
import json
from pathlib import Path

import numpy as np
import pytest

import catgen
from catgen.emulator import Timed
from catgen.hardware.chips import choose_chip
from catgen.ir.case import Case
from catgen.oracle.inputs.usual import make_arrays
from catgen.runner import CompiledKernel
from catgen.runner.arrays import Call
from catgen.timing.profiles import timelines
from catgen.timing.record import record_kernel

EXAMPLES = Path(__file__).parents[2] / "examples"
HALF = {"dtype": "float16"}

# How many copies it makes is a number that it has first copied into UB.
PROGRAM = """
#include <cstdlib>
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
__global__ __aicore__ void repeat(GM_ADDR data) {
    GlobalTensor<int32_t> gm;
    gm.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(data));
    LocalTensor<int32_t> ub(TPosition::VECCALC, 0, 8192);
    DataCopy(ub, gm, 8);
    PipeBarrier<PIPE_ALL>();
    for (int32_t left = ub.GetValue(0) & 255; left > 0; --left) {
        DataCopy(ub, gm, 8192);
        PipeBarrier<PIPE_ALL>();
    }
}
int main(int argc, char** argv) {
    aclrtSetDevice(0);
    void* data;
    int32_t times = std::atoi(argv[1]);
    aclrtMalloc(&data, 32768, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(data, 4, &times, 4, ACL_MEMCPY_HOST_TO_DEVICE);
    repeat<<<1, nullptr, nullptr>>>(static_cast<uint8_t*>(data));
    repeat<<<1, nullptr, nullptr>>>(static_cast<uint8_t*>(data));
    aclrtSynchronizeStream(nullptr);
}
"""


def test_staggering_gains_what_huawei_measured():
    def case(on):
        mmad = {"l0_tile": (128, 256, 64), "k_stagger": on, "unit_flag": False}
        spec = catgen.Spec(name="k", arch="atlas_a2", a=HALF, b=HALF, outputs={"d": HALF}, mmad=mmad)
        return catgen.profile(spec, "768x2048x6144")

    plain, staggered = case(False), case(True)
    assert 1 - staggered.time_us / plain.time_us == pytest.approx(0.132, abs=0.05)
    assert plain.longest.bottleneck == "aic_mte2"
    assert ["k_stagger" in " ".join(result.advice) for result in (plain, staggered)] == [True, False]


def test_fusing_gelu_gains_what_huawei_measured():
    def vector_time(fused):
        output = {"dtype": "float32", "expr": "gelu_tanh(acc)"}
        spec = catgen.Spec(name="g", a=HALF, b=HALF, outputs={"d": output}, epilogue={"vf_fusion": fused})
        return catgen.profile(spec, (8192, 8192, 16)).longest.pipes["aiv_vec"].time_us

    assert vector_time(False) / vector_time(True) == pytest.approx(147.9 / 66.3, rel=0.25)


@pytest.mark.parametrize(("name", "count"), [("residual_rmsnorm", 1), ("decode_split_k", 1), ("moe_w8a8", 3)])
def test_skipping_data_changes_no_time(name, count):
    shape = (300, 200, 1100)
    with CompiledKernel(EXAMPLES / f"{name}.toml") as kernel:
        chip, arrays = choose_chip(kernel.plan.arch, cores=5), make_arrays(kernel.spec.program, Case("", shape, count))
        arrays |= {"group_sizes": np.full(count, 100)} if count > 1 else {}
        whole = kernel.record(
            Call(kernel.plan.signature, arrays).fields(), Timed(chip.name, chip.cores, False)
        ).launches
        skipped = record_kernel(kernel, kernel.plan.signature.sizes(shape, count), chip)
    assert max(launch.blocks for launch in skipped) > 1
    for one, other in zip(timelines(whole, chip), timelines(skipped, chip), strict=True):
        np.testing.assert_array_equal(one.end, other.end)


def test_the_estimate_follows_the_simulation():
    with CompiledKernel(EXAMPLES / "matmul_add.toml") as kernel:
        chip = choose_chip(kernel.plan.arch)
        for shape in [(16, 4096, 4096), (256, 256, 4096), (2048, 2304, 1024)]:
            plan, sizes = kernel.plan, kernel.plan.signature.sizes(shape)
            (timeline,) = timelines(record_kernel(kernel, sizes, chip), chip)
            estimate = plan.estimate_us(sizes)
            assert estimate == pytest.approx(timeline.time_us, rel=0.25)


def test_the_command_writes_a_trace_and_a_page(cli, tmp_path):
    trace, page = tmp_path / "trace.json", tmp_path / "page.html"
    arguments = "profile", EXAMPLES / "a2_bias_gelu.toml", "--shape", "512x512x2048", "--chip", "910B4", "--cores", 2
    status, text = cli(*arguments, "--json", "--trace", trace, "--html", page)
    result = json.loads(text)
    assert (status, result["predicted"], result["chip"], result["blocks"]) == (0, True, "Ascend910B4", 2)
    assert result["pipes"]["aic_mac_time(us)"] == pytest.approx(512 * 512 * 2048 / 4096 / 2 / 1500)
    assert result["roofline"]["floor_us"] == pytest.approx(result["pipes"]["aic_mac_time(us)"])
    slices = [event for event in json.loads(trace.read_text())["traceEvents"] if event["ph"] == "X"]
    assert sum(event["name"] == "Mmad" for event in slices) == 8 * 32
    assert max(event["ts"] + event["dur"] for event in slices) == pytest.approx(result["time_us"], abs=1)
    # As Perfetto reads them: a start and a duration, each rounded to nanoseconds.
    read = sorted((event["tid"], round(event["ts"] * 1000), round(event["dur"] * 1000)) for event in slices)
    assert not [(a, b) for a, b in itertools.pairwise(read) if a[0] == b[0] and a[1] + a[2] > b[1]]
    assert f"{result['time_us']:.2f} µs" in page.read_text(encoding="utf-8")
    assert f"predicted time: {result['time_us']:.2f} us" in cli(*arguments)[1]


def test_a_program_that_branches_on_its_data_keeps_it(cli, tmp_path):
    source, page = tmp_path / "a<b>.cpp", tmp_path / "page.html"
    source.write_text(PROGRAM)

    def profile(times, *options):
        status, text = cli("profile", source, "--json", *options, "--", times)
        assert status == 0, text
        return json.loads(text)

    few, many = profile(3, "--html", page), profile(30)
    assert len(few["launches"]) == 2
    assert many["time_us"] > 2 * few["time_us"]
    assert profile(3, "--skip-data") == few
    assert "a&lt;b&gt;" in page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["matmul_add.toml"], "needs a shape"),
        (["matmul_add.toml", "--shape", "8x8x8", "-D", "X"], "-D: only for a program"),
        (["matmul_add.toml", "--shape", "8x8x8", "--count", "2"], "--count"),
        (["moe_w8a8.toml", "--shape", "8x8x8"], "number of groups"),
        (["matmul_add.toml", "--shape", "99999x99999x8"], "the limit is"),
        (["matmul_add.toml", "--html", "matmul_add.toml"], "would overwrite"),
    ],
)
def test_bad_input_is_refused(cli, monkeypatch, arguments, message):
    monkeypatch.chdir(EXAMPLES)
    status, text = cli("profile", *arguments)
    assert status == 2
    assert message in text
