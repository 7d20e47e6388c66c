import numpy as np
import pandas as pd
import pytest
from builders import COLONY, fit_steps, quick_fit, toy_tracks
from scipy import special, stats

import haulout
from haulout import HauloutError
from haulout.inference.model.term import Term
from haulout.landscapes.sphere import wrap


def on_forage(*terms):
    return {"base": "michelot", "states": {"forage": {"step": list(terms), "to": {"search": list(terms)}}}}


@pytest.mark.parametrize("shift", [170, -10])
def test_a_study_moved_in_longitude_gives_the_same_fit_and_map(shift):
    fits = [
        quick_fit(toy_tracks().assign(lon=wrap(toy_tracks()["lon"] + by)), (COLONY[0] + by, COLONY[1]))
        for by in (0, shift)
    ]
    assert fits[1].log_likelihood == pytest.approx(fits[0].log_likelihood, abs=1e-4)
    here, there = (haulout.simulate(fit, 200, cell_km=14, extent_km=700).utilisation for fit in fits)
    assert wrap(there["lon"].to_numpy() - shift) == pytest.approx(here["lon"].to_numpy())
    assert np.abs(there["density"].to_numpy() - here["density"].to_numpy()).sum() < 0.01 * here["density"].sum()


def test_a_covariate_gives_the_same_fit_in_any_unit():
    depth = np.random.default_rng(1).normal(3, 1, len(toy_tracks()))
    km, metres = (quick_fit(toy_tracks().assign(depth=depth * unit), model=on_forage("depth")) for unit in (1, 1000))
    assert metres.log_likelihood == pytest.approx(km.log_likelihood, abs=1e-4)
    name = "switch.forage.search.depth"
    assert 1000 * metres.estimates.loc[name].to_numpy() == pytest.approx(km.estimates.loc[name].to_numpy(), rel=0.02)
    with pytest.raises(HauloutError, match="'depth' changes along a track"):
        haulout.simulate(km, 10)


def test_nothing_is_borrowed_from_another_animal():
    tracks = toy_tracks().assign(mass=toy_tracks()["animal_id"].astype(float))
    first = tracks.index[tracks["animal_id"] == "2"][0]
    fit = quick_fit(
        tracks.assign(mass=tracks["mass"].drop([first - 1, first]), lon=tracks["lon"].drop(first + 1)),
        model=on_forage("mass"),
    )
    design = fit.problem.design
    assert design.features[design.layout.feature_of(Term.parse("mass"))].tolist() == tracks["mass"].tolist()
    assert fit.states["step_km"][first - 1 : first + 3].isna().tolist() == [True, True, True, False]
    with pytest.raises(HauloutError, match="animal 2"):
        quick_fit(tracks.assign(mass=tracks["mass"].mask(tracks["mass"] == 2)), model=on_forage("mass"))


def test_a_still_step_and_a_huge_one_need_no_setting():
    tracks = toy_tracks().copy()
    tracks.loc[50, ["lon", "lat"]] = tracks.loc[49, ["lon", "lat"]]
    tracks.loc[1, "lat"] += 8
    fit = quick_fit(tracks)
    assert np.isfinite(fit.log_likelihood)
    assert fit.states["turn"][48:52].isna().tolist() == [False, True, True, False]


def test_trips_restart_the_chain_but_animals_are_resampled():
    tracks = toy_tracks()
    number = tracks["animal_id"].astype(int)
    fit = quick_fit(
        tracks.assign(animal_id=number % 6, trip_id=number, time=tracks["time"] + pd.to_timedelta(100 * number, "D")),
        bootstrap=5,
    )
    assert (fit.states.groupby("trip_id")["p_outbound"].first() > 0.999).sum() == 12
    assert [(len(refit.counts), sum(refit.counts)) for refit in fit.model.bootstrap] == [(6, 6)] * 5
    assert len({tuple(refit.coefficients.values()) for refit in fit.model.bootstrap}) == 5


def test_names_follow_speed_from_any_start():
    shares = [
        quick_fit(toy_tracks(), model="two-state", starts=1, seed=seed).estimates["estimate"] for seed in range(4)
    ]
    assert all(own["forage.step_mean_km"] < own["transit.step_mean_km"] for own in shares)


def test_boundaries_are_named_and_other_errors_stay_finite():
    rng = np.random.default_rng(1)
    slow = np.tile(np.arange(60) < 30, 10)
    table = pd.DataFrame(
        {
            "id": np.arange(600) // 60,
            "step": rng.gamma(9, np.where(slow, 0.1, 2)),
            "turn": rng.vonmises(0, np.where(slow, 0, 5)),
        }
    )
    fit = fit_steps(table, "two-state")
    assert "switch.transit.forage is at its boundary" in " ".join(fit.verdict)
    assert "concentration of forage" in " ".join(fit.verdict)
    assert (
        fit.estimates["se"][["forage.step_mean_km", "transit.concentration", "switch.forage.transit.intercept"]]
        .between(0, 1)
        .all()
    )
    assert np.isnan(fit.estimates["se"]["switch.transit.forage.intercept"])


def test_known_states_and_fixed_coefficients_are_kept():
    model = {"base": "michelot", "known": "seen", "fixed": {"switch.outbound.search.intercept": -5}}
    fit = quick_fit(toy_tracks().assign(seen=pd.Series({8: "Forage"})), model=model)
    assert (fit.states["state"][8], fit.model.coefficients["switch.outbound.search.intercept"], fit.n_parameters) == (
        "forage",
        -5,
        19,
    )


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("michelo", "Did you mean 'michelot'"),
        ({"base": "michelot", "strat": "x"}, "Did you mean 'start'"),
        (on_forage("distanse"), "Did you mean 'distance'"),
        (on_forage("intercept"), "cannot be called 'intercept'"),
        ({"states": {"a": {"to": {"b": []}}}}, "Unknown state 'b'"),
    ],
)
def test_mistakes_in_a_model_are_named(model, message):
    with pytest.raises(HauloutError, match=message):
        quick_fit(toy_tracks(), model=model)


def two_speeds(seed, rows=600):
    rng = np.random.default_rng(seed)
    slow = np.cumsum(rng.random(rows) < 0.1) % 2 == 0
    table = {"step": rng.gamma(4, np.where(slow, 0.5, 2)), "turn": rng.vonmises(0.3, np.where(slow, 1, 4))}
    return pd.DataFrame(table), slow


def test_a_fit_equals_a_plain_forward_pass_and_finds_the_states():
    table, slow = two_speeds(1)
    fit = fit_steps(table, "two-state")
    value = fit.estimates["estimate"]
    mean, sd, kappa, turn = (
        value[[f"forage.{name}", f"transit.{name}"]].to_numpy()
        for name in ("step_mean_km", "step_sd_km", "concentration", "mean_turn")
    )
    gamma = stats.gamma((mean / sd) ** 2, scale=sd**2 / mean)
    out, back = special.expit(value[["switch.forage.transit.intercept", "switch.transit.forage.intercept"]])
    chances = value[["forage.initial_chance", "transit.initial_chance"]].to_numpy()
    total = 0
    residuals = []
    for row in table.itertuples():
        residuals.append(special.ndtri(chances @ gamma.cdf(row.step)))
        joint = chances * gamma.pdf(row.step) * stats.vonmises.pdf(row.turn, kappa, turn)
        total += np.log(joint.sum())
        chances = joint / joint.sum() @ [[1 - out, out], [back, 1 - back]]
    assert fit.log_likelihood == pytest.approx(total, abs=1e-5)
    assert fit.states["step_residual"].tolist() == pytest.approx(residuals, abs=1e-6)
    assert np.mean((fit.states["state"] == "forage") == slow) > 0.95


def test_standard_errors_match_the_scatter_of_repeated_fits():
    names = ["forage.step_mean_km", "transit.step_sd_km", "transit.mean_turn", "switch.forage.transit.intercept"]
    fits = pd.concat(fit_steps(two_speeds(seed)[0], "two-state", starts=1).estimates.loc[names] for seed in range(80))
    by_name = fits.groupby("parameter")
    assert by_name["se"].mean().tolist() == pytest.approx(by_name["estimate"].std().tolist(), rel=0.25)


def test_aic_prefers_the_model_that_made_the_tracks():
    fit = quick_fit(toy_tracks(), model=["two-state", "michelot"])
    assert fit.comparison["model"].tolist() == ["michelot", "two-state"]
    assert fit.comparison["delta_aic"][1] == pytest.approx(fit.aic - quick_fit(toy_tracks()).aic)
    with pytest.raises(HauloutError, match="These differ"):
        haulout.compare(fit, quick_fit(toy_tracks(5)))
