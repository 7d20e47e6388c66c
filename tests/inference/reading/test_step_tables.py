"""Tables of steps that were computed elsewhere."""

import numpy as np
import pandas as pd
import pytest

from haulout import HauloutError
from haulout.inference.reading.step_tables import read_steps
from haulout.landscapes.sphere import distance_km

TABLE = pd.DataFrame({"ID": ["a", "b", "a", "b"], "step": [1, 2, 0, 4], "angle": [0.1, 0.2, 0.3, 0.4]})


def test_steps_are_gathered_by_animal_and_a_still_one_has_no_turn():
    _, steps, supported = read_steps(TABLE)
    assert steps["step_km"].tolist() == [1, 0, 2, 4]
    assert steps["turn"].tolist() == pytest.approx([0.1, np.nan, 0.2, 0.4], nan_ok=True)
    assert steps["first"].tolist() == [True, False, True, False]
    assert supported == {"persistence", "turn"}


def test_rows_stand_at_their_stated_distance_from_the_colony():
    _, steps, supported = read_steps(TABLE.assign(colony_km=[10, 20, 30, 40]))
    assert distance_km(0, 0, steps["lon"], steps["lat"]).tolist() == pytest.approx([10, 30, 20, 40])
    assert "distance" in supported


def test_turns_in_degrees_are_refused():
    with pytest.raises(HauloutError, match="turns in radians"):
        read_steps(TABLE.assign(angle=90))
