"""A spec in Python, whose epilogue is an ordinary function."""

import catgen


def epilogue(acc, alpha, gate):
    return catgen.silu(alpha * acc) * gate


spec = catgen.Spec(
    name="scaled_silu",
    a=catgen.Matrix(dtype="bfloat16"),
    b=catgen.Matrix(dtype="bfloat16", layout="column_major"),
    inputs={"alpha": catgen.Input(dtype="float32", shape="scalar"), "gate": catgen.Input(dtype="bfloat16")},
    outputs={"d": catgen.Output(dtype="bfloat16")},
    epilogue=epilogue,
    mmad=catgen.BlockMmad(l1_tile=(128, 256, 256)),
    kernel=catgen.Kernel(kind="stream_k"),
)
