"""Fractal layouts in NumPy, and the steps that most kernels for the cube share."""

import numpy as np

CUBE_PRELUDE = """
template <class T> __aicore__ inline auto L1(uint32_t offset = 0) { return At<T, TPosition::A1>(offset); }
template <class T> __aicore__ inline auto L0A(uint32_t offset = 0) { return At<T, TPosition::A2>(offset); }
template <class T> __aicore__ inline auto L0B(uint32_t offset = 0) { return At<T, TPosition::B2>(offset); }
template <class T> __aicore__ inline auto L0C() { return At<T, TPosition::CO1>(0); }
template <class T> using SumOf = std::conditional_t<Std::is_one_of_v<T, int8_t, int4b_t>, int32_t, float>;

// x goes to the start of L1, and y to byte Y.
constexpr uint32_t Y = 32768;
__aicore__ inline void Fetch(GM_ADDR x, GM_ADDR y) {
    DataCopy(L1<uint8_t>(), Gm<uint8_t>(x), Y);
    DataCopy(L1<uint8_t>(Y), Gm<uint8_t>(y), Y);
    Drain();
}
template <class T> __aicore__ inline void Move(const LocalTensor<T>& to, uint32_t from, int fractals) {
    LoadData(to.template ReinterpretCast<int8_t>(), L1<int8_t>(from), LoadData2DParams(0, fractals, 1, 0, 0, false, 0));
}
template <class Sum> __aicore__ inline void Store(GM_ADDR out, int m, int n) {
    Drain();
    Fixpipe(Gm<Sum>(out), L0C<Sum>(), FixpipeParamsV220(n, m, (m + 15) / 16 * 16, n, false));
    Drain();
}
template <class A, class B = A> __aicore__ inline void Multiply(int m, int n, int k) {
    Drain();
    Mmad(L0C<SumOf<A>>(), L0A<A>(), L0B<B>(), MmadParams(m, n, k, 0, false, true));
    Drain();
}
"""


def fractals(matrix, rows_first=False, block_bytes=32):
    """16 rows by 32 bytes each, zero-padded: zZ if `rows_first`, otherwise zN."""
    width = block_bytes // matrix.itemsize
    padded = np.pad(matrix, [(0, -len(matrix) % 16), (0, -matrix.shape[1] % width)])
    blocks = padded.reshape(-1, 16, padded.shape[1] // width, width)
    return blocks.transpose((0, 2, 1, 3) if rows_first else (2, 0, 1, 3)).ravel()


def half_of_l1(*arrays):
    """What Fetch takes: the arrays' bytes, one every 8 KiB."""
    data = np.zeros(32768, np.uint8)
    for index, array in enumerate(arrays):
        raw = np.ascontiguousarray(array).ravel().view(np.uint8)
        data[8192 * index :][: raw.size] = raw
    return data


def hifloat8(bits):
    """A sign, a prefix that says how wide the exponent is, the exponent as sign and magnitude, and a mantissa."""
    sign, text = -1 if bits >> 7 else 1, f"{bits:08b}"[1:]
    if text.startswith("0000"):
        return sign * 2.0 ** (int(text, 2) - 23) if int(text, 2) else np.nan if sign < 0 else 0
    prefix, width = next(
        pair for pair in zip(("0001", "001", "01", "10", "11"), range(5), strict=True) if text.startswith(pair[0])
    )
    field, mantissa = text[len(prefix) :][:width], text[len(prefix) + width :]
    exponent = int("1" + field[1:], 2) * (-1 if field[0] == "1" else 1) if width else 0
    return sign * (np.inf if text == "1101111" else int("1" + mantissa, 2) * 2.0 ** (exponent - len(mantissa)))


def nibbles(matrix):
    """Two 4-bit elements to a byte, the first in its low half."""
    bits = matrix.astype(np.uint8) & 15
    return bits[:, ::2] | bits[:, 1::2] << 4


def integers(seed, shape, dtype, limit=8):
    return np.random.default_rng(seed).integers(-limit, limit, shape).astype(dtype)


def exact(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


def only_error(outcome):
    [finding] = [finding for finding in outcome.findings if finding.severity == "error"]
    return f"{finding.kind}: {finding.message}"
