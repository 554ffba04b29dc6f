"""Tables of C API calls. One kernel makes them all, each into a slot of its own, and NumPy says what each must give."""

import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np

import catgen

TYPES = {
    "float": np.float32,
    "half": np.float16,
    "bfloat16_t": ml_dtypes.bfloat16,
    "fp8_e4m3fn_t": ml_dtypes.float8_e4m3fn,
    "fp8_e5m2_t": ml_dtypes.float8_e5m2,
    **{f"{sign}int{bits}_t": np.dtype(f"{sign}int{bits}").type for sign in ("", "u") for bits in (8, 16, 32, 64)},
}
ROUNDINGS = {
    "_rn": np.rint,
    "_rd": np.floor,
    "_ru": np.ceil,
    "_rz": np.trunc,
    "_rna": lambda x: np.trunc(x + np.copysign(0.5, x)),
}
SLOT = 512


def rounded(values, dtype, suffix):
    """To that type's precision, in the way that a name's suffix says."""
    values, how = np.float64(values), ROUNDINGS.get(suffix, np.rint)
    if np.issubdtype(dtype, np.integer):
        return how(values).astype(dtype)
    step = 2.0 ** (np.frexp(values)[1] - 1 - ml_dtypes.finfo(dtype).nmant)
    return (how(values / step) * step).astype(dtype)


def build(arch, text):
    folder = tempfile.TemporaryDirectory()
    path = Path(folder.name, "calls.asc")
    path.write_text('#include "c_api/asc_simd.h"\n' + text)
    return catgen.build([path], arch=arch), folder


class Calls:
    """A row's code sees `a` and `b`, which point to its arrays in UB, and `out`, which starts as a copy of `b`."""

    def __init__(self, arch, qualifier="__aicore__"):
        self.arch, self.qualifier, self.rows = arch, qualifier, {}

    def add(self, name, code, a, b, expected, tolerance=0):
        self.rows[name] = code, np.asarray(a), np.asarray(b), np.ravel(expected), tolerance

    def run(self):
        names = {dtype: name for name, dtype in TYPES.items()}
        data = np.zeros((len(self.rows), 3, SLOT), np.uint8)
        text, calls = "", ""
        for index, (code, a, b, expected, _) in enumerate(self.rows.values()):
            for slot, array in zip(data[index], (a, b, b), strict=True):
                slot[: array.nbytes] = array.ravel().view(np.uint8)
            types = [names[array.dtype.type] for array in (a, b, expected)]
            pointers = ", ".join(
                f"__ubuf__ {kind}* {name}" for kind, name in zip(types, ("a", "b", "out"), strict=True)
            )
            text += f"{self.qualifier} inline void row{index}({pointers}) {{ {code} }}\n"
            casts = ", ".join(f"(__ubuf__ {kind}*)(ub + {place * SLOT})" for place, kind in enumerate(types))
            calls += f"case {index}: row{index}({casts}); break;\n"
        text += f"""__global__ __vector__ void all(__gm__ uint8_t* data) {{
            __ubuf__ uint8_t ub[{3 * SLOT}];
            for (int row = 0; row < {len(data)}; ++row, data += sizeof(ub)) {{
                asc_init();
                asc_copy_gm2ub_sync(ub, data, sizeof(ub));
                switch (row) {{ {calls} }}
                asc_sync();
                asc_copy_ub2gm_sync(data + {2 * SLOT}, ub + {2 * SLOT}, {SLOT});
            }}
        }}"""
        module, folder = build(self.arch, text)
        with folder:
            module.all[1](data)
        return dict(zip(self.rows, data[:, 2], strict=True))

    def check(self, name, outputs):
        *_, expected, tolerance = self.rows[name]
        got = outputs[name][: expected.nbytes].view(expected.dtype)
        np.testing.assert_allclose(np.float64(got), np.float64(expected), rtol=tolerance)
