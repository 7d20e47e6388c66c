import numba
import numpy as np
import pytest
from scipy import special, stats

from haulout.simulator.engine.draws import bits, draw_gamma, draw_heading, gamma_table, halves, von_mises_table

DRAWS = 10_000_000


@numba.njit
def draw(gammas, von_mises, kappa):
    steps, turns = np.empty((2, DRAWS))
    for i in range(DRAWS):
        a, b = halves(bits(np.uint64(7), i))
        steps[i] = draw_gamma(gammas, 0, a)
        turns[i] = np.arctan2(*draw_heading(von_mises, 0.0, kappa, b))
    return steps, turns


@pytest.mark.parametrize(("shape", "kappa"), [(0.4, 0.083), (2.33, 3.642), (13.7, 9.149), (90, 3000)])
def test_ten_million_draws_match_scipy_far_into_the_tails(shape, kappa):
    tail = np.geomspace(2e-6, 0.01, 12)
    edges = np.concatenate([[0], tail, np.linspace(0.02, 0.98, 193), 1 - tail[::-1], [1]])
    angles = np.linspace(-1, 1, 200_001) * min(np.pi, 8 / np.sqrt(kappa))
    below = np.cumsum([0, *stats.vonmises.pdf((angles[1:] + angles[:-1]) / 2, kappa)])
    quantiles = special.gammaincinv(shape, edges[1:-1]) / shape, np.interp(edges[1:-1], below / below[-1], angles)
    steps, turns = draw(gamma_table(np.array([shape])), von_mises_table(), float(kappa))
    for values, cuts in zip((steps, turns), quantiles, strict=True):
        counts = np.diff(np.searchsorted(np.sort(values), cuts), prepend=0, append=DRAWS)
        assert stats.chisquare(counts, DRAWS * np.diff(edges)).pvalue > 0.001
    assert abs(np.corrcoef(steps, turns)[0, 1]) < 4 / np.sqrt(DRAWS)
