"""Steps, turns and mean positions on the sphere."""

import numpy as np
import pandas as pd
import pytest
from builders import read_fixes, track_at

from haulout.inference.preparation.steps import moves
from haulout.inference.preparation.summaries import mean_positions


@pytest.mark.parametrize("lon", [[178, 179, -179, -178], [2, 1, 359, 358]])
def test_steps_across_a_seam_are_short(lon):
    fixes = read_fixes(track_at([0, 1, 2, 3]).assign(lon=lon, lat=0))
    assert moves(fixes, ["animal_id"])["step_km"][:3].tolist() == pytest.approx([111.2, 222.4, 111.2], abs=0.1)


def test_a_row_owns_the_step_that_it_begins():
    steps = moves(track_at([0, 1, 2, 52, 52]), ["id"])
    assert steps["step_km"].tolist() == pytest.approx([1, 1, 50, 0, np.nan], nan_ok=True)
    assert steps["turn"].tolist() == pytest.approx([np.nan, 0, 0, np.nan, np.nan], nan_ok=True, abs=1e-9)


def test_mean_positions_cross_the_seam_and_keep_the_order_of_the_groups():
    rows = pd.DataFrame({"group": ["b", "b", "a", "a"], "lon": [179, -177, 5, 5], "lat": [0, 0, 10, 20]})
    lon, lat = mean_positions(rows, ["group"])
    assert lon == pytest.approx([-179, 5])
    assert lat == pytest.approx([0, 15])
