"""Kalman filter and smoother for a continuous-time correlated random walk in the plane (Johnson et al. 2008).

The state is a position and a velocity. Its covariance is kept as three 2 × 2 blocks, each a tuple (xx, xy, yx, yy).
A row with a NaN position is a time to predict at; a NaN interval starts a new track.
"""

import math

import numpy as np

from haulout.support.compiling import compiled, inlined, outlined

Matrix = tuple[float, float, float, float]
Vector = tuple[float, float]
IDENTITY = (1.0, 0.0, 0.0, 1.0)
ZERO = (0.0, 0.0, 0.0, 0.0)
STORED = 10  # For each row: the predicted position, its covariance, and its covariance with the velocity.


def log_likelihood(days: np.ndarray, xy: np.ndarray, noise: np.ndarray, memory: float, speed: float) -> float:
    """Up to a constant. `memory` is the time over which velocity persists; `speed` is its spread on each axis."""
    return _forward(days, xy, noise, memory, speed, np.empty((0, STORED)))


def smooth(days: np.ndarray, xy: np.ndarray, noise: np.ndarray, memory: float, speed: float) -> np.ndarray:
    """Columns x, y, var x, cov xy, var y, given every fix. `noise` holds each fix's var x, cov xy, var y."""
    stored, out = np.empty((len(days), STORED)), np.empty((len(days), 5))
    _forward(days, xy, noise, memory, speed, stored)
    _backward(days, xy, noise, memory, stored, out)
    return out


@compiled
def _forward(
    days: np.ndarray, xy: np.ndarray, noise: np.ndarray, memory: float, speed: float, stored: np.ndarray
) -> float:
    total = 0.0
    position = velocity = (0.0, 0.0)
    pp = pv = vv = ZERO
    for t in range(len(days)):
        if math.isnan(days[t]):
            position, velocity = (xy[t, 0], xy[t, 1]), (0.0, 0.0)
            pp, pv, vv = _plus(ZERO, IDENTITY, 100 * (noise[t, 0] + noise[t, 2])), ZERO, _plus(ZERO, IDENTITY, speed**2)
        else:
            lost = -math.expm1(-days[t] / memory)
            kept, glide, age = 1 - lost, memory * lost, days[t] / memory
            drift = 2 * (age - lost) - lost**2 if age > 1e-3 else age**3 * (2 / 3 - age / 2)
            position, velocity = _shift(position, velocity, glide), _shift((0.0, 0.0), velocity, kept)
            pp = _plus(_plus(_plus(pp, pv, glide), _flip(pv), glide), vv, glide**2)
            pp = _plus(pp, IDENTITY, (speed * memory) ** 2 * drift)
            pv = _plus(_plus(ZERO, _plus(pv, vv, glide), kept), IDENTITY, speed**2 * memory * lost**2)
            vv = _plus(_plus(ZERO, vv, kept**2), IDENTITY, speed**2 * (1 - kept**2))
        if len(stored):
            for i, value in enumerate(position + pp + pv):
                stored[t, i] = value
        if not math.isnan(xy[t, 0]):
            miss, precision, determinant = _innovation(xy, noise, t, position, pp)
            pull = _apply(precision, miss)
            total -= 0.5 * (math.log(determinant) + miss[0] * pull[0] + miss[1] * pull[1])
            position, velocity = _shift(position, _apply(pp, pull), 1.0), _shift(velocity, _apply(_flip(pv), pull), 1.0)
            doubt = _times((noise[t, 0], noise[t, 1], noise[t, 1], noise[t, 2]), precision)
            vv = _symmetric(_plus(vv, _times(_flip(pv), _times(precision, pv)), -1.0))
            pp, pv = _symmetric(_times(doubt, pp)), _times(doubt, pv)
    return total


@compiled
def _backward(
    days: np.ndarray, xy: np.ndarray, noise: np.ndarray, memory: float, s: np.ndarray, out: np.ndarray
) -> None:
    """The backward pass of Durbin and Koopman, which inverts no state covariance. (r, n) weigh later fixes."""
    rp = rv = (0.0, 0.0)
    npp = npv = nvv = ZERO
    for t in range(len(days) - 1, -1, -1):
        position, pp, pv = (
            (s[t, 0], s[t, 1]),
            (s[t, 2], s[t, 3], s[t, 4], s[t, 5]),
            (s[t, 6], s[t, 7], s[t, 8], s[t, 9]),
        )
        if not math.isnan(xy[t, 0]):
            miss, precision, _ = _innovation(xy, noise, t, position, pp)
            a, b = _plus(IDENTITY, _times(precision, pp), -1.0), _plus(ZERO, _times(precision, pv), -1.0)
            rp = _shift(_shift(_apply(precision, miss), _apply(a, rp), 1.0), _apply(b, rv), 1.0)
            npp, npv = _plus(precision, _sandwich(a, b, npp, npv, nvv), 1.0), _plus(_times(a, npv), _times(b, nvv), 1.0)
        out[t, 0], out[t, 1] = _shift(_shift(position, _apply(pp, rp), 1.0), _apply(pv, rv), 1.0)
        out[t, 2], out[t, 3], _, out[t, 4] = _plus(pp, _sandwich(pp, pv, npp, npv, nvv), -1.0)
        if math.isnan(days[t]):
            rp = rv = (0.0, 0.0)
            npp = npv = nvv = ZERO
        else:
            lost = -math.expm1(-days[t] / memory)
            kept, glide = 1 - lost, memory * lost
            rv = _shift(_shift((0.0, 0.0), rv, kept), rp, glide)
            nvv = _plus(_plus(_plus(ZERO, nvv, kept**2), _plus(npv, _flip(npv), 1.0), kept * glide), npp, glide**2)
            npv = _plus(_plus(ZERO, npv, kept), npp, glide)


@outlined
def _innovation(
    xy: np.ndarray, noise: np.ndarray, t: int, position: Vector, pp: Matrix
) -> tuple[Vector, Matrix, float]:
    xx, both, yy = pp[0] + noise[t, 0], pp[1] + noise[t, 1], pp[3] + noise[t, 2]
    determinant = xx * yy - both**2
    precision = (yy / determinant, -both / determinant, -both / determinant, xx / determinant)
    return (xy[t, 0] - position[0], xy[t, 1] - position[1]), precision, determinant


@outlined
def _sandwich(a: Matrix, b: Matrix, pp: Matrix, pv: Matrix, vv: Matrix) -> Matrix:
    """[a b] M [a b]' for the symmetric M with the given blocks."""
    cross = _times(a, _times(pv, _flip(b)))
    squares = _plus(_times(a, _times(pp, _flip(a))), _times(b, _times(vv, _flip(b))), 1.0)
    return _symmetric(_plus(squares, cross, 2.0))


@inlined
def _symmetric(a: Matrix) -> Matrix:
    """Rounding errors that break a covariance's symmetry would otherwise grow from fix to fix."""
    return a[0], (a[1] + a[2]) / 2, (a[1] + a[2]) / 2, a[3]


@inlined
def _plus(a: Matrix, b: Matrix, times: float) -> Matrix:
    return a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2], a[3] + times * b[3]


@inlined
def _times(a: Matrix, b: Matrix) -> Matrix:
    return a[0] * b[0] + a[1] * b[2], a[0] * b[1] + a[1] * b[3], a[2] * b[0] + a[3] * b[2], a[2] * b[1] + a[3] * b[3]


@inlined
def _flip(a: Matrix) -> Matrix:
    return a[0], a[2], a[1], a[3]


@inlined
def _apply(a: Matrix, v: Vector) -> Vector:
    return a[0] * v[0] + a[1] * v[1], a[2] * v[0] + a[3] * v[1]


@inlined
def _shift(u: Vector, v: Vector, times: float) -> Vector:
    return u[0] + times * v[0], u[1] + times * v[1]
