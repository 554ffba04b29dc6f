import pickle

import pytest
from epilogue_helpers import crowded, make_spec

from catgen import explain
from catgen.base.errors import SpecError
from catgen.hardware.arch import ASCEND950, ATLAS_A2
from catgen.ir.printer import formulas, to_dot
from catgen.kernels.gemm.epilogue import cube_epilogue, plan_epilogue
from catgen.kernels.gemm.epilogue.evg import epilogue_code
from catgen.spec import BlockEpilogue
from catgen.vector.allocation import BufferProgram, RegisterProgram

INPUTS = {"x": "float32", "bias": "float32 n"}
CHAIN = "(" * 250 + "acc" + " * 1.01 + 0.01)" * 250


def plan(outputs, arch=ASCEND950, ub_workspace=False, **options):
    return plan_epilogue(
        make_spec(outputs, INPUTS).program.graph, BlockEpilogue(**options), arch, 256, 256, ub_workspace
    )


def test_one_op_is_the_quick_starts_tree():
    lowering = plan("acc + x").lowering
    assert lowering.style == "tree" and lowering.fused is None
    assert [node.template.removeprefix("Fusion::Visitor") for node in lowering.nodes] == [
        "AccLoad",
        "AuxLoad",
        "Compute",
        "AuxStore",
    ]


@pytest.mark.parametrize(
    ("text", "options", "style", "nodes"),
    [
        ("exp(acc) + x", {}, "tree", 5),
        ("exp(acc) * exp(acc)", {}, "topological", 4),
        ("exp(acc) * exp(acc)", {"visitor": "tree"}, "tree", 6),
        ("exp(acc) + x", {"visitor": "topological"}, "topological", 5),
    ],
)
def test_the_visitor_follows_reuse_unless_it_is_chosen(text, options, style, nodes):
    lowering = plan(text, vf_fusion=False, **options).lowering
    assert (lowering.style, len(lowering.nodes)) == (style, nodes)


def test_fusion_is_the_default_and_lengthens_the_pass():
    fused, stock = plan("gelu_tanh(acc + bias)"), plan("gelu_tanh(acc + bias)", vf_fusion=False)
    (function,) = fused.lowering.fused.program.functions
    assert [step.action for step in function.outer] == ["load"]
    assert [step.action for step in function.inner if step.action != "compute"] == ["load", "store"]
    assert fused.compute_length >= 4 * stock.compute_length


def test_a_long_chain_needs_no_more_ub_than_a_short_one():
    assert plan(CHAIN).compute_length == plan("acc * 2 + 1").compute_length
    assert plan(CHAIN, ATLAS_A2).lowering.fused.program.scratch_buffers == 1


def test_a_graph_too_large_for_upstreams_visitors_stays_in_the_count_form():
    assert isinstance(plan(CHAIN, vf_fusion=False).lowering.fused.program, BufferProgram)
    with pytest.raises(SpecError, match=r"epilogue\.visitor: .* more than 100 nodes"):
        plan(CHAIN, visitor="tree")


def test_a_graph_that_needs_too_many_registers_is_split():
    program = plan(crowded(40)).lowering.fused.program
    assert isinstance(program, RegisterProgram) and len(program.functions) > 1
    assert max(function.register_count for function in program.functions) == 32


def test_operands_are_computed_in_the_order_that_keeps_fewest_alive():
    text = "".join(f"(acc + {number}) * (" for number in range(1, 100)) + "x" + ")" * 99
    assert len(plan(text).lowering.fused.program.functions) == 1
    assert plan(text, ATLAS_A2).lowering.fused.program.scratch_buffers == 2


def test_a_graph_that_cannot_fit_is_refused():
    with pytest.raises(SpecError, match=r"needs \d+ bytes of UB for 64 elements at a time"):
        plan(crowded(250), ub_workspace=True)


def test_a_deep_spec_can_be_pickled():
    spec = make_spec(CHAIN)
    assert formulas(pickle.loads(pickle.dumps(spec)).program.graph) == formulas(spec.program.graph)


def test_a_compute_length_that_does_not_fit_is_refused_with_one_that_does():
    with pytest.raises(SpecError, match=r"compute_length: 16384 needs 393216 bytes of UB, and there are 221184; 8192"):
        plan("acc + x", compute_length=16384)
    assert "computeLength = 1024;" in epilogue_code(plan("acc + x", compute_length=1024), "").declarations


@pytest.mark.parametrize(
    ("text", "parts"),
    [("acc", (None, False)), ("relu(bias + acc)", ("bias", True)), ("acc + x", None), ("relu(acc) + bias", None)],
)
def test_the_cube_core_takes_only_a_bias_and_a_relu(text, parts):
    found = cube_epilogue(make_spec(text, INPUTS).program.graph)
    assert parts == (found and (found.bias and found.bias.name, found.relu))


def test_explain_says_what_was_fused_and_why_not():
    fused = explain(make_spec("gelu_tanh(acc + bias)", INPUTS))
    assert "d = gelu_tanh(acc + bias)" in fused and "one vector function" in fused
    assert 'No output depends on "x"' in fused
    assert "Not fused, because there is nothing to fuse" in explain(make_spec("acc + x", INPUTS))


def test_the_drawing_has_an_edge_for_each_operand():
    dot = to_dot(make_spec({"d": "float16: x * x", "s": "float32: row_sum(acc)"}, INPUTS).program.graph)
    assert dot.startswith("digraph") and dot.count("n0 -> n1;") == 2 and dot.count("-> out") == 2
