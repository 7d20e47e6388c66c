"""A model is made of parts, and a new one needs only to be written and registered."""

import numpy as np
import pandas as pd
import pytest
from builders import TRUTH, toy_model
from scipy import special, stats

import haulout
from haulout import Model
from haulout.inference.fitting.likelihood import Likelihood
from haulout.inference.model import parts
from haulout.inference.model.coefficients import Coefficient
from haulout.inference.model.parts import trip_kernels
from haulout.inference.model.parts.base import Emission, Quantity


class Dives(Emission):
    """Whether the animal dived, from a column of the tracks."""

    words = "Bernoulli dives"
    constant = ("dive",)

    def coefficients(self, state):
        return [Coefficient("dive", state, is_logit=True)]

    def observe(self, steps, tracks):
        return np.array([tracks["dived"]], float)

    def starting_value(self, coefficient, observed, guess):
        return special.logit(observed.mean())

    def quantities(self, state, means):
        return [Quantity.linear(f"{state}.dive_chance", {Coefficient("dive", state, is_logit=True): 1}, special.expit)]

    def add_log_density(self, predictors, constants, observed, log_density):
        logit = constants[0][:, None]
        log_density += observed * logit - np.logaddexp(0, logit)
        predictors[0] = observed - special.expit(logit)


def test_a_new_part_is_fitted_reported_and_stored(monkeypatch, tmp_path):
    monkeypatch.setattr(parts, "EMISSIONS", [*parts.EMISSIONS, Dives])
    rng = np.random.default_rng(1)
    slow = np.cumsum(rng.random(4000) < 0.05) % 2 == 0
    table = {
        "step": rng.gamma(3, np.where(slow, 1, 2)),
        "turn": rng.vonmises(0, np.where(slow, 0.5, 2)),
        "dived": 1.0 * (rng.random(4000) < np.where(slow, 0.7, 0.1)),
    }
    fit = haulout.fit(pd.DataFrame(table), model="two-state", from_steps=True, starts=3, out=tmp_path)
    chances = fit.estimates.loc[["forage.dive_chance", "transit.dive_chance"]]
    assert ((chances["estimate"] - [0.7, 0.1]).abs() < 3 * chances["se"]).all()
    assert chances["se"].max() < 0.02
    assert Model.load(tmp_path).coefficients == fit.model.coefficients
    assert "gamma steps, von Mises headings and Bernoulli dives" in (tmp_path / "report.html").read_text("utf-8")

    likelihood = Likelihood(fit.problem.design)
    point = fit.optimum.coefficients + 0.1
    numeric = [(likelihood(point + move)[0] - likelihood(point - move)[0]) / 2e-5 for move in 1e-5 * np.eye(len(point))]
    assert likelihood(point)[1] == pytest.approx(numeric, rel=1e-5, abs=1e-4)


def test_coefficients_have_the_names_and_order_of_the_manual():
    assert [own.name for own in toy_model().parts.coefficients() if not own.optional] == list(TRUTH)


def trips_with(bearings, reaches_km):
    (trip, *_) = toy_model().trips
    pairs = enumerate(zip(bearings, reaches_km, strict=True))
    return [trip.changed(animal=str(i), bearing=bearing, reach_km=km) for i, (bearing, km) in pairs]


@pytest.mark.parametrize("seed", range(3))
def test_the_kernels_are_those_that_best_predict_left_out_animals(seed):
    rng = np.random.default_rng(seed)
    bearings = rng.vonmises(0, 3, 12)
    log_reaches = rng.normal(5, 0.4, 12)
    weights = rng.integers(1, 4, 12).astype(float)
    trips = trips_with(np.degrees(bearings), np.exp(log_reaches))

    def score(density, floor):
        others = [np.arange(12) != i for i in range(12)]
        predicted = [np.average(density(i, rest), weights=weights[rest]) for i, rest in enumerate(others)]
        return weights @ np.log(np.add(predicted, floor))

    def by_bearing(kappa):
        return score(lambda i, rest: stats.vonmises.pdf(bearings[i], kappa, bearings[rest]), 0.01 / (2 * np.pi))

    def by_reach(spread):
        return score(
            lambda i, rest: stats.norm.pdf(log_reaches[i], log_reaches[rest], spread), 0.005 / np.sqrt(2 * np.pi)
        )

    assert trip_kernels.fit_bearing_concentration(trips, weights) == max(trip_kernels.CONCENTRATIONS, key=by_bearing)
    assert trip_kernels.fit_reach_spread(trips, weights) == max(trip_kernels.SPREADS, key=by_reach)


def test_blurred_bearings_follow_their_von_mises():
    uniforms = np.linspace(0.01, 0.99, 9)
    drawn = trip_kernels.draw_bearings(np.ones(9), 8, uniforms)
    assert stats.vonmises.cdf(drawn, 8, loc=1) == pytest.approx(uniforms, abs=1e-4)


def test_the_densities_that_are_charted_are_a_gamma_and_a_von_mises():
    model = toy_model()
    km, means = np.linspace(0.1, 30, 50), np.array([2.0, 9.0])
    gamma = stats.gamma.pdf(km, 5, scale=means[:, None] / 5)
    assert model.parts.step_lengths.density(model.coefficients, 1, means, km) == pytest.approx(gamma)

    # A pull of (along, across) makes the likeliest heading lie at minus its angle from the step taken.
    pulls = np.array([[3.0, -0.5, 80.0], [4.0, 0.2, 0.0]])
    angles = np.tile(np.linspace(-3, 3, 41), (3, 1))
    von_mises = stats.vonmises.pdf(angles, np.hypot(*pulls)[:, None], -np.arctan2(pulls[1], pulls[0])[:, None])
    assert model.parts.headings.density(pulls, angles) == pytest.approx(von_mises, rel=1e-6)
