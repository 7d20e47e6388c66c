"""Random numbers. Each is a hash of a seal's key and a counter, so no stream depends on threads or on other seals.

Steps and turns come from tables of quantiles. The tables are indexed by the floating-point bits of a tail
probability, which gives the same number of cells for every halving of it, down to one in eight billion.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from scipy import special

from haulout.support.compiling import inlined

# A table has 2 ** bits cells for each halving.
GAMMA_BITS, TURN_BITS, KAPPA_BITS, KNOT_BITS = 7, 6, 5, 3
HIGHEST_KAPPA = 1022.0  # Beyond it a von Mises is a normal, and is rescaled.
GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@inlined
def bits(key: Any, counter: Any) -> Any:
    """64 random bits: output number `counter` of the SplitMix64 generator seeded with `key`."""
    z = key + GOLDEN * np.uint64(counter)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inlined
def halves(random: Any) -> tuple[Any, Any]:
    """Two 32-bit numbers."""
    return np.int64(random >> np.uint64(32)), np.int64(random & np.uint64(0xFFFFFFFF))


def uniform(key: np.ndarray, counter: int) -> np.ndarray:
    with np.errstate(over="ignore"):
        return (halves(bits(key, counter))[0] + 0.5) / 2**32


def _nodes(first_exponent: int, doublings: int, cell_bits: int) -> np.ndarray:
    """The doubles whose low bits are all zero."""
    return ((np.arange((doublings << cell_bits) + 1) + (first_exponent << cell_bits)) << (52 - cell_bits)).view(float)


def gamma_table(shapes: np.ndarray) -> np.ndarray:
    """Quantiles of gammas with mean 1, by (shape, lower or upper tail, node).

    Exact quantiles are slow, so cubics in log-log space join a few of them, matching their slopes.
    """
    shape, knots, nodes = np.asarray(shapes)[:, None, None], _nodes(990, 32, KNOT_BITS), _nodes(990, 32, GAMMA_BITS)
    exact = np.concatenate([special.gammaincinv(shape, knots), special.gammainccinv(shape, knots)], axis=1)
    value = np.log(np.maximum(exact, 1e-300))
    slope = np.exp(np.minimum(np.log(knots) + exact - shape * value + special.gammaln(shape), 7)) * [[1], [-1]]
    cell = np.minimum(np.arange(len(nodes)) >> (GAMMA_BITS - KNOT_BITS), len(knots) - 2)
    width = np.diff(np.log(knots))[cell]
    u, rise = np.log(nodes / knots[cell]) / width, np.diff(value)[..., cell]
    bulge = (1 - u) * (slope[..., cell] * width - rise) - u * (slope[..., cell + 1] * width - rise)
    return np.ascontiguousarray(np.exp(value[..., cell] + u * rise + u * (1 - u) * bulge) / shape, "f4")


@cache
def von_mises_table() -> np.ndarray:
    """Quantiles of tan(angle / 4), by (node of 1 + concentration, node of the upper tail)."""
    kappas, tails = _nodes(1023, 10, KAPPA_BITS) - 1, _nodes(990, 32, TURN_BITS)
    table = np.empty((len(kappas), len(tails)), "f4")
    for row, kappa in zip(table, kappas, strict=True):
        angle = np.linspace(min(np.pi, 11 / math.sqrt(kappa + 1e-9)), 0, 4000)
        density = np.exp(kappa * (np.cos(angle) - 1))
        tail = np.append(0, np.cumsum(density[1:] + density[:-1]))
        row[:] = np.tan(np.interp(tails, tail / (2 * tail[-1]), angle) / 4)
    return table


@inlined
def _cell(value: float, first_exponent: int, cell_bits: int) -> tuple[Any, float]:
    """The cell that holds a number, and how far through it the number lies."""
    pattern, low = np.float64(value).view(np.int64), 52 - cell_bits
    return np.uint64((pattern >> low) - (first_exponent << cell_bits)), (pattern & ((1 << low) - 1)) / (1 << low)


@inlined
def _between(row: np.ndarray, cell: Any, share: float) -> float:
    return row[cell] + share * (row[cell + np.uint64(1)] - row[cell])


@inlined
def draw_gamma(table: np.ndarray, state: Any, random: int) -> float:
    """A gamma with mean 1, from 32 random bits."""
    cell, share = _cell((random >> 1) + 0.5, 1022, GAMMA_BITS)
    return _between(table[state, np.uint64(random & 1)], cell, share)


@inlined
def draw_heading(table: np.ndarray, east: float, north: float, random: int) -> tuple[float, float]:
    """A von Mises direction about a vector whose length is the concentration, from 32 random bits."""
    kappa = math.sqrt(east * east + north * north)
    cell, share = _cell((random >> 1) + 0.5, 1022, TURN_BITS)
    row, across = _cell(1 + (kappa if kappa < HIGHEST_KAPPA else HIGHEST_KAPPA), 1023, KAPPA_BITS)
    low = _between(table[row], cell, share)
    t = (low + across * (_between(table[row + np.uint64(1)], cell, share) - low)) * (2 * (random & 1) - 1)
    if kappa > HIGHEST_KAPPA:
        t *= math.sqrt(HIGHEST_KAPPA / kappa)
    u = t * t
    sin, cos, size = 4 * t * (1 - u), 1 + u * (u - 6), 1 / (kappa * (1 + u) * (1 + u))
    return (east * cos + north * sin) * size, (north * cos - east * sin) * size
