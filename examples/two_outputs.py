"""A layer for training, as a Python function: it also keeps the pre-activation for the backward pass."""

import catgen


def epilogue(acc, alpha, bias, residual):
    h = alpha * acc + bias
    return {"pre": h, "d": catgen.gelu_tanh(h) + residual}


spec = catgen.Spec(
    name="two_outputs",
    a=catgen.Matrix(dtype="float16"),
    b=catgen.Matrix(dtype="float16", layout="column_major"),
    inputs={
        "alpha": catgen.Input(dtype="float32", shape="scalar"),
        "bias": catgen.Input(dtype="float32", shape="n"),
        "residual": catgen.Input(dtype="float16"),
    },
    outputs={"pre": catgen.Output(dtype="float16"), "d": catgen.Output(dtype="float16")},
    epilogue=epilogue,
)
