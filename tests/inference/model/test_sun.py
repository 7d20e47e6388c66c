import numpy as np
import pandas as pd
import pytest
from builders import COLONY, quick_fit, simulate, toy_model, toy_tracks

from haulout.inference.model.pose import POSE_FIELDS, set_position
from haulout.inference.model.term import Term
from haulout.inference.model.terms.sun import sun_elevation
from haulout.support.times import days_since_1970

BY_DAYLIGHT = {"states": {"forage": {"step": ["sun_elevation"]}, "search": {"to": {"forage": ["sun_elevation"]}}}}


def elevation(time, lon, lat):
    pose = np.zeros(1, POSE_FIELDS)
    set_position(pose, colony_lon=0, west=-180, lon=lon, lat=lat)
    pose["time"] = days_since_1970([pd.Timestamp(time)])
    return sun_elevation(pose[0], None)


@pytest.mark.parametrize(
    ("time", "lon", "lat", "degrees"),
    [
        ("2003-10-17 19:30:30", -105.1786, 39.742476, 39.872),  # the worked example of NREL's solar position algorithm
        ("2020-06-20 21:44", 33, 90, 23.437),  # At a solstice, a pole sees the sun at the Earth's tilt.
        ("2020-06-20 21:44", -150, -90, -23.437),
        ("2020-03-20 03:50", 0, 90, 0),  # At an equinox, it is on that horizon.
    ],
)
def test_known_elevations(time, lon, lat, degrees):
    assert elevation(time, lon, lat) == pytest.approx(degrees, abs=0.02)


def test_a_fix_gets_the_sun_of_its_own_place_and_time_and_a_gap_the_last_value():
    fit = quick_fit(toy_tracks().drop(50), model={"base": "michelot", **BY_DAYLIGHT})
    design = fit.problem.design
    values = design.features[design.layout.feature_of(Term.parse("sun_elevation"))]
    rows = fit.states[["time", "lon", "lat"]][:50]
    assert values[:50] == pytest.approx([elevation(*row) for row in rows.itertuples(index=False)])
    assert values[50] == values[49]


def test_its_effects_are_recovered_from_simulated_seals():
    effects = {"step.forage.sun_elevation": -0.006, "switch.search.forage.sun_elevation": 0.015}
    model = toy_model(changes=BY_DAYLIGHT, coefficients=effects, ranges={"sun_elevation": (-90, 0, 90)})
    fit = quick_fit(simulate(model, 150, tracks=150).tracks.drop(columns="state"), COLONY, model=model.spec)
    found = fit.coefficients.loc[list(effects)]
    assert ((found["estimate"] - pd.Series(effects)).abs() < 3 * found["se"]).all()
    assert (found["estimate"].abs() > 6 * found["se"]).all()
