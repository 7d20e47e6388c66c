"""One seal's choices: its next state, its mean step and its pull, and where a step on the sphere takes it."""

import math
from typing import Any

import numpy as np

from haulout.inference.model import terms
from haulout.inference.model.terms import Surroundings
from haulout.landscapes.sphere import RADIUS_KM
from haulout.simulator.engine.arrays import HELD, MISSING, READ, TICKS, Rules, Tallies
from haulout.simulator.engine.draws import bits, draw_gamma, draw_heading, halves
from haulout.support.compiling import exp, inlined

DEGREES = 180 / math.pi
SMALL_ANGLE = 0.05  # Below it, short series give positions to within a centimetre.
COUNTERS = 16  # random numbers set aside for each step


@inlined
def random_pair(seal: Any, which: int) -> tuple[int, int]:
    return halves(bits(seal["key"], COUNTERS * seal["steps"] + which))


@inlined
def take_on_state(rules: Rules, seal: Any) -> None:
    """Copy into a seal's lane what holds for as long as it stays in its state."""
    state = rules.states[seal["state"]]
    seal["restless"], seal["attentive"] = state["restless"], state["attentive"]
    seal["persistence"], seal["turn"], seal["outward"], seal["bearing"], seal["reach"] = state["weights"]
    seal["mean_km"], seal["sensed_east"], seal["sensed_north"] = rules.predictors[seal["state"]]["base"], 0.0, 0.0


@inlined
def switch(rules: Rules, seal: Any, own: np.ndarray, around: Surroundings, tallies: Tallies) -> None:
    """Draw from the multinomial logit. A low `chance` means a switch, which lets `restless` rule out most of them."""
    state, total = rules.states[seal["state"]], 0.0
    for k in range(state["switches"], state["switches_end"]):
        total += _predict(rules, k, seal, own, around, tallies.reads, state["sampled"])
        tallies.odds[k] = total
    for k in range(state["switches"], state["switches_end"]):
        if (seal["chance"] + 0.5) / 2**32 * (1 + total) < tallies.odds[k]:
            seal["state"] = rules.predictors[k]["target"]
            take_on_state(rules, seal)
            return


@inlined
def sense(rules: Rules, seal: Any, own: np.ndarray, around: Surroundings, reads: np.ndarray) -> None:
    """Find the mean step, and the pull of those directions that must be looked up in a grid."""
    state, east, north = rules.states[seal["state"]], 0.0, 0.0
    seal["mean_km"] = _predict(rules, seal["state"], seal, own, around, reads, TICKS)
    for k in range(state["pulls"], state["pulls_end"]):
        term = rules.pulls[k]
        x, y = terms.direction(term["kind"], term["field"], seal, around)
        reads[term["term"], READ] += TICKS
        if x == x and y == y:
            east, north = east + term["weight"] * x, north + term["weight"] * y
        else:
            reads[term["term"], MISSING] += TICKS
    seal["sensed_east"], seal["sensed_north"] = east, north


@inlined
def _predict(
    rules: Rules, index: Any, seal: Any, own: np.ndarray, around: Surroundings, reads: np.ndarray, ticks: int
) -> float:
    """A mean step or a switch's odds. A covariate is held within its fitted range, and at its last value if missing."""
    predictor = rules.predictors[index]
    if predictor["links"] == predictor["links_end"]:
        return predictor["base"]
    total = 0.0
    for k in range(predictor["links"], predictor["links_end"]):
        link = rules.links[k]
        value, term = terms.measure(link, seal, around), link["term"]
        reads[term, READ] += ticks
        if value == value:
            own[term] = terms.transform(link, value)
        elif link["kind"] != terms.COLUMN:
            reads[term, MISSING] += ticks
        held = min(max(own[term], link["low"]), link["high"])
        if held != own[term]:
            reads[term, HELD] += ticks
        total += link["weight"] * (held - link["centre"])
    return predictor["base"] * exp(total)


@inlined
def pull(seal: Any, around: Surroundings) -> None:
    """Sum the directions by their weights. The tiny first term gives a sum of nothing a direction."""
    a, b = terms.direction(terms.PERSISTENCE, 0, seal, around), terms.direction(terms.TURN, 0, seal, around)
    c, d = terms.direction(terms.AWAY, 0, seal, around), terms.direction(terms.BEARING, 0, seal, around)
    e = terms.direction(terms.REACH, 0, seal, around)
    wa, wb, wc, wd, we = seal["persistence"], seal["turn"], seal["outward"], seal["bearing"], seal["reach"]
    seal["pull_east"] = 1e-9 + seal["sensed_east"] + wa * a[0] + wb * b[0] + wc * c[0] + wd * d[0] + we * e[0]
    seal["pull_north"] = seal["sensed_north"] + wa * a[1] + wb * b[1] + wc * c[1] + wd * d[1] + we * e[1]


@inlined
def draw(rules: Rules, seal: Any, attempt: int) -> None:
    for_length, for_heading = random_pair(seal, 1 + attempt)
    seal["km"] = seal["mean_km"] * draw_gamma(rules.gamma, seal["state"], for_length)
    seal["go_east"], seal["go_north"] = draw_heading(
        rules.von_mises, seal["pull_east"], seal["pull_north"], for_heading
    )


@inlined
def is_small(seal: Any) -> bool:
    return seal["km"] < SMALL_ANGLE * RADIUS_KM * seal["cos_lat"]


@inlined
def travel(seal: Any, small: bool) -> None:
    """Follow the drawn step's great circle, and fill in where it ends."""
    east, north = seal["go_east"], seal["go_north"]
    arc, sin_lat, cos_lat = seal["km"] / RADIUS_KM, seal["sin_lat"], seal["cos_lat"]
    if small:
        a2 = arc * arc
        sin, cos = arc * (1 - a2 * (1 / 6 - a2 * (1 / 120))), 1 - a2 * (1 / 2 - a2 * (1 / 24 - a2 * (1 / 720)))
    else:
        sin, cos = math.sin(arc), math.cos(arc)
    x, y, new_sin = cos * cos_lat - sin * north * sin_lat, sin * east, cos * sin_lat + sin * north * cos_lat
    new_cos = math.sqrt(x * x + y * y)
    per_cos = 1 / new_cos
    sin_lon, cos_lon = y * per_cos, x * per_cos
    if small:
        d_lon, d_lat = _small_asin(sin_lon), _small_asin(new_sin * cos_lat - new_cos * sin_lat)
    else:
        d_lon, d_lat = math.atan2(y, x), math.atan2(new_sin, new_cos) - seal["lat"] / DEGREES
    seal["d_lon"], seal["d_lat"], seal["new_sin_lat"], seal["new_cos_lat"] = (
        d_lon * DEGREES,
        d_lat * DEGREES,
        new_sin,
        new_cos,
    )
    seal["new_sin_gap"] = seal["sin_gap"] * cos_lon + seal["cos_gap"] * sin_lon
    seal["new_cos_gap"] = seal["cos_gap"] * cos_lon - seal["sin_gap"] * sin_lon
    seal["new_east"], seal["new_north"] = east * cos_lat * per_cos, (cos * north * cos_lat - sin * sin_lat) * per_cos


@inlined
def _small_asin(x: float) -> float:
    return x * (1 + x * x * (1 / 6 + x * x * (3 / 40)))
