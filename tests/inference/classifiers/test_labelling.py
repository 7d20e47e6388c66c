"""From the partial sum's labels to the four states, and from those to a model."""

import numpy as np
import pandas as pd
import pytest
from builders import COLONY, simulate, toy_tracks

import haulout
from haulout.inference.classifiers.labelling import trip_labels

FAST = 10
SLOW = 1
BOUT_STEPS = 12


def states_of_bouts(step_km, departed, returned):
    """The state given to each bout of one trip, whose bouts have these step lengths."""
    steps = pd.DataFrame({"step_km": np.repeat(step_km, BOUT_STEPS), "departed": departed, "returned": returned})
    states = trip_labels(steps.assign(first=steps.index == 0)).fillna("unknown")
    return [" ".join(set(bout)) for bout in states.to_numpy().reshape(-1, BOUT_STEPS)]


@pytest.mark.parametrize(
    ("departed", "returned", "expected"),
    [
        (True, True, ["outbound", "forage", "search", "forage", "inbound"]),
        (True, False, ["outbound", "forage", "search", "forage", "search"]),
        (False, True, ["search", "forage", "search", "forage", "inbound"]),
    ],
)
def test_the_first_and_last_fast_bouts_are_the_journeys(departed, returned, expected):
    assert states_of_bouts([FAST, SLOW, FAST, SLOW, FAST], departed, returned) == expected


def test_slow_bouts_beside_the_colony_join_the_journeys():
    states = states_of_bouts([SLOW, FAST, SLOW, FAST, SLOW], departed=True, returned=True)
    assert states == ["outbound", "outbound", "forage", "inbound", "inbound"]


def test_a_complete_trip_with_one_fast_bout_has_no_states():
    assert states_of_bouts([FAST, SLOW], departed=True, returned=True) == ["unknown", "unknown"]


def test_the_partial_sum_model_simulates_trips_like_those_it_was_fitted_to():
    prepared = haulout.prepare(toy_tracks(40), COLONY)
    fit = haulout.fit(prepared, model="partial-sum", land="none", starts=2, bootstrap=0)
    trips = simulate(fit, 500).trips
    assert (trips["outcome"] == "returned").mean() > 0.95
    assert trips["duration_days"].median() == pytest.approx(prepared.trips["duration_days"].median(), rel=0.15)
    assert trips["range_km"].median() == pytest.approx(prepared.trips["range_km"].median(), rel=0.15)


def test_the_seals_partial_sum_model_gives_trips_of_the_right_length(seals):
    fit = haulout.fit(seals, model="partial-sum", starts=2, bootstrap=0)
    tagged_days = seals.trips.query("complete")["duration_days"].median()
    assert haulout.simulate(fit, 2000).summary["median_duration_days"] == pytest.approx(tagged_days, rel=0.25)
