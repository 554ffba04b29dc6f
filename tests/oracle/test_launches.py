"""Launches that are made ahead of time."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import catgen
from catgen.ir.case import Case
from catgen.oracle.inputs.usual import make_arrays
from catgen.resources import EXAMPLES
from catgen.verification.launches import Launch, ahead


def test_items_are_made_before_they_are_asked_for_but_not_all_of_them():
    made = []
    with ThreadPoolExecutor(1) as helper:
        items = ahead(helper, (made.append(number) or number for number in range(100)))
        helper.submit(int).result()
        assert 0 < len(made) < 20
        assert list(items) == list(range(100))


def test_an_error_comes_at_its_own_item():
    with ThreadPoolExecutor(1) as helper:
        items = ahead(helper, (6 // number for number in (1, 2, 0)))
        assert list(itertools.islice(items, 2)) == [6, 3]
        with pytest.raises(ZeroDivisionError):
            next(items)


def test_a_reference_that_is_only_begun_still_covers_the_output():
    program, shape = catgen.load(EXAMPLES / "softmax.toml").program, (150, 16384)
    seen = np.zeros(shape, int)
    for _, index, _ in Launch(program, shape, make_arrays(program, Case("", shape))).begun().expected:
        seen[index] += 1
    assert (seen == 1).all()
