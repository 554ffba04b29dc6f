"""Users' own builds, with the stand-in SDK sourced."""

import json
import shlex
import subprocess
import sys

import pytest
from kernel_specs import make_spec

import catgen
from catgen.sdk.folder import write_sdk

KERNEL = """#include "kernel_operator.h"
#include "value.h"
__global__ __vector__ void fill(GM_ADDR out) {
    AscendC::GlobalTensor<int32_t> tensor;
    tensor.SetGlobalBuffer((__gm__ int32_t*)out);
    AscendC::LocalTensor<int32_t> local(AscendC::TPosition::VECCALC, 0, 32);
    AscendC::Duplicate(local, VALUE + EXTRA, 32);
    AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::DataCopy(tensor, local, 32);
    AscendC::PipeBarrier<PIPE_ALL>();
}
int twice(int value);
int launch(void* out) { fill<<<1, nullptr, nullptr>>>((uint8_t*)out); return twice(1); }
"""
MAIN = """#include <cstdio>
#include <cstdlib>
#include <acl/acl.h>
int launch(void* out);
int main(int, char** argv) {
    aclrtSetDevice(0);
    void* out; int value;
    aclrtMalloc(&out, std::atoi(argv[1]), ACL_MEM_MALLOC_HUGE_FIRST);
    int two = launch(out);
    aclrtSynchronizeDevice();
    aclrtMemcpy(&value, 4, out, 4, ACL_MEMCPY_DEVICE_TO_HOST);
    std::printf("%d %d\\n", value, two);
}
"""


@pytest.fixture(scope="module")
def set_env(tmp_path_factory):
    return write_sdk(tmp_path_factory.mktemp("sdk") / "the sdk")


@pytest.fixture
def shell(set_env, tmp_path):
    def run(script, status=0):
        command = ["bash", "-ec", f"source {shlex.quote(str(set_env))} 2>/dev/null\n{script}"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


def test_a_project_builds_alone_with_its_own_cmake(shell, tmp_path):
    catgen.generate(make_spec("relu(acc)", library=True), tmp_path)
    built = shell("cmake -B build && cmake --build build && cmake --install build --prefix output")
    assert "not an NPU build" in built.stderr
    for program in ("k", "k_caller"):
        done = shell(f"output/bin/{program} 256 512 1024 0")
        assert done.stdout == "Compare success.\n"
        assert "not an NPU build" in done.stderr
    assert b"not an NPU build" in (tmp_path / "output/lib/libk_op.so").read_bytes()
    assert "was set up for catgen" in shell("ASCEND_HOME_PATH=/ cmake -B build", 1).stderr

    with (tmp_path / "k.hpp").open("a") as header:
        header.write("int broken = nothing;\n")
    assert "undeclared identifier 'nothing'" in shell("cmake --build build --target k || exit 9", 9).stderr


def test_a_script_mixes_ascend_c_host_code_and_an_archive(shell, cli, tmp_path):
    files = {"fill.asc": KERNEL, "main.cpp": MAIN, "twice.cpp": "int twice(int value) { return 2 * value; }"}
    for name, text in (files | {"value.h": "#define VALUE 40"}).items():
        (tmp_path / name).write_text(text)
    shell("""
        bisheng -c fill.asc --npu-arch=dav-2201 -O2 -DEXTRA=2
        g++ -c twice.cpp && ar rc libfill.a fill.o twice.o
        g++ main.cpp -I"$ASCEND_HOME_PATH/include" -L. -lfill -L"$ASCEND_HOME_PATH/lib64" -lascendcl -o demo
    """)
    assert "twice(int)" in shell('g++ main.cpp fill.o -I"$ASCEND_HOME_PATH/include" -o other', 1).stderr
    assert "'twice(int)' is defined in none" in shell("bisheng main.cpp fill.o -o other", 2).stderr
    assert not (tmp_path / "other").exists()

    # The executable is what was built, whatever has happened to the sources since.
    (tmp_path / "value.h").write_text("#define VALUE 0")
    (tmp_path / "twice.cpp").unlink()
    assert shell("./demo 128").stdout == "42 2\n"
    alone = shell("./demo 4", 1).stderr
    assert "error[out_of_bounds]" in alone
    assert "fill.asc:9" in alone
    assert cli("run", tmp_path / "demo", "--strict", "--report", tmp_path / "report.json", "--", "4")[0] == 1
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["arch"], report["findings"][0]["kind"]) == ("atlas_a2", "out_of_bounds")
    assert report["findings"][0]["locations"][0]["file"] == str(tmp_path / "fill.asc")
    assert cli("run", tmp_path / "demo", "-DEXTRA=3")[0] == 2


LOADER = """
import ctypes, sys
acl, library = ctypes.CDLL("libascendcl.so"), ctypes.CDLL("./libfill.so")
out, value = ctypes.c_void_p(), ctypes.c_int()
acl.aclrtSetDevice(0)
acl.aclrtMalloc(ctypes.byref(out), ctypes.c_size_t(int(sys.argv[1])), 0)
library.start(out)
acl.aclrtSynchronizeDevice()
acl.aclrtMemcpy(ctypes.byref(value), ctypes.c_size_t(4), out, ctypes.c_size_t(4), 2)
print(value.value, library.own())
"""


def test_python_loads_a_library_whose_sources_have_their_own_options(shell, tmp_path):
    other = 'int launch(void*);\nint twice(int) { return 0; }\n#include "value.h"\n'
    other += 'extern "C" int start(void* out) { return launch(out); }\nextern "C" int own() { return VALUE + EXTRA; }'
    files = {"fill.asc": KERNEL, "other.asc": other, "load.py": LOADER}
    for name, text in (files | {"a/value.h": "#define VALUE 40", "b/value.h": "#define VALUE 10"}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    shell("""
        bisheng -lib fill.asc --npu-arch=dav-3510 -DEXTRA=2 -Ia -o libpart.a
        bisheng -shared -fPIC other.asc --npu-arch=dav-3510 -DEXTRA=3 -Ib -L. -lpart -o libfill.so
    """)
    done = shell(f"{sys.executable} load.py 128")
    assert (done.stdout, "not an NPU build" in done.stderr) == ("42 13\n", True)
    assert "fill.asc:9" in shell(f"{sys.executable} load.py 4", 1).stderr


def test_ascendc_library_gives_plain_cpp_its_launchers(shell, tmp_path):
    (tmp_path / "show.cpp").write_text("""
        struct Tiling { int count; float scale; };
        extern "C" __global__ __aicore__ void show(GM_ADDR, int16_t value, Tiling tiling) {
            AscendC::printf("%d %d %d %d\\n", __NPU_ARCH__, value + EXTRA, tiling.count, int(tiling.scale));
        }
    """)
    (tmp_path / "main.cpp").write_text("""
        #include "acl/acl.h"
        #include "aclrtlaunch_show.h"
        struct { int count = 3; float scale = 4; } tiling;
        int main() { aclrtSetDevice(0); return ACLRT_LAUNCH_KERNEL(show)(1, nullptr, nullptr, -7, &tiling); }
    """)
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.16)
        project(demo CXX)
        set(SOC_VERSION Ascend910B3)
        include("$ENV{ASCEND_HOME_PATH}/compiler/tikcpp/ascendc_kernel_cmake/ascendc.cmake")
        ascendc_library(kernels SHARED show.cpp)
        ascendc_compile_definitions(kernels PRIVATE EXTRA=1)
        add_executable(demo main.cpp)
        target_link_libraries(demo PRIVATE host_intf_pub kernels)
    """)
    assert shell("(cmake -B build && cmake --build build -j2) >&2; build/demo").stdout.split() == [
        "2201",
        "-6",
        "3",
        "4",
    ]


def test_a_plain_cmake_project_calls_acl(shell, tmp_path):
    (tmp_path / "main.cpp").write_text(
        "#include <cstdio>\n#include <acl/acl.h>\nint main() { std::puts(aclrtGetSocName()); }"
    )
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.16)
        project(demo)
        add_executable(demo main.cpp)
        target_include_directories(demo PRIVATE "$ENV{ASCEND_HOME_PATH}/include")
        target_link_libraries(demo PRIVATE "$ENV{ASCEND_HOME_PATH}/lib64/libascendcl.so")
        install(TARGETS demo DESTINATION bin)
    """)
    shell("cmake -B build && cmake --build build && cmake --install build --prefix output")
    assert shell("output/bin/demo").stdout.startswith("Ascend950")


def test_options_that_change_a_programs_meaning_are_kept(shell, tmp_path):
    (tmp_path / "main.c").write_text("int main(void) { char new = -1; return new > 0 ? 7 : 8; }")
    shell("bisheng -fsyntax-only main.c; test ! -e a.out; bisheng -funsigned-char main.c; ./a.out", 7)
    assert "-fsanitize=address has no effect" in shell("bisheng -c -fsanitize=address main.c").stderr


@pytest.mark.parametrize(("header", "is_canns"), [("acl/acl_prof.h", True), ("acl/acl_porf.h", False)])
def test_the_host_compiler_names_a_header_that_is_not_emulated(shell, tmp_path, header, is_canns):
    (tmp_path / "main.cpp").write_text(f'#include "{header}"')
    log = shell('c++ -c main.cpp -I"$ASCEND_HOME_PATH/include" -o main.o', 1).stderr
    assert (log.count("No such file"), f"CANN's header {header} is not emulated" in log) == (1, is_canns)


def test_make_follows_a_header_that_is_edited_and_then_deleted(shell, tmp_path):
    (tmp_path / "Makefile").write_text("p: p.txt\n\tbisheng -MMD -MP -Wp,-DONE=1 -x c++ p.txt -o p\n-include p.d\n")
    (tmp_path / "p.txt").write_text('#include "a b.h"\nint main() { return ONE + MORE; }')
    shell("echo '#define MORE 2' > 'a b.h'; make; ./p", 3)
    shell("echo '#define MORE 3' > 'a b.h'; touch -d '1 hour ago' p p.txt; make; ./p", 4)
    shell("rm 'a b.h'; sed -i '1c #define MORE 4' p.txt; make; ./p", 5)


def test_a_program_without_acl_stays_native(shell, tmp_path):
    (tmp_path / "plain.cpp").write_text("int main() { return 7; }")
    shell('g++ -c plain.cpp -I"$ASCEND_HOME_PATH/include"; c++ plain.o -L"$ASCEND_HOME_PATH/lib64" -lm; ./a.out', 7)
    assert b"libcatemu" not in (tmp_path / "a.out").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-c a.asc", "needs --npu-arch"),
        ("-c a.asc --npu-arch=dav-2002", "unknown architecture"),
        ("-S a.asc --npu-arch=dav-3510", "no option -S"),
        ("-c missing.asc --npu-arch=dav-3510", "cannot read"),
        ("-c a.asc --npu-arch=dav-3510 -o ./a.asc", "a.asc is an input, and would be written over"),
        ("-c a.asc --npu-arch=dav-3510 -fshort-enums", "no option -fshort-enums"),
        ("-c a.asc foreign.o --npu-arch=dav-3510", "foreign.o is none"),
        ("foreign.o", "the program has no main function"),
        (
            "-c --npu-arch=dav-2201 a.asc -o a.o; bisheng -shared a.o a.asc --npu-arch=dav-3510",
            "different architectures",
        ),
    ],
)
def test_the_compiler_refuses_by_name(shell, arguments, cause):
    assert cause in shell(f"touch a.asc foreign.o; bisheng {arguments}", 2).stderr


def test_the_sdk_is_written_again_and_never_over_another(cli, tmp_path):
    assert cli("sdk", tmp_path / "sdk")[0] == cli("sdk", tmp_path / "sdk")[0] == 0
    (tmp_path / "set_env.sh").write_text("CANN's own")
    status, output = cli("sdk", tmp_path, "--force")
    assert (status, (tmp_path / "set_env.sh").read_text()) == (2, "CANN's own")
    assert "is not a catgen SDK" in output


def test_the_compilers_auto_sync_decides_until_run_says_otherwise(cli, shell, tmp_path):
    (tmp_path / "k.asc").write_text("""#include <acl/acl.h>
        __global__ __vector__ void k() {
            AscendC::LocalTensor<float> local(AscendC::TPosition::VECCALC, 0, 8);
            AscendC::Duplicate(local, 1.0f, 8);
            local.GetValue(0);
        }
        int main() { aclrtSetDevice(0); k<<<1, nullptr, nullptr>>>(); aclrtSynchronizeDevice(); }
    """)
    build = "bisheng --npu-arch=dav-3510 k.asc"
    assert "[race]" not in shell(f"{build} --cce-auto-sync && ./a.out").stderr
    assert "error[race]" in shell(f"{build} --cce-auto-sync=off && ./a.out", 1).stderr
    assert cli("run", tmp_path / "a.out", "--auto-sync", "on", "--strict")[0] == 0


def test_a_unit_test_builds_with_its_own_cmake(shell, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text("""cmake_minimum_required(VERSION 3.16)
project(tests CXX)
find_package(tikicpulib REQUIRED)
add_executable(tests test.cpp)
target_link_libraries(tests PRIVATE tikicpulib::Ascend910B1)
""")
    (tmp_path / "test.cpp").write_text("""#include "tikicpulib.h"
#include "kernel_operator.h"
void put(GM_ADDR out) { ((__gm__ int32_t*)out)[TILING_KEY_VAR] = __CCE_AICORE__; }
int main(int, char** argv) {
    int32_t* out = (int32_t*)AscendC::GmAlloc(8);
    ICPU_SET_TILING_KEY(std::atoi(argv[1]));
    ICPU_RUN_KF(put, 1, (uint8_t*)out);
    std::printf("%d %d", out[0], out[1]);
}
""")
    assert shell("(cmake -B build && cmake --build build) >&2 && build/tests 1").stdout == "0 220"
    assert "test.cpp:3" in shell("build/tests 64", 1).stderr
