"""What the NPU compiler refuses is a compile error at the user's line, and what it takes is none."""

import re

import pytest
from kernel_specs import ROOT

import catgen
from catgen.base.errors import CompileError, KernelError
from catgen.emulator import UserSources, catlass_headers, check_language
from catgen.hardware.arch import ARCHS, ASCEND950, ATLAS_A2
from catgen.resources import EXAMPLES

START = '#include <numeric>\n#include "kernel_operator.h"\nusing namespace AscendC;\n'


def kernel(body, before=""):
    return f"{before}\n__global__ __vector__ void K(GM_ADDR x, int n, uint32_t u, float f, half h) {{\n{body}\n}}\n"


# `// !` marks the line of the error.
REFUSED = {
    "host function": (kernel("F(); // !", "inline void F() {}"), "mark the function __aicore__"),
    "host variable": (kernel("n = total; // !", "int total;"), "take the value as an argument"),
    "device function": ("__aicore__ void F() {}\nvoid G() { F(); } // !", "only device code can call that"),
    "kernel called": (kernel("") + "void G() { K(0, 0, 0, 0, 0); } // !", "launch a kernel with <<<"),
    "kernel with a result": ("__global__ __vector__ int K() { return 0; } // !", "void return type"),
    "cores": ("__global__ __mix__(2, 1) void K() {} // !", "write __mix__ with"),
    "no space": (kernel("float* p = (__gm__ float*)x; // !"), "'__gm__ float *'"),
    "other space": (kernel("auto p = reinterpret_cast<__ubuf__ float*>(x); // !"), "__ubuf__"),
    "tensor with no space": (kernel("GlobalTensor<float> g;\ng.SetGlobalBuffer((float*)x); // !"), "such as __gm__"),
    "space in a template": (
        "namespace own { template <class T> __global__ __aicore__ void K(GM_ADDR x) {\nT* p = (__gm__ T*)x; // !\n} }\n"
        "void G(uint8_t* x) { own::K<half><<<1, nullptr, nullptr>>>(x); }",
        "such as __gm__",
    ),
    "virtual": (kernel("((S*)0)->F(); // !", "struct S { __aicore__ virtual void F(); };"), "with a template"),
    "virtual base": (kernel("S s;", "struct B { int b; };\nstruct S : virtual B {}; // !"), "virtual bases"),
    "recursion": (
        kernel("F(n);", "__aicore__ void G(int);\n__aicore__ inline void F(int n) { G(n); } // !")
        + "__aicore__ void G(int n) { if (n) F(n - 1); } // !",
        "write a loop",
    ),
    "new": (kernel("int* p = new int[n]; // !"), "use a local variable"),
    "malloc": (kernel("malloc(n); // !"), "use a local variable"),
    "vector": (kernel("std::vector<int> v; // !"), "standard library"),
    "algorithm": (kernel("n = std::min(n, 2); // !"), "AscendC::Std"),
    "array": (kernel("std::array<int, 2> a;\na[n] = 1; // !"), "standard library"),
    "file": (kernel('fopen("a", "r"); // !'), "standard library"),
    "throw": (kernel("throw 1; // !"), "return early"),
    "reference argument": ("__global__ __vector__ void K(int& n) {} // !", "'n' of a kernel is a reference"),
    "string argument": ("__global__ __vector__ void K(std::string s) {} // !", "not plain data"),
    "double": (kernel("double d = f; // !"), "compute in float"),
    "double constant": (kernel("f = f * 0.1; // !"), "0.5f"),
    "vector function": (
        kernel("asc_vf_call<V>();", "__aicore__ inline void F() {}\n__simd_vf__ inline void V() { F(); } // !"),
        "cannot call 'F'",
    ),
    "barrier in a vector function": (
        kernel("asc_vf_call<V>();", "__simd_vf__ inline void V() { PipeBarrier<PIPE_ALL>(); } // !"),
        "only AscendC::Reg",
    ),
    "vector callee": (kernel("F(); // !", "__simd_callee__ inline void F() {}"), "outside any vector function"),
    "long double": (kernel("long double d = f; // !"), "compute in float"),
    "schedule mode": ("__schedmode__(2) __global__ __vector__ void K() {} // !", "with 0 or 1"),
    "kernel with UB": ("__global__ __vector__ void K(const __ubuf__ float* p) {} // !", "pass pointers into GM"),
    "struct from GM": (kernel("S s = *(__gm__ S*)x; // !", "struct S { bfloat16_t b; };"), "its members one by one"),
    "bfloat16 with no space": (kernel("bfloat16_t* p = (__gm__ bfloat16_t*)x; // !"), "such as __gm__"),
    "vector function with GM": (
        kernel("asc_vf_call<V<int>>((__gm__ int*)x);", "template <class T> __simd_vf__ void V(__gm__ T*) {} // !"),
        "declare them __ubuf__",
    ),
    "vector function with a local": (
        kernel("asc_vf_call<own::V>(&f);", "namespace own { __simd_vf__ inline void V(float*) {} } // !"),
        "declare them __ubuf__",
    ),
    "vector function with a result": (
        kernel("asc_vf_call<V>();", "__simd_vf__ inline int V() { return 1; } // !"),
        "cannot return a value",
    ),
    "vector pointer": (
        kernel("asc_vf_call<V>((__gm__ float*)x); // !", "__simd_vf__ inline void V(__ubuf__ float*) {}"),
        "such as __gm__",
    ),
}
REFUSED_ON_A2 = {
    "half sum": ("h = h + h;", "static_cast<float>"),
    "half under a float": ("f = 1.0f / h;", "static_cast<float>"),
    "to bfloat16": ("auto b = static_cast<bfloat16_t>(f);", "ToBfloat16"),
    "from bfloat16": ("f = static_cast<float>(LocalTensor<bfloat16_t>().GetValue(0));", "ToFloat"),
    "unsigned": ("f = static_cast<float>(u);", "by way of a signed type"),
    "narrow unsigned": ("f = float(uint8_t(n));", "by way of a signed type"),
}
TAKEN = (
    kernel(
        """
    constexpr float tenth = 1.0 / 10;
    f = sqrt(f) * tenth + abs(n) + max(n, 2) + Std::min(n, 3) + std::numeric_limits<float>::max() + table[n];
    f = 1.0f / u + static_cast<float>(h) * 2;
    h = static_cast<half>(f);
    bfloat16_t zero = static_cast<bfloat16_t>(0);
    constexpr int six = Factorial(3);
    n = [&] { return Depth<3>() + Both(n); }();
    const __gm__ char* text = "text";
    printf(text, n);
#pragma unroll
    for (int i = 0; i < 2; ++i) ++n;
    assert(n > 0, "n is %d", n);
    auto words = reinterpret_cast<__gm__ int*>(x);
    words[0] = ((__gm__ Tiling*)x)->count;
    """,
        """
    struct Tiling { int count; };
    __aicore__ inline constexpr int Half(int n) { return n / 2; }
    constexpr int __aicore__ Third(int n) { return n / 3; }
    constexpr int two = Half(4) * Third(3);
    constexpr int table[] = {1, 2};
    constexpr int Factorial(int n) { return n ? n * Factorial(n - 1) : 1; }
    template <int n> __aicore__ inline int Depth() { if constexpr (n) return Depth<n - 1>(); else return 0; }
    __host__ __aicore__ inline int Both(int n) { return n; }
    """,
    )
    + "void Host(uint8_t* x) { std::vector<double> v(2); GM_ADDR y = x; K<<<1, 0, 0>>>(x, v[0] * 2, 0, 0, 0); }"
)


@pytest.fixture
def check(tmp_path):
    def check(text, arch=ASCEND950):
        (tmp_path / "k.asc").write_text(START + text)
        assert check_language(UserSources((tmp_path / "k.asc",), arch, catlass_headers())) == ""

    return check


def refused(check, text, says, arch=ASCEND950):
    with pytest.raises(CompileError) as raised:
        check(text, arch)
    marked = {number for number, line in enumerate((START + text).split("\n"), 1) if "// !" in line}
    assert int(re.search(r"k\.asc:(\d+):\d+: error", str(raised.value))[1]) in marked, raised.value
    assert says in str(raised.value)


@pytest.mark.parametrize("name", REFUSED)
def test_refused(check, name):
    refused(check, *REFUSED[name])


@pytest.mark.parametrize("name", REFUSED_ON_A2)
def test_refused_on_a2(check, name):
    line, says = REFUSED_ON_A2[name]
    refused(check, kernel(f"{line} // !"), says, ATLAS_A2)


def test_the_950_takes_what_only_a2_refuses(check):
    check(kernel("\n".join(line for line, _ in REFUSED_ON_A2.values())))


@pytest.mark.parametrize("arch", ARCHS.values(), ids=ARCHS)
def test_right_code_is_taken(check, arch):
    check(TAKEN, arch)


@pytest.mark.parametrize("number", ["bfloat16_t", "fp8_e4m3fn_t", "hifloat8_t"])
def test_narrow_numbers_are_loaded_and_stored_like_any_other(check, number):
    body = """
        auto p = (__gm__ T*)x;
        T v = p[0];
        p[1] = v;
        ((__ubuf__ T*)0)[n] = p[1];
        v = ((const __gm__ T*)x)[2];
        Take(p[3]);
    """
    body += "f = p[0];\nf = (float)p[1] * p[2];\np[0] = f;\nn = p[0] > f;" * (number == "bfloat16_t")
    check(kernel(body, f"using T = {number};\n__aicore__ inline void Take(T) {{}}"))


def test_declarations_may_differ_in_their_spaces_alone(check):
    check("""__aicore__ void F(int,\n__gm__ int*) {}\n__aicore__ void F(int,\n__ubuf__ int*) {}
        struct S { __aicore__ S(const S&); __aicore__ S(const __gm__ S&); };
        template <class T> struct U {};\ntemplate <class T> struct U<__gm__ T> {};""")
    with pytest.raises(CompileError, match="redefinition"):
        check("__aicore__ void F(__gm__ int*) {}\n__aicore__ void F(__gm__ int*) {}")


def test_a_lone_variable_in_ub_is_not_the_users_fault(check):
    with pytest.raises(KernelError, match="not emulated"):
        check(kernel("__ubuf__ float value;"))


def test_a_vector_function_may_call_callees_and_constexpr_functions(check):
    before = """
        __aicore__ constexpr int Twice(int n) { return 2 * n; }
        __simd_callee__ inline void Step(int) {}
        __simd_vf__ inline void V(__ubuf__ float* p, int n) { Step(Twice(n)); }
    """
    check(kernel("asc_vf_call<V>((__ubuf__ float*)0, n);\n__VEC_SCOPE__ { Step(1); }", before))


def test_the_host_cannot_call_a_cores_api(cli, tmp_path):
    (tmp_path / "k.asc").write_text("int main() {\nreturn AscendC::GetBlockIdx(); }")
    status, output = cli("run", tmp_path / "k.asc")
    assert (status, "k.asc:2:8: error: host code cannot call 'GetBlockIdx'" in output) == (2, True), output


def test_generated_code_keeps_the_rules(tmp_path):
    """The examples share a source, since CATLASS takes longer to read. test_projects.py has those of generated/."""
    paths = [path for path in sorted(EXAMPLES.glob("*.*")) if not (ROOT / "generated" / path.stem).exists()]
    specs = list(map(catgen.load, paths))
    for arch in {spec.arch for spec in specs}:
        folders = {spec.name: catgen.generate(spec, tmp_path / spec.name) for spec in specs if spec.arch == arch}
        (source := tmp_path / "all.cpp").write_text("".join(f'#include "{name}/{name}.hpp"\n' for name in folders))
        sources = UserSources((source,), ARCHS[arch], catlass_headers(), tuple(folders.values()))
        assert check_language(sources) == ""


def test_verify_holds_a_project_to_the_rules_or_says_that_it_cannot(cli, tmp_path, monkeypatch):
    header = catgen.generate(EXAMPLES / "matmul_bias.toml", tmp_path / "project") / "matmul_bias.hpp"
    header.write_text(f"{header.read_text()}\n__global__ __vector__ void Extra(int n) {{ delete new int(n); }}\n")
    status, output = cli("verify", header.parent, "--shape", "16x16x16")
    assert (status, "cannot use new" in output) == (2, True), output
    monkeypatch.setenv("CATGEN_CLANG", "/nowhere/clang")
    status, output = cli("verify", header.parent, "--shape", "16x16x16")
    assert (status, "the language's rules were not checked" in output) == (0, True), output
