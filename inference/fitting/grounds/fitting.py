"""Fitting a model's grounds, once its states are known."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd
from scipy import special

from haulout.inference.fitting.grounds.choosing import USUAL_BLUR, Chooser
from haulout.inference.fitting.grounds.cutting import DECIMALS, cut_trips
from haulout.inference.fitting.grounds.finishing import finish_trips
from haulout.inference.fitting.grounds.prediction import Prediction, proposed_draws
from haulout.inference.fitting.likelihood import Likelihood
from haulout.inference.fitting.problem import Problem
from haulout.inference.model.fitted import Model
from haulout.inference.model.grounds.candidates import Candidates
from haulout.inference.model.grounds.grounds import Grounds
from haulout.inference.model.grounds.habitat import Liking, with_strengths
from haulout.inference.model.grounds.itinerary import Itinerary, as_places, durations_of, ranges_of
from haulout.inference.model.parts.trip_kernels import fit_date_spread
from haulout.inference.model.place import Surroundings
from haulout.inference.model.trips import animal_numbers, equal_time_weights, trip_weights
from haulout.landscapes.sphere import distance_km

LEAST_SPREAD = 1e-6  # of a layer along the trips, as a share of its size. Less is only rounding.


def with_grounds(problem: Problem, model: Model) -> tuple[Model, Chooser | None]:
    """The model with its grounds, if it is one that has them, and what chose their blur and habitat.

    Only the animals that the model counts inform that choice, or finish other trips.
    """
    if problem.surroundings is None:
        return model, None
    weights = trip_weights(model.trips, model.counts)
    tracked = cut_trips(_decoded(problem, model), model)
    departures = (problem.steps["day"] - problem.steps["days"])[problem.steps["first"]].to_numpy()
    counted = _Trips(list(compress(tracked, weights)), departures[weights > 0], problem.surroundings, model)
    finished = finish_trips(tracked, complete=[trip for trip in counted.itineraries if trip.returns])

    days = durations_of(tracked)
    time_shares = days * equal_time_weights(model.trips, model.counts, days)
    usual_km = float(f"{np.exp(np.average(np.log(ranges_of(tracked)), weights=time_shares)):.4g}")
    blur = USUAL_BLUR.changed(usual_km=usual_km)
    chooser = None
    habitat = {}
    if len(counted.itineraries) > 1:  # Nothing predicts a lone trip, so that keeps the usual blur.
        met = {layer: liking for layer, liking in counted.habitat().items() if _varies(liking)}
        chooser, counts = _chooser(problem.steps, counted, met, weights)
        blur = chooser.best_blur(counts, usual_km)
        finished_met = _Trips(finished, departures, problem.surroundings, model).habitat()
        habitat = with_strengths({layer: finished_met[layer] for layer in met}, chooser.best_strengths(counts, blur))
    grounds = Grounds(
        itineraries=finished,
        blur=blur,
        longest_km=ranges_of(counted.itineraries).max(),
        landing_km=_landing_km(problem.steps, model, weights),
        habitat=habitat,
        date_spread_days=fit_date_spread(model.trips, weights, model.site),
    )
    return model.changed(grounds=grounds), chooser


@dataclass(frozen=True, eq=False)
class _Trips:
    """Some of a model's trips, with the days on which they left."""

    itineraries: list[Itinerary]
    departures: np.ndarray
    surroundings: Surroundings
    model: Model

    def candidates(self, draws: np.ndarray) -> Candidates:
        longest_km = ranges_of(self.itineraries).max()
        return Candidates(self.itineraries, draws, self.surroundings, longest_km, self.model.travel_km_per_day)

    def habitat(self) -> dict[str, Liking]:
        """What they met of each layer, with no liking for it yet."""
        unblurred = self.candidates(np.zeros((len(self.itineraries), 1)))
        return {layer: Liking.of(unblurred.read(layer, self.departures)[:, 0]) for layer in self.surroundings.layers}


def _chooser(
    steps: pd.DataFrame, counted: _Trips, habitat: dict[str, Liking], weights: np.ndarray
) -> tuple[Chooser, np.ndarray]:
    """A chooser, and the counts of its animals. The trips of a lone animal stand in for animals."""
    model = counted.model
    animals = pd.factorize(animal_numbers(model.trips)[weights > 0])[0]
    counts = np.bincount(animals, weights[weights > 0]).round().astype(int)
    if len(counts) == 1:
        animals = np.arange(len(animals))
        counts = np.ones_like(animals)

    trip = steps["first"].cumsum().to_numpy() - 1
    used = (weights > 0)[trip] & steps["lon"].notna().to_numpy()
    places = as_places(model.site.colony, steps["lon"].to_numpy()[used], steps["lat"].to_numpy()[used])
    fix_animals = animals[np.cumsum(weights > 0)[trip[used]] - 1]
    candidates = counted.candidates(proposed_draws(ranges_of(counted.itineraries)))
    mismatches = candidates.mismatches(habitat, counted.departures)
    prediction = Prediction.of(candidates, mismatches, animals, places, fix_animals, model.site.travel_step_km)
    return Chooser(prediction, np.repeat([np.nanstd(liking.values) for liking in habitat.values()], 2)), counts


def _landing_km(steps: pd.DataFrame, model: Model, weights: np.ndarray) -> float:
    """How far from the colony a trip is usually first seen, up to the radius within which animals count as ashore."""
    firsts = steps[steps["first"]][weights > 0]
    km = distance_km(*model.site.colony, firsts["lon"], firsts["lat"]).median()
    return round(min(km, model.site.coast_reach_km), DECIMALS)


def _varies(liking: Liking) -> bool:
    known = liking.values[np.isfinite(liking.values)]
    return len(known) > 0 and known.std() > LEAST_SPREAD * np.abs(known).max()


def _decoded(problem: Problem, model: Model) -> pd.DataFrame:
    """The steps with their states, and with the log odds of foraging at which the switches there would settle."""
    spec = model.spec
    coefficients = np.array([model.coefficients[name] for name in problem.design.layout.names])
    likelihood = Likelihood(problem.design)
    likelihood(coefficients)
    logits = dict(zip(spec.switches, likelihood.switch_logits(coefficients), strict=True))
    starting = [logits[switch] for switch in spec.at_grounds().switches if switch[1] == spec.forage]
    stopping = [logits[switch] for switch in spec.at_grounds().switches if switch[0] == spec.forage]
    balance = np.mean(starting, axis=0) - special.logsumexp(stopping, axis=0) if starting and stopping else 0
    return problem.steps.assign(state=np.array(model.states, object)[likelihood.decode()], forage_logit=balance)
