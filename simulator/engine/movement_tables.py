"""A fitted model as the arrays that the kernel reads."""

import numpy as np
from scipy import special

from haulout.errors import HauloutError
from haulout.inference.model import terms
from haulout.inference.model.fitted import Model
from haulout.inference.model.spec import split_term
from haulout.simulator.engine import arrays
from haulout.simulator.engine.draws import gamma_table, von_mises_table


def term_names(model: Model) -> list[str]:
    """The terms whose reads are tallied: covariates, then directions."""
    return [*model.ranges, *model.spec.directions]


def compile_rules(model: Model, most_steps: int) -> arrays.Rules:
    spec, value, names, layers = model.spec, model.coefficients, term_names(model), ["coast", *model.layers]
    links: list[tuple] = []

    def predictor(prefix: str, covariates: list[str], target: int = 0) -> tuple[int, int, float, int]:
        """Covariates are centred, so that no intercept overflows."""
        first, intercept = len(links), value[f"{prefix}.intercept"]
        for name in model.expand(covariates):
            span, weight = model.ranges[name], value[f"{prefix}.{name}"]
            term = terms.covariate_term(name, layers, model.site.travel_step_km, model.step)[:-2]
            links.append((*term, span.low, span.high, names.index(name), weight, span.mean))
            intercept += weight * span.mean
        return first, len(links), np.exp(min(intercept, 200)), target

    def most_odds(links_from: int, links_to: int, base: float, _: int) -> float:
        rises = (
            max(weight * (low - mean), weight * (high - mean))
            for *_, low, high, _, weight, mean in links[links_from:links_to]
        )
        return base * np.exp(min(sum(rises), 200))

    predictors = [predictor(f"step.{name}", state.step) for name, state in spec.states.items()]
    homing = [name for name, state in spec.states.items() if "home" in state.heading and name != spec.start]
    states = np.zeros(len(spec.states), arrays.STATE)
    pulls: list[tuple] = []
    for row, (name, state) in zip(states, spec.states.items(), strict=True):
        weights = {term: value[f"heading.{name}.{term}"] for term in state.heading}
        row["weights"] = [weights.pop(term, 0) for term in ("persistence", "turn", "away", "bearing", "reach")]
        row["pulls"], row["switches"], row["attentive"] = len(pulls), len(predictors), bool(weights or state.step)
        pulls += [(*terms.direction_term(term, layers), weight, names.index(term)) for term, weight in weights.items()]
        predictors += [predictor(f"switch.{name}.{to}", on, model.states.index(to)) for to, on in state.to.items()]
        row["pulls_end"], row["switches_end"] = len(pulls), len(predictors)
        if state.to:
            chance = max(1 - 1 / (1 + sum(most_odds(*switch) for switch in predictors[row["switches"] :])), 1e-3)
            row["restless"], row["sampled"] = np.ceil(chance * 2**32), arrays.TICKS / chance
        row["zero"] = special.expit(value.get(f"zero.{name}", -np.inf))
        if name == spec.end or (name in homing and not state.to):
            row["ends"] = arrays.ALWAYS
        else:
            row["ends"] = arrays.NEVER if spec.end or (homing and name == spec.start) else arrays.ONCE_AWAY
    gamma = gamma_table(np.exp(np.clip([value[f"shape.{name}"] for name in spec.states], -5, 20)))
    rules = arrays.Rules(
        states,
        np.array(predictors, arrays.PREDICTOR),
        np.array(links, arrays.LINK),
        np.array(pulls, arrays.PULL),
        gamma,
        von_mises_table(),
        model.step,
        most_steps,
        any(name.startswith("zero.") for name in value),
    )
    if rules.predictors["base"][: len(states)].max() > 20_000 or max(map(abs, value.values())) > 1e100:
        raise HauloutError("The model's steps or headings are impossibly large. Refit it, or undo any edits.")
    return rules


def first_states(model: Model) -> np.ndarray:
    """The chance of leaving the colony in each state."""
    if model.spec.start:
        return np.array([name == model.spec.start for name in model.states], float)
    return special.softmax([model.coefficients.get(f"initial.{name}", 0) for name in model.states])


def trip_covariates(model: Model) -> np.ndarray:
    """By (observed trip, term): the trip's own value of each track column, and the mean of any other covariate."""
    values = np.tile([span.mean for span in model.ranges.values()], (len(model.trips), 1))
    for term in model.spec.covariates:
        subject = split_term(term)[1]
        if subject in (*terms.COVARIATES, *terms.CYCLES, "coast", *model.layers):
            continue
        if subject not in model.trips[0].traits:
            raise HauloutError(
                f"This model cannot be simulated: its covariate '{subject}' changes along a track, so a simulated seal "
                "has no value for it. Give it as a layer, or fit a model without it."
            )
        record = np.array(terms.covariate_term(term, [], model.site.travel_step_km, model.step), terms.TERM)
        for name in model.expand([term]):
            own = [trip.traits[subject] for trip in model.trips]
            column = (
                [name == f"{term}={v}" for v in own]
                if name != term
                else [terms.transform(record, float(v)) for v in own]
            )
            values[:, list(model.ranges).index(name)] = column
    return values
