"""Algebra of 2 × 2 matrices for compiled code. They are tuples, (xx, xy, yx, yy), so that nothing is allocated."""

from haulout.support.compiling import inlined

Matrix = tuple[float, float, float, float]
Vector = tuple[float, float]

IDENTITY = (1.0, 0.0, 0.0, 1.0)
ZERO = (0.0, 0.0, 0.0, 0.0)
ORIGIN = (0.0, 0.0)


@inlined
def plus(a: Matrix, b: Matrix, factor: float) -> Matrix:
    """a + factor × b. With `ZERO` for a, it scales b."""
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2], a[3] + factor * b[3]


@inlined
def times(a: Matrix, b: Matrix) -> Matrix:
    """The matrix product."""
    return a[0] * b[0] + a[1] * b[2], a[0] * b[1] + a[1] * b[3], a[2] * b[0] + a[3] * b[2], a[2] * b[1] + a[3] * b[3]


@inlined
def transposed(a: Matrix) -> Matrix:
    return a[0], a[2], a[1], a[3]


@inlined
def symmetric(a: Matrix) -> Matrix:
    """Rounding errors that break a covariance's symmetry would otherwise grow from fix to fix."""
    return a[0], (a[1] + a[2]) / 2, (a[1] + a[2]) / 2, a[3]


@inlined
def apply(a: Matrix, v: Vector) -> Vector:
    """The product of a matrix and a vector."""
    return a[0] * v[0] + a[1] * v[1], a[2] * v[0] + a[3] * v[1]


@inlined
def shifted(u: Vector, v: Vector, factor: float) -> Vector:
    """u + factor × v. With `ORIGIN` for u, it scales v."""
    return u[0] + factor * v[0], u[1] + factor * v[1]
