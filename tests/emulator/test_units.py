"""Each source is a translation unit of its own, and a program means what it means to any C++ compiler."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

import catgen
from catgen.emulator.native.clang import find_clang
from catgen.resources import EXAMPLES

KERNEL = "__global__ __vector__ void Idle{0}() {{}}\nvoid Start{0}() {{ Idle{0}<<<1, nullptr, nullptr>>>(); }}\n"
# Each is a source's definitions and an expression. `#` is the source's number, and `@` any small number.
PIECES = [
    ("static int count = @;", "count++ + count_after()", "static int count_after() { return 0; }"),
    ("namespace { struct Local { int value = @; }; }", "Local().value", ""),
    ('#define WIDTH char[@]\n#include "width.h"', "Width()", ""),
    ('struct Loud# { Loud#() { std::puts("made #"); } ~Loud#() { std::puts("gone #"); } } loud#;', "@", ""),
    ("static int f() { return @; }\nnamespace inner# { int f() { return ::f() + 1; } }", "inner#::f()", ""),
    ("", "++Shared()", ""),
    ("", "(Counter<int>::value += @)", ""),
    (
        "struct Key# { int v; };\ntemplate <> struct std::hash<Key#> { size_t operator()(Key# k) { return k.v; } };",
        "int(std::hash<Key#>()({@}))",
        "",
    ),
    ('extern "C" int c_function#() { return @; }', "c_function#()", ""),
    ("static int thrown() { try { Throw(@); } catch (int value) { return value; } return 0; }", "thrown()", ""),
    (
        "static int pick(long) { return 1; }\ntemplate <class T> static int early() { return pick(1); }",
        "early<int>()",
        "static int pick(int) { return 2; }",
    ),
    ("", "__COUNTER__ + __LINE__ * 0", ""),
]  # fmt: skip
COMMON = """#pragma once
#include <cstdio>
#include <functional>
inline int& Shared() { static int value; return value; }
template <class T> struct Counter { static inline T value = 0; };
void Throw(int value);
"""


def write_program(folder, chance):
    """Sources with a kernel take the passes for Ascend C. Plain clang gets them without it."""
    (folder / "common.h").write_text(COMMON)
    (folder / "width.h").write_text("#pragma once\nstatic inline int Width() { return sizeof(WIDTH); }\n")
    texts = []
    for number in range(2):
        pieces = chance.sample(PIECES, 8)
        text = "\n".join(['#include "common.h"', *(piece[0] for piece in pieces), *(piece[2] for piece in pieces)])
        text += "\nvoid Part#() {" + "".join(f'std::printf("%d ", {piece[1]});' for piece in pieces) + "}\n"
        text = "".join(str(chance.randint(1, 9)) if letter == "@" else letter for letter in text)
        text = text.replace("#define", "\0define").replace("#include", "\0include").replace("#", str(number))
        texts.append(
            text.replace("\0", "#") + f"#ifdef __CCE__\n{KERNEL.format(number)}#endif\n" * chance.randint(0, 1)
        )
    main = "void Part0(); void Part1(); void Throw(int value) { throw value; }\n"
    texts.append(main + "int main() { Part0(); Part1(); Part0(); return 3; }")
    for number, text in enumerate(texts):
        (folder / f"{number}.cpp").write_text(text)
    return [folder / f"{number}.cpp" for number in range(len(texts))]


@pytest.mark.parametrize("seed", range(4))
def test_a_program_prints_what_plain_clangs_build_prints(cli, tmp_path, seed):
    files = write_program(tmp_path, random.Random(seed))
    subprocess.run([find_clang().path, "--driver-mode=g++", "-std=c++17", "-w", *files], cwd=tmp_path, check=True)
    plain = subprocess.run([tmp_path / "a.out"], capture_output=True, text=True, check=False)
    assert cli("run", *files) == (plain.returncode, plain.stdout)


@pytest.fixture
def run(cli, tmp_path):
    def run(*texts, options=(), suffix=".asc"):
        files = [tmp_path / f"source{number}{suffix}" for number in range(len(texts))]
        for path, text in zip(files, texts, strict=True):
            path.write_text(text)
        return cli("run", *files, *options)

    return run


def test_plain_cpp_may_use_ascend_cs_names_for_its_own(run):
    text = "struct half {};\nint max(int, int) { return 5; }\nint main() { int likely = 1; return max(likely, 2); }"
    assert run(text, suffix=".cpp") == (5, "")


def test_a_program_is_its_own_executable_and_keeps_what_it_writes_there(run, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    status, output = run("""
        #include <filesystem>
        int main() {
            const auto own = std::filesystem::read_symlink("/proc/self/exe");
            std::ofstream(own.parent_path() / "data.txt") << own.filename().string();
        }""")
    assert status == 0
    assert Path(output.split()[-1], "data.txt").read_text() == "source0"


def test_device_code_links_across_sources_for_each_core_type(run):
    library = """
        __gm__ int counts[2];
        __aicore__ void Count() { counts[g_coreType == AscendC::AIV] += g_coreType; }
        static __global__ __vector__ void Own() { printf("library "); }
        __global__ __mix__(1, 1) void Both() { Count(); }
        void Start() { Own<<<1, nullptr, nullptr>>>(); }
    """
    main = """
        #include "acl/acl.h"
        extern __gm__ int counts[2];
        __aicore__ void Count();
        __global__ __mix__(1, 1) void Both();
        void Start();
        static __global__ __vector__ void Own() { Count(); printf("%d %d", counts[0], counts[1]); }
        int main() { aclrtSetDevice(0); Start(); Both<<<1, 0, 0>>>(); Own<<<1, 0, 0>>>(); aclrtSynchronizeDevice(); }
    """
    status, output = run(library, main)
    assert (status, output.split()) == (0, ["library", "1", "4"])


def test_macros_may_spell_qualifiers_and_launches_and_arguments_keep_their_values(run):
    status, output = run("""
        #include "acl/acl.h"
        #define ENTRY __global__
        #define DEVICE [aicore]
        #define LAUNCH(kernel, ...) kernel<<<1, nullptr, nullptr>>>(__VA_ARGS__)
        struct Small { int a; float b; int64_t c; };
        struct Large { int values[20]; };
        struct Empty {};
        template <class T> ENTRY DEVICE void Show(Small s, Empty, Large l, T h, bool yes, int8_t narrow) {
            printf("%d %f %d %d %f %d %d", s.a, s.b, s.c, l.values[19]++, h, yes, narrow);
        }
        int main() {
        #ifndef __NPU_ARCH__
            aclrtSetDevice(0);
            Large large{};
            large.values[19] = 4;
            void (*kernel)(Small, Empty, Large, half, bool, int8_t) = Show<half>;
            LAUNCH(kernel, {1, 2, 3}, {}, large, 5, true, -7);
            aclrtSynchronizeDevice();
        #else
            (void)Show<half>;
        #endif
        }""")
    assert (status, list(map(float, output.split()))) == (0, [1, 2, 3, 4, 5, 1, -7])


def test_a_kernel_that_reaches_the_cube_through_a_class_is_a_mixed_one(run):
    status, output = run("""
        #include "acl/acl.h"
        using namespace AscendC;
        struct Step { __aicore__ void Run(bool now); };
        __aicore__ void Step::Run(bool now) { if (now) Mmad(LocalTensor<float>(), LocalTensor<half>(), LocalTensor<half>(), {}); }
        template <class T> __global__ __aicore__ void Indirect() { T().Run(false); printf("m"); }
        __global__ __aicore__ void Plain() { printf("v"); }
        __global__ __aicore__ void Stated() { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1); printf("s"); }
        int main() {
            aclrtSetDevice(0); Indirect<Step><<<1, 0, 0>>>(); Plain<<<1, 0, 0>>>(); Stated<<<1, 0, 0>>>();
            aclrtSynchronizeDevice();
        }
    """)  # noqa: E501
    assert (status, "".join(output.split())) == (0, "mmmvss")


@pytest.mark.parametrize(("stated", "status"), [("", 2), ("__mix__(1, 2)", 0)])
def test_a_kernel_that_reaches_the_cube_only_in_another_source_must_state_its_type(run, stated, status):
    found, output = run(
        f"__aicore__ void Step(bool);\n__global__ __aicore__ {stated} void K() {{ Step(false); }}\nint main() {{}}",
        "__aicore__ void Multiply();\n__aicore__ void Step(bool now) { if (now) Multiply(); }",
        "using namespace AscendC;\n__aicore__ void Multiply() {\n"
        "if ASCEND_IS_AIC { Mmad(LocalTensor<float>(), LocalTensor<half>(), LocalTensor<half>(), {}); } }",
    )
    assert (found, "'K' states no type" in output) == (status, bool(status)), output


def test_the_hosts_pass_reads_no_device_function_however_it_is_declared(run):
    status, output = run("""
        #ifdef __NPU_ARCH__
        __aicore__ inline int One() { return 1; }
        #endif
        struct Base { int base; };
        struct Sum : Base {
            int a, b;
            __aicore__ Sum() : ::Base{1}, a(0), b{1} { a = One(); }
            __aicore__ Sum(const Sum&) = default;
            __aicore__ int Qualified() const & noexcept(true) { return One(); }
            __aicore__ auto Trailing() -> decltype(a) { return One(); }
            __aicore__ int Attributed() __attribute__((noinline)) { return One(); }
            template <auto n> __aicore__ std::enable_if_t<(n > 0), int> Chosen() { return One(); }
            __aicore__ auto Deduced() { return a + b + base; }
        };
        static_assert(std::is_same_v<decltype(Sum().Deduced()), int>);
        template <class F> __global__ __vector__ void K(GM_ADDR, F more) {
            static const __gm__ int own[] = {1};
            Sum s;
            printf("%d", s.Qualified() + s.Trailing() + s.Attributed() + s.Chosen<1>() + s.Deduced() + own[0] + more());
        }
        #include "acl/acl.h"
        int main() { aclrtSetDevice(0); uint8_t* none = nullptr;
                     K<<<1, 0, 0>>>(none, [] { return 1; }); aclrtSynchronizeDevice(); }
    """)
    assert (status, output.strip()) == (0, "9")


def test_a_c_source_is_c(cli, tmp_path):
    (tmp_path / "main.cpp").write_text('extern "C" int size();\nint main() { return size(); }')
    (tmp_path / "size.c").write_text("#include <stdlib.h>\nint size(void) { int* new = malloc(4); return sizeof 'a'; }")
    assert cli("run", tmp_path / "main.cpp", tmp_path / "size.c") == (4, "")


def test_a_source_that_is_a_link_includes_the_files_beside_the_link(cli, tmp_path):
    (tmp_path / "variant").mkdir()
    (tmp_path / "main.cpp").write_text('#include "value.h"\nint main() { return VALUE; }')
    (tmp_path / "value.h").write_text("#define VALUE 3")
    (tmp_path / "variant/value.h").write_text("#define VALUE 4")
    (tmp_path / "variant/main.cpp").symlink_to("../main.cpp")
    assert cli("run", tmp_path / "variant/main.cpp") == (4, "")


@pytest.mark.parametrize(
    ("names", "says"),
    [
        (["my main.cpp"], "/my main.cpp:2: error: 'F()' is defined in none"),
        (["my main.cpp", "my main.cpp"], "my main.cpp is given twice"),
        (["my main.cpp", "f.o"], "f.o is already built"),
        (["f.o"], "f.o cannot be started as a program"),
    ],
)
def test_a_wrong_list_of_files_is_refused_by_name(cli, tmp_path, names, says):
    (tmp_path / "my main.cpp").write_text("int F();\nint main() { return F(); }")
    (tmp_path / "f.o").write_bytes(b"\x7fELF")
    status, output = cli("run", *(tmp_path / name for name in names))
    assert (status, says in output) == (2, True), output


def test_an_object_is_compiled_again_only_when_its_text_changes(run, tmp_path, monkeypatch):
    text = '#include "value.h"\n__global__ __vector__ void K() {}\nint main() { return VALUE; }'
    for value in (3, 4):
        (tmp_path / "value.h").write_text(f"#define VALUE {value}")
        assert run(text)[0] == value
    monkeypatch.delattr("catgen.emulator.native.passes.Passes.translate")
    assert run(text)[0] == 4


@pytest.mark.parametrize("end", ["std::exit(0)", "_exit(0)"])
@pytest.mark.parametrize("faulty", ["child", "parent"])
def test_a_program_that_forks_keeps_its_verdict(run, tmp_path, faulty, end):
    text = f"""
        #include <sys/wait.h>
        #include <unistd.h>
        #include "acl/acl.h"
        int main() {{
            int own;
            if ({int(faulty == "parent")}) aclrtFree(&own);
            if (fork() == 0) {{ if ({int(faulty == "child")}) aclrtFree(&own); {end}; }}
            wait(nullptr);
            {end};
        }}"""
    status, _ = run("#include <cstdlib>" + text, options=["--report", tmp_path / "report.json"], suffix=".cpp")
    (finding,) = json.loads((tmp_path / "report.json").read_text())["findings"]
    assert (status, finding["count"], finding["locations"][0]["line"]) == (1, 1, 7 if faulty == "parent" else 8)


def test_ndebug_turns_off_only_the_hosts_assertions(run):
    text = '#include "acl/acl.h"\n__global__ __vector__ void K(int n) { assert(n > 5, "n is %d", n); }\n'
    text += 'int main() { aclrtSetDevice(0); assert(false, "never"); K<<<1, 0, 0>>>(1); }'
    status, output = run(text, options=["-DNDEBUG"])
    assert (status, "(n is 1)" in output, "never" in output) == (1, True, False), output


def test_an_executable_that_is_not_the_emulators_has_no_verdict(cli):
    assert cli("run", "/bin/true") == (2, "error: /bin/true did not start the emulator, so nothing was checked\n")


def test_an_endless_program_ends_at_its_time_limit(run):
    status, output = run("int main() {\nfor (volatile bool on = true; on;) {} }", options=["--timeout", "0.2"])
    assert status == 1
    assert "error[deadlock]" in output
    assert "source0.asc:2" in output


def test_aclrt_malloc_fails_past_the_free_memory(run):
    status, output = run(r"""
        #include <sys/sysinfo.h>
        #include "acl/acl.h"
        int main() {
            struct sysinfo machine;
            sysinfo(&machine);
            aclrtSetDevice(0);
            void* memory;
            const size_t most = machine.totalram * machine.mem_unit / 10 * 9;
            return aclrtMalloc(&memory, most, ACL_MEM_MALLOC_HUGE_FIRST) != ACL_ERROR_RT_MEMORY_ALLOCATION || memory;
        }""")
    assert status == 0, output


@pytest.mark.parametrize(
    ("text", "status", "says"),
    [
        ('#include "nowhere.h"', 2, "source0.asc:1:10: fatal error: 'nowhere.h' file not found"),
        ('#include "kernel_operater.h"', 2, "'kernel_operater.h' file not found"),
        ('#include "simt_api/asc_simt.h"', 1, "error[unsupported]: SIMT is not emulated"),
        ("__global__ __vector__ void K() { __ssbuf__ int* p; }", 1, "CANN's __ssbuf__ is not emulated"),
        ('#include "acl/acl.h"\nint main() { aclprofInit(0); }', 1, "CANN's aclprofInit is not emulated"),
        ('#include "acl/acl.h"\nint main() { aclrtMaloc(0); }', 2, "undeclared identifier 'aclrtMaloc'"),
        ("__global__ __vector__ void K() { GetBlockIdx(); }", 2, "did you mean 'AscendC::GetBlockIdx'"),
        ("int Elsewhere(int);\nint main() { return Elsewhere(1); }", 2, "'Elsewhere(int)' is defined in none"),
        ("__aicore__ void F();\n__global__ __vector__ void K() { F(); }\nint main() {}", 2, "'F()' is defined in none"),
        ("__global__ __vector__ void K();\nint main() { K<<<1, 0, 0>>>(); }", 2, "'K()' is defined in none"),
    ],
)
def test_a_failure_says_its_cause(run, text, status, says):
    found, output = run(text)
    assert (found, says in output) == (status, True), output


def test_a_definition_in_two_sources_is_named(run):
    status, output = run("int twice = 1;\nint main() {}", "int twice = 2;", suffix=".cpp")
    assert (status, "'twice' is defined twice" in output) == (2, True), output


@pytest.mark.parametrize(("specifier", "status"), [("", 2), ("inline", 0), ("static", 0)])
def test_a_gm_variable_keeps_the_rule_of_one_definition(run, specifier, status):
    text = specifier + " __gm__ int twice = 1;\nstatic __global__ __vector__ void K() { ++twice; }\n"
    main = "#include <acl/acl.h>\nint main() { aclrtSetDevice(0); K<<<1, 0, 0>>>(); }"
    found, output = run(text + "void F() { K<<<1, 0, 0>>>(); }", text + main)
    assert (found, "'twice' is defined twice" in output) == (status, bool(status)), output


def test_the_compilers_own_headers_hide_none_of_the_users(run, tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/standard.h").write_text("#define VALUE 4")
    assert run('#include "standard.h"\nint main() { return VALUE; }', options=["-I", tmp_path / "own"]) == (4, "")


def test_without_clang_the_message_says_how_to_get_it(run, monkeypatch):
    monkeypatch.setenv("CATGEN_CLANG", "/nowhere/clang")
    status, output = run("int main() {}")
    assert (status, "apt install clang-19" in output) == (2, True)


DEBUGGED = """#include "acl/acl.h"
using namespace AscendC;
__global__ __vector__ void Fill(GM_ADDR out, int count) {
    LocalTensor<float> local(TPosition::VECCALC, 64, 8);
    Duplicate(local, GetBlockIdx() + 0.5f, count);
    GlobalTensor<float> global;
    global.SetGlobalBuffer((__gm__ float*)out);
    DataCopy(global[8 * GetBlockIdx()], local, count);
    PipeBarrier<PIPE_ALL>();
}
int main() {
    uint8_t* out;
    aclrtSetDevice(0);
    aclrtMalloc((void**)&out, 96, ACL_MEM_MALLOC_HUGE_FIRST);
    Fill<<<3, nullptr, nullptr>>>(out, 8);
}
"""


def test_gdb_stops_at_the_first_finding_and_at_a_kernels_line(tmp_path):
    (tmp_path / "fill.asc").write_text(DEBUGGED)
    commands = 'break fill.asc:7 if $_core("vector core 2")\nrun\ncontinue\ncore\nprint count\ntensor local, 3\nkill'
    command = [sys.executable, "-m", "catgen", "run", "--debug", tmp_path / "fill.asc"]
    done = subprocess.run(command, input=commands, capture_output=True, text=True, timeout=300, check=False)
    _, finding, line, core, count, tensor, *_ = done.stdout.split("(gdb) ")[1:]
    assert "error[race]" in finding, done.stdout + done.stderr
    assert "8\t    DataCopy(global[" in finding
    assert "[on vector core 0]" in finding
    assert "7\t    global.SetGlobalBuffer" in line
    assert (core, count) == ("vector core 2\n", "$1 = 8\n")
    assert tensor == "float at byte 64 of UB: {2.5, 2.5, 2.5}\n"
    assert done.returncode == 1


@pytest.mark.parametrize(
    ("header", "status", "says"),
    [("nowhere.h", 2, "'nowhere.h' file not found"), ("simt_api/asc_simt.h", 1, "SIMT is not emulated")],
)
def test_a_projects_missing_header_is_its_one_fault(cli, tmp_path, header, status, says):
    path = catgen.generate(EXAMPLES / "matmul_bias.toml", tmp_path / "project") / "matmul_bias.hpp"
    path.write_text(f'#include "{header}"\n{path.read_text()}')
    found, output = cli("verify", path.parent, "--shape", "16x16x16")
    assert (found, says in output, "mismatch" in output) == (status, True, False), output
