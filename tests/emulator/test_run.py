"""catgen run, on programs as users write them."""

import json
from pathlib import Path

import pytest

PROGRAM = r"""
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include "acl/acl.h"
#include "scale.h"

// A launch in a comment, Nothing<<<1>>>(), or in a string is no launch.
static void Start(uint8_t* data, aclrtStream stream, bool racy) {
    if (racy) kernels::Scale<float, false><<<1, nullptr, stream>>>(data);
    else
        kernels::Scale<float, true>
            <<<1, nullptr, stream>>>(data);
    Negate<<<1, nullptr, stream>>>(data);
}

int main(int argc, char** argv) {
    const std::string mode = argv[1];
    float values[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    void* device;
    aclrtStream stream;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtCreateStream(&stream);
    aclrtMalloc(&device, sizeof(values), ACL_MEM_MALLOC_HUGE_FIRST);
    if (mode != "unset") aclrtMemcpy(device, 32, values, 32, ACL_MEMCPY_HOST_TO_DEVICE);
    if (mode == "freed") aclrtFree(device);
    Start(mode == "host" ? (uint8_t*)values : (uint8_t*)device, stream, mode == "racy");
    if (aclrtSynchronizeStream(stream) != ACL_SUCCESS) return 9;
    aclrtMemcpy(values, 64, device, mode == "long" ? 36 : 32, ACL_MEMCPY_DEVICE_TO_HOST);
    std::printf("<<<%g>>> %s\n", values[7], argv[argc - 1]);
    if (mode == "exit") std::exit(7);
    if (mode == "throw") throw std::runtime_error("no luck");
}
"""
HEADER = """
#pragma once
#include "kernel_operator.h"
namespace kernels {
template <class T, bool waits> __aicore__ inline void Multiply(GM_ADDR data, T factor) {
    AscendC::GlobalTensor<T> global;
    global.SetGlobalBuffer((__gm__ T*)data);
    AscendC::LocalTensor<T> local(AscendC::TPosition::VECCALC, 0, 8);
    AscendC::DataCopy(local, global, 8);
    if (waits) AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::Muls(local, local, factor, 8);
    AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::DataCopy(global, local, 8);
    AscendC::PipeBarrier<PIPE_ALL>();
}
template <class T, bool waits> __global__ __aicore__ void Scale(GM_ADDR data) { Multiply<T, waits>(data, FACTOR); }
}
extern "C" __global__ __vector__ void Negate(GM_ADDR data) { kernels::Multiply<float, true>(data, -1); }
"""


def line_of(text, fragment):
    return text[: text.index(fragment)].count("\n") + 1


@pytest.fixture
def run(cli, tmp_path):
    folder = tmp_path / "a földer"
    (folder / "include").mkdir(parents=True)
    (folder / "main.asc").write_bytes(b"\xef\xbb\xbf" + PROGRAM.replace("\n", "\r\n").encode())
    (folder / "include/scale.h").write_text(HEADER)

    def run(*arguments):
        options = ["-I", folder / "include", "-D", "FACTOR=3", "--report", tmp_path / "report.json"]
        status, output = cli("run", folder / "main.asc", *options, "--", *arguments)
        return status, output, json.loads((tmp_path / "report.json").read_text())

    return run


def test_a_right_program_runs_with_its_arguments(run):
    status, output, report = run("fine", "--help")
    assert (status, output) == (0, "<<<-24>>> --help\n")
    assert (report["ok"], report["findings"]) == (True, [])


def test_its_own_status_is_passed_on(run):
    status, output, report = run("exit")
    assert (status, output, report["ok"]) == (7, "<<<-24>>> exit\n", False)


def test_a_race_shows_both_lines_and_the_remedy(run):
    status, output, report = run("racy")
    (finding,) = report["findings"]
    assert (status, finding["kind"], finding["severity"]) == (1, "race", "error")
    lines = [line_of(HEADER, "AscendC::Muls"), line_of(HEADER, "AscendC::DataCopy(local")]
    assert [place["line"] for place in finding["locations"]] == lines
    assert finding["locations"][0]["file"].endswith("a földer/include/scale.h")
    assert "AscendC::Muls(local, local, factor, 8);" in output
    assert "SetFlag<HardEvent::MTE2_V>" in output


@pytest.mark.parametrize(
    ("mode", "kind", "fragment"),
    [
        ("unset", "uninitialized", "aclrtMemcpy(values"),
        ("freed", "lifetime", "aclrtFree"),
        ("long", "out_of_bounds", "aclrtMemcpy(values"),
        ("throw", "crash", "throw std"),
    ],
)
def test_host_faults_are_findings_with_their_lines(run, mode, kind, fragment):
    status, _, report = run(mode)
    (finding,) = report["findings"]
    assert (status, finding["kind"]) == (1, kind)
    assert line_of(PROGRAM, fragment) in [place["line"] for place in finding["locations"]]


def test_a_host_pointer_is_not_device_memory(run):
    status, output, _ = run("host")
    assert status == 1
    assert "is in no device allocation" in output


def test_a_compile_error_names_the_users_line_once(cli, tmp_path):
    (tmp_path / "bad.cpp").write_text("\n\nint main() { return missing; }\n")
    status, output = cli("run", tmp_path / "bad.cpp")
    assert status == 2
    assert output.count(f"{tmp_path}/bad.cpp:3:") == 1
    assert "catemu" not in output


def test_a_missing_definition_is_a_link_error(cli, tmp_path):
    (tmp_path / "half.cpp").write_text("int Elsewhere();\nint main() { return Elsewhere(); }\n")
    status, output = cli("run", tmp_path / "half.cpp")
    assert status == 2
    assert "does not link" in output


def test_a_real_call_that_is_not_emulated_is_unsupported(cli, tmp_path):
    (tmp_path / "hccl.cpp").write_text("__global__ __aicore__ void K() {\n AscendC::InitSpmBufferX(); }\nint main() {}")
    assert cli("run", tmp_path / "hccl.cpp")[0] == 2
    (tmp_path / "hccl.cpp").write_text("__global__ __aicore__ void K() {\n AscendC::GetHcclContext(); }\nint main() {}")
    status, output = cli("run", tmp_path / "hccl.cpp")
    assert status == 1
    assert "error[unsupported]: Hccl is not emulated" in output
    assert "hccl.cpp:2" in output


@pytest.mark.parametrize(
    ("options", "says"),
    [
        (["--arch", "gpu"], "gpu"),
        (["-I", "nowhere"], "nowhere does not exist"),
        (["-D", "1 2"], "cannot define"),
        (["--catlass", "/"], "not a CATLASS checkout"),
        (["missing.cpp"], "missing.cpp is not a file"),
        ([], "no main function. To call a kernel without one"),
        ([Path(__file__)], "`catgen verify` runs a spec"),
    ],
)
def test_bad_input_is_refused_by_name(cli, tmp_path, options, says):
    (tmp_path / "empty.cpp").touch()
    status, output = cli("run", tmp_path / "empty.cpp", *options)
    assert status == 2
    assert says in output


def test_a_report_neither_replaces_a_source_nor_outlives_its_run(cli, tmp_path):
    source, report = tmp_path / "k.cpp", tmp_path / "report.json"
    source.write_text("int main() { return }")
    report.write_text('{"ok": true}')
    assert cli("run", source, "--report", source)[0] == 2
    assert source.read_text() == "int main() { return }"
    assert cli("run", source, "--report", report)[0] == 2
    assert json.loads(report.read_text())["ok"] is False


def test_a_macro_may_name_a_header(cli, tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include/kernel.h").write_text("#pragma once\n__global__ __vector__ void K() {}\n#include MORE\n")
    (tmp_path / "include/start.h").write_text("#pragma once\nvoid Start() { K<<<1, nullptr, nullptr>>>(); }\n")
    (tmp_path / "main.cpp").write_text(
        '#define TEXT "start.h"\n#define KERNEL <kernel.h>\n#include KERNEL\n'
        "#include <acl/acl.h>\nint main() { aclrtSetDevice(0); Start(); aclrtSynchronizeDevice(); puts(TEXT); }"
    )
    assert cli("run", tmp_path / "main.cpp", "-I", tmp_path / "include", "-D", 'MORE="start.h"') == (0, "start.h\n")


def test_directives_mean_what_they_mean_to_a_compiler(cli, tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include/found.h").write_text("int sum = 100;")
    (tmp_path / "twice.h").write_text("// no #pragma once here\nsum += 1;")
    (tmp_path / "main.cpp").write_text("""
#if __has_include(<found.h>) && __has_include( "twice.h" ) && !__has_include("missing.h")
#include <found.h>
#endif
int main(int count, char**) {
#include "twice.h"
#include "twice.h"
    printf("%d %d %s", sum, count, R"(
#pragma once
#include "twice.h")");
}""")
    arguments = [f"data/input_{number:06}.bin" for number in range(20_000)]  # more than a socket's message holds
    printed = '102 20001 \n#pragma once\n#include "twice.h"'
    assert cli("run", tmp_path / "main.cpp", "-I", tmp_path / "include", "--", *arguments) == (0, printed)
