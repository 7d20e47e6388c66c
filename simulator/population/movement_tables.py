"""A fitted model as the arrays that the engine reads."""

import numpy as np

from haulout.errors import HauloutError
from haulout.inference.model import evaluation
from haulout.inference.model.coefficients import Coefficient
from haulout.inference.model.fitted import Model
from haulout.inference.model.spec import Spec
from haulout.inference.model.term import Term, level_name
from haulout.simulator.engine import arrays
from haulout.simulator.engine.arrays import COMMON_DIRECTIONS, LARGEST_LOG, Movement
from haulout.simulator.engine.draws import DRAW_RANGE, gamma_table, von_mises_table

LOG_SHAPES = (-5, 20)  # Beyond these a gamma is all at zero or all at its mean, and its quantiles cannot be computed.
LEAST_SWITCH_BOUND = 1e-3  # Even a state that is never left reads its covariates now and then, for the tallies.
LONGEST_MEAN_KM = 20_000  # half the globe
LARGEST_COEFFICIENT = 1e100


def term_names(model: Model) -> list[str]:
    """The terms whose readings are tallied: covariates, then directions."""
    return [*model.ranges, *(term.name for term in model.spec.at_grounds().directions)]


def movement_tables(model: Model, most_steps: int) -> Movement:
    model = model.at_grounds()
    parts = model.parts
    values = model.coefficients
    means = [parts.step_lengths.mean(state) for state in model.states]
    logits = [parts.switches.logit(*switch) for switch in model.spec.switches]
    predictors, slopes = _predictors(model, means + logits)
    directions = [_other_directions(model, parts.headings.coefficients(state)) for state in model.states]

    states = np.zeros(len(model.states), arrays.STATE)
    for name in COMMON_DIRECTIONS:
        states[name] = [values.get(parts.headings.weight(state, name).name, 0) for state in model.states]
    states["first_direction"], states["end_direction"] = _spans([len(pulls) for pulls in directions])
    switch_counts = [len(state.to) for state in model.spec.states.values()]
    states["first_switch"], states["end_switch"] = _spans(switch_counts, first=len(means))
    states["reads_terms"] = [len(pulls) > 0 or len(mean) > 1 for pulls, mean in zip(directions, means, strict=True)]
    states["zero_chance"] = parts.step_lengths.zero_chances(values)
    states["travels"][model.journey_states] = True
    states["forages"] = [state == model.spec.forage for state in model.states]
    states["all_linger"] = states["forages"] | [
        set(state.to) == {model.spec.forage} for state in model.spec.states.values()
    ]
    states["ends_trip"] = [_ends_trip(model.spec, state) for state in model.states]
    for state in states:
        switches = predictors[state["first_switch"] : state["end_switch"]]
        if len(switches):
            bound = _switch_bound(switches, slopes)
            state["switch_bound"] = np.ceil(bound * DRAW_RANGE)
            state["switch_ticks"] = arrays.TICKS / bound

    longest_mean_km = predictors["at_means"][: len(means)].max()
    if longest_mean_km > LONGEST_MEAN_KM or max(map(abs, values.values())) > LARGEST_COEFFICIENT:
        raise HauloutError("The model's steps or headings are impossibly large. Refit it, or undo any edits.")
    return Movement(
        states=states,
        predictors=predictors,
        slopes=slopes,
        directions=np.concatenate(directions),
        gamma=gamma_table(np.exp(np.clip(parts.step_lengths.log_shapes(values), *LOG_SHAPES))),
        von_mises=von_mises_table(),
        step_days=model.step,
        most_steps=most_steps,
        has_zero_steps=bool(states["zero_chance"].any()),
        has_grounds=model.grounds is not None,
    )


def trip_covariates(model: Model) -> np.ndarray:
    """By (observed trip, term): the trip's own value of each track column, and the mean of any other covariate."""
    values = np.tile([span.mean for span in model.ranges.values()], (len(model.trips), 1))
    for term in model.covariates:
        if not term.is_track_column(model.layers):
            continue
        if term.subject not in model.trips[0].traits:
            raise HauloutError(
                f"This model cannot be simulated: its covariate '{term.subject}' changes along a track, so a simulated "
                "seal has no value for it. Give it as a layer, or fit a model without it."
            )
        traits = [trip.traits[term.subject] for trip in model.trips]
        column = values[:, term_names(model).index(term.name)]
        if term.level is None:
            (record,) = _covariate_records(model, [term])
            column[:] = [evaluation.transform(record, float(trait)) for trait in traits]
        else:
            column[:] = [level_name(trait) == term.level for trait in traits]
    return values


def _predictors(model: Model, linear: list[list[Coefficient]]) -> tuple[np.ndarray, np.ndarray]:
    """PREDICTOR and SLOPE records, from lists of an intercept and its slopes."""
    varying = [coefficient for _, *rest in linear for coefficient in rest]
    terms = [coefficient.term for coefficient in varying if coefficient.term]
    slopes = _weighted(model, varying, _covariate_records(model, terms), arrays.SLOPE)
    for field in ("low", "mean", "high"):
        slopes[field] = [getattr(model.ranges[term.name], field) for term in terms]

    predictors = np.zeros(len(linear), arrays.PREDICTOR)
    predictors["first_slope"], predictors["end_slope"] = _spans([len(coefficients) - 1 for coefficients in linear])
    for predictor, (intercept, *_) in zip(predictors, linear, strict=True):
        span = slopes[predictor["first_slope"] : predictor["end_slope"]]
        at_means = sum(span["weight"] * span["mean"], model.coefficients[intercept.name])
        predictor["log_at_means"] = at_means
        predictor["at_means"] = np.exp(min(at_means, LARGEST_LOG))
        predictor["target"] = model.states.index(intercept.target or intercept.state)
    return predictors, slopes


def _other_directions(model: Model, weights: list[Coefficient]) -> np.ndarray:
    """DIRECTION records for those of a state's directions that are not the common ones."""
    others = {weight: weight.term for weight in weights if weight.term and weight.term.name not in COMMON_DIRECTIONS}
    records = evaluation.direction_records(list(others.values()), list(model.layers))
    return _weighted(model, list(others), records, arrays.DIRECTION)


def _covariate_records(model: Model, terms: list[Term]) -> np.ndarray:
    return evaluation.covariate_records(terms, list(model.layers), model.site.travel_step_km, model.step)


def _weighted(model: Model, coefficients: list[Coefficient], terms: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Terms' records, with their coefficients and their places among the readings."""
    names = term_names(model)
    records = np.zeros(len(terms), dtype)
    for field, _ in evaluation.TERM_FIELDS:
        records[field] = terms[field]
    records["weight"] = [model.coefficients[coefficient.name] for coefficient in coefficients]
    records["term"] = [names.index(coefficient.term.name) for coefficient in coefficients if coefficient.term]
    return records


def _spans(counts: list[int], first: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Where runs of these lengths start and end, when laid one after another."""
    ends = first + np.cumsum(counts)
    return ends - counts, ends


def _switch_bound(switches: np.ndarray, slopes: np.ndarray) -> float:
    """The highest chance of leaving a state, which it has with every covariate at an end of its range."""
    odds = 0.0
    for switch in switches:
        span = slopes[switch["first_slope"] : switch["end_slope"]]
        rises = np.maximum(
            span["weight"] * (span["low"] - span["mean"]), span["weight"] * (span["high"] - span["mean"])
        )
        odds += np.exp(min(switch["log_at_means"] + rises.sum(), LARGEST_LOG))
    return max(1 - 1 / (1 + odds), LEAST_SWITCH_BOUND)


def _ends_trip(spec: Spec, name: str) -> int:
    """When a state's step into the colony's waters ends the trip."""
    homing = [other for other, state in spec.states.items() if "home" in state.heading and other != spec.start]
    if name == spec.end or (name in homing and not spec.states[name].to):
        return arrays.ALWAYS
    if spec.end or (homing and name == spec.start):
        return arrays.NEVER
    return arrays.ONCE_AWAY
