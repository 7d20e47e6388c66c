"""The exponential that compiled code uses."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from haulout.support.compiling import exp


@given(st.floats(-600, 600))
def test_exp_matches_the_library(x):
    assert exp(x) == pytest.approx(math.exp(x), rel=1e-12)
