"""Attention as terms, from q.k to the outputs, with the error of an online softmax in float32.

Each weight may be rounded once to the operands' type before it multiplies v. Besides those that `Term` lists, there is
weigh(x): the sum over the keys of x times v, whose error is that of x times |v|. A load of `s` gives the bare q.k.
"""

import math

from catgen.hardware.dtypes import DType
from catgen.ir.attention import KEYS, KV_INDEX, KV_LENGTHS, LSE, Attention, S
from catgen.ir.program import Program
from catgen.oracle import elementwise as ew
from catgen.oracle.bounds import EPSILON, Bounded, rounded
from catgen.oracle.formulas import FORMULAS
from catgen.oracle.terms import Term, Terms, applied


def results_of(program: Program) -> list[Term]:
    """One for each output, of any program."""
    if not (attention := program.attention):
        return Terms(program.graph).results
    assert program.graph.acc
    score, mask = score_and_mask(attention)
    length = Term("load", settings=(KV_LENGTHS,))
    score = applied(kept_score, score, mask, Term("load", settings=(KV_INDEX,)), length)
    top = Term("fold", args=(score,), settings=("max", KEYS))
    weights = applied(kept_weight, applied(weight, score, top, length), mask)
    total = Term("fold", args=(weights,), settings=("sum", KEYS))
    weighed = Term("weigh", args=(applied(stored_weight, weights, settings=(attention.dtype,)),))
    known = {program.graph.acc: applied(weighted_mean, weighed, total), LSE: applied(log_of_sum, top, total)}
    return Terms(program.graph, known).results


def score_and_mask(attention: Attention) -> tuple[Term, Term]:
    s = applied(scaled_product, Term("load", settings=(S,)), settings=(attention.head_dim,))
    score, *mask = Terms(attention.graph, {S: s}).results
    return score, mask[0] if mask else Term("const", settings=(1.0,))


def scaled_product(product: Bounded, head_dim: int) -> Bounded:
    return rounded(product.value / math.sqrt(head_dim), product.error / math.sqrt(head_dim), 3)


def kept_score(score: Bounded, mask: Bounded, position: Bounded, length: Bounded) -> Bounded:
    """Of each key that may be kept."""
    exists = position.value < length.value
    kept = exists & ((mask.value != 0) | (mask.error != 0))
    error = ew.where(exists & ew.isnan(mask.error), math.nan, ew.where(kept, score.error, 0))
    return Bounded(ew.where(kept, score.value, -math.inf), error)


def weight(score: Bounded, top: Bounded, length: Bounded) -> Bounded:
    """Softmax is the same whatever is subtracted, so the error of `top` does not count."""
    is_dropped = score.value == -math.inf
    below = score.value - top.value
    # The subtraction and the exponential, then the sums and the rescaling, whose roundings add up like a random walk.
    slack = EPSILON * (2 * (ew.fabs(score.value) + ew.fabs(top.value)) + 16 + 4 * ew.sqrt(length.value))
    value = ew.where(is_dropped, 0, ew.exp(below))
    return Bounded(value, ew.where(is_dropped, 0 * score.error, ew.exp(below + score.error + slack) - value))


def kept_weight(weight: Bounded, mask: Bounded) -> Bounded:
    """A key whose mask is too close to call may have its weight, or none."""
    doubt = weight.value * (mask.error != 0) / 2
    return Bounded(weight.value - doubt, weight.error + doubt)


def stored_weight(weight: Bounded, dtype: DType) -> Bounded:
    """It is rounded while an earlier maximum holds, so its place among the type's steps is not known."""
    most = weight.value + weight.error
    return Bounded(weight.value, weight.error + most * dtype.epsilon + ew.minimum(most, dtype.smallest_step / 2))


def weighted_mean(weighed: Bounded, total: Bounded) -> Bounded:
    mean, is_empty = FORMULAS["div"](weighed, total), total.value == 0
    return Bounded(ew.where(is_empty, 0, mean.value), ew.where(is_empty, total.error, mean.error))


def log_of_sum(top: Bounded, total: Bounded) -> Bounded:
    log, is_empty = FORMULAS["log"](total), total.value == 0
    value, error = rounded(top.value + log.value, log.error, 2)
    return Bounded(ew.where(is_empty, -math.inf, value), ew.where(is_empty, total.error, error))
