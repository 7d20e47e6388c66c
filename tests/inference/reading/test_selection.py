"""--where, against the same selection made by hand."""

import datetime

import pandas as pd
import pytest
from builders import COLONY, breeding_season, read_fixes

import haulout
from haulout import HauloutError

SEALS = breeding_season()
NUMBER = SEALS["id"].str[-1].astype(int)
TABLE = SEALS.assign(
    mass=100.0 * NUMBER, site=["North, upper", "South"] * (len(SEALS) // 2), tagged="2021-01-1" + NUMBER.astype(str)
)
DAY = SEALS["time"].dt.day


@pytest.mark.parametrize(
    ("where", "wanted"),
    [
        ({"id": "seal1, SEAL3"}, NUMBER.isin([1, 3])),
        ({"site": "north, upper"}, TABLE["site"] != "South"),
        ({"mass": "200..400"}, NUMBER.between(2, 4)),
        ({"mass": ["..100", 600]}, NUMBER.isin([1, 6])),
        ({"time": "2021-01-15..2021-01-16"}, DAY.between(15, 16)),
        ({"date": datetime.date(2021, 1, 15)}, DAY == 15),
        ({"time": "2021-01..", "tagged": "2021-01-15.."}, NUMBER >= 5),
    ],
)
def test_values_lists_and_ranges(where, wanted):
    assert (read_fixes(TABLE, where=where)["reason"] == "").tolist() == wanted.tolist()


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"id": "seal1,seel2"}, "Did you mean 'seal2'"),
        ({"mass": "700..800"}, "No row has mass=700..800"),
        ({"mass": ["200..", "..300"]}, "as one range: mass=200..300"),
        ({"mass": "light..heavy"}, "must be of numbers"),
        ({"time": "03/01/2021.."}, "year first"),
    ],
)
def test_slips_are_named(where, message):
    with pytest.raises(HauloutError, match=message):
        read_fixes(TABLE, where=where)


def test_nothing_is_said_or_kept_of_the_other_rows():
    others = SEALS[NUMBER > 2].assign(lc=["Z", "B"] * ((NUMBER > 2).sum() // 2))
    selected = haulout.prepare(pd.concat([SEALS[NUMBER <= 2], others]), COLONY, where={"id": "seal1,seal2"})
    assert selected.summary == haulout.prepare(SEALS[NUMBER <= 2], COLONY).summary
    assert selected.audit["lon"].notna().tolist() == (NUMBER <= 2).tolist()
