"""The partial sum and its turning points."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from haulout.inference.classifiers.partial_sum import partial_sum, rising


def literal_max_min(sums, epsilon):
    """The tables in the appendix of Knell and Codling (2012), one row at a time."""
    end = len(sums) - 1
    seeking_maximum = sums[0] < sums[min(epsilon, end)]
    tau = 0
    labels = []
    while tau < end:
        start = tau
        extreme = None
        unchanged = 0
        while unchanged != epsilon and tau < end:
            tau += 1
            if extreme is None or is_beyond(sums[tau], sums[extreme], seeking_maximum):
                extreme = tau
                unchanged = 0
            else:
                unchanged += 1
        tau = extreme if unchanged == epsilon else end
        labels += [seeking_maximum] * (tau - start)
        seeking_maximum = not seeking_maximum
    return labels


def is_beyond(value, extreme, seeking_maximum):
    return value > extreme if seeking_maximum else value < extreme


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=60), st.integers(1, 8))
def test_max_min_equals_the_literal_algorithm(values, epsilon):
    sums = np.cumsum([0.0, *values])
    assert rising(sums, epsilon).tolist() == literal_max_min(sums, epsilon)


def test_a_tie_does_not_move_an_extreme():
    sums = np.array([0, 1, 2, 1, 2, 1, 0, -1, 0.0])
    assert rising(sums, epsilon=3).tolist() == [True] * 2 + [False] * 6


def test_a_long_step_weighs_as_much_as_several_short_ones():
    one_long = partial_sum(np.array([1, 4.0]), durations=np.array([3, 1.0]))
    three_short = partial_sum(np.array([1, 1, 1, 4.0]), durations=np.ones(4))
    # Durations are relative to their mean, which is twice as long in the first.
    assert 2 * one_long == pytest.approx(three_short[[0, 3, 4]])
