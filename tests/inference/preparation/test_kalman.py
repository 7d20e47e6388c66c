"""The Kalman filter and smoother, against the joint normal distribution of the whole track written out in full."""

import numpy as np
import pytest
from scipy.linalg import block_diag

from haulout.inference.preparation.filter import kalman

MEMORY = 0.7
SPEED = 3.0
ROWS = 12


def walk_covariance(day, start_variance):
    """Between all the coordinates of a correlated random walk, in the order x, y, x, y..."""
    lag = np.abs(day[:, None] - day) / MEMORY
    semivariance = (SPEED * MEMORY) ** 2 * (lag - 1 + np.exp(-lag))
    one_axis = start_variance + semivariance[0] + semivariance[:, :1] - semivariance
    return np.kron(one_axis, np.eye(2))


def test_the_smoother_equals_conditioning_the_joint_normal():
    rng = np.random.default_rng(1)
    day = np.append(0, np.cumsum(rng.exponential(0.5, ROWS - 1)))
    xy = rng.normal(size=(ROWS, 2))
    xy[[4, 9]] = np.nan
    noise = np.column_stack([rng.uniform(1, 2, ROWS), rng.uniform(-0.5, 0.5, ROWS), rng.uniform(1, 2, ROWS)])

    prior = walk_covariance(day, start_variance=kalman.VAGUE_START * (noise[0, 0] + noise[0, 2]))
    errors = block_diag(*([[var_x, cov_xy], [cov_xy, var_y]] for var_x, cov_xy, var_y in noise))
    seen = np.isfinite(xy).ravel()
    fixes_covariance = (prior + errors)[np.ix_(seen, seen)]
    residuals = (xy - xy[0]).ravel()[seen]
    gain = prior[:, seen] @ np.linalg.inv(fixes_covariance)
    mean = xy[0] + (gain @ residuals).reshape(ROWS, 2)
    covariance = prior - gain @ prior[seen]
    expected = np.column_stack(
        [mean, covariance.diagonal()[::2], covariance.diagonal(1)[::2], covariance.diagonal()[1::2]]
    )
    deviance = np.linalg.slogdet(fixes_covariance).logabsdet + residuals @ np.linalg.solve(fixes_covariance, residuals)

    intervals = np.diff(day, prepend=np.nan)
    assert kalman.smooth(intervals, xy, noise, MEMORY, SPEED) == pytest.approx(expected, abs=1e-7)
    assert kalman.log_likelihood(intervals, xy, noise, MEMORY, SPEED) == pytest.approx(-deviance / 2)
