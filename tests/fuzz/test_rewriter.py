"""Seeded property tests of what catgen does to users' C++. CATGEN_FUZZ multiplies their length."""

import os
import random
import re

import pytest

from catgen.emulator.native import dialect
from catgen.emulator.rewrite import Source

ROUNDS = int(os.environ.get("CATGEN_FUZZ", 1))
PIECES = [
    *"(){}<>[];,=.*#\\'\"ké",
    *("<<<", ">>>", "::", "[[", "]]", "->", "//", "/*", "*/", 'R"(', ')"', "1'0", "x1", "__a__(", "operator", "Mmad"),
    *("__global__", "__aicore__", "[aicore]", "__mix__(1,2)", "__simd_vf__", "__kfc_workspace__", "assert("),
    *("void", "extern", "namespace", "struct", "enum", "static", "const", "typedef", "using", "template"),
    *(" ", "\n", "\\\n", '"C"', 'extern "C" ', "int main(", "int main() {", "#define ", "#include ", "k<<<1>>>()"),
    *("__global__ void k() {", "namespace n {", "struct s {};", "static int x1;", "f(); ", "{},"),
]
KERNELS = ["k", "ns::k", "::ns::k", "k<float>", "k<T<1>, U<2>>", "k<(1 > 0)>", "k<(1 < 2), 1 << 3>", "S<int>::k", "(k)"]
GAPS = ["", " ", "\n", " \\\n ", " /* ; <<< */ ", " // >>>\n", f"/*{' ' * 300}*/"]
SETTINGS = ["1", "n >> 1, nullptr, s", "Blocks<T<int>>(), nullptr,\n s", "f(a, b), 0, '>'"]
NEIGHBOURS = [
    *("x = a < b;", "if (a > b)", "else", "f(); /* k<<<1>>>() */", 's = "k<<<1>>>()";', "c = L'\"';", "n = 1'000;"),
    *('s = R"x( )" k<<<1>>>() )x";', "A<B<C<int>>>(1);", "friend O& operator<<<T>(O&, V<T>);", "// don't\n"),
]


def translated(text):
    source = Source(text)
    return source.rewritten(0, source.kernel_types(), source.defines)


def everything(text):
    return [translated(text), dialect.rewritten(text, for_host=False)]


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_any_text_keeps_each_line_at_its_number(seed):
    chance = random.Random(seed)
    for _ in range(1500):
        lines = ["".join(chance.choices(PIECES, k=chance.randint(0, 8))) for _ in range(chance.randint(1, 6))]
        text = "".join(f"{line}@{number}@\n" for number, line in enumerate("\n".join(lines).split("\n")))
        assert dialect.rewritten(text, for_host=True).count("\n") == text.count("\n"), text
        for result in everything(text):
            assert result.count("\n") == text.count("\n"), text
            for number, line in enumerate(result.split("\n")):
                assert re.findall(r"@(\d+)@", line) in ([], [str(number)]), text


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_each_launch_is_rewritten_and_nothing_else(seed):
    chance = random.Random(seed)
    for _ in range(500):
        text = wanted = ""
        for site in range(chance.randint(1, 4)):
            before, kernel, settings = (chance.choice(options) for options in (NEIGHBOURS, KERNELS, SETTINGS))
            before, (gap, last_gap) = before + ";" * (kernel == "(k)") + " ", chance.choices(GAPS, k=2)
            text += f"{before}{kernel}{gap}<<<{settings}>>>{last_gap}(x);"
            wanted += f"{before}::catemu::configure<{site}, catemu_pass>([](auto... catemu_arguments) {{ {kernel}{gap}"
            wanted += f"(catemu_arguments...); }}, {{0, 0}}, {settings}){last_gap}(x);"
        assert translated(text) == wanted
