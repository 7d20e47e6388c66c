"""Fixes from a tag whose clock has jumped."""

from itertools import pairwise, permutations

import numpy as np
import pandas as pd

from haulout.errors import HauloutError
from haulout.inference.preparation.screening.outliers import Positions
from haulout.inference.reading import reasons
from haulout.inference.reading.animals import in_two_places
from haulout.inference.reading.reasons import leave_out, usable
from haulout.landscapes.sphere import distance_km
from haulout.support.times import YEAR_DAYS, days_since_1970, from_days

# GPS counts weeks up to 1,024 and starts again, which puts an old receiver's dates back by that much.
ROLLOVER_DAYS = 1024 * 7
ROLLOVER_MARGIN_DAYS = 60  # Moved on by that, the misdated fixes come within this of the others.
FIRST_DATES = ["1970-01-01", "1980-01-06", "2000-01-01"]  # from which a clock starts again when it loses power

MOST_STEPS_BACK = 5  # Rows whose times go back more often are just not in order.
FEWEST_OVERLAPPING = 5  # fixes from each side of a step back. Fewer could zigzag by their errors alone.
JUMP_DAYS = 300  # After a shorter silence, an animal may well be on the same ground still.
NEARBY_FIXES = 6  # on each side of a silence, which show how far the animal goes between fixes
NEXT_FIX_STEPS = 3  # of those distances. A fix this near another could be the next one.


def leave_out_misdated(fixes: pd.DataFrame) -> None:
    """Look for a jump in each animal's record, and then for whole records that lie a rollover before the rest."""
    rows = fixes.loc[usable(fixes), ["animal_id", "time"]]
    days = pd.Series(days_since_1970(rows["time"]), rows.index)
    after_long_gap = (days.diff() > YEAR_DAYS) & rows["animal_id"].duplicated()
    for animal in rows["animal_id"][after_long_gap].unique():
        own = days[rows["animal_id"] == animal]
        before_gap = ~(own.diff() > YEAR_DAYS).cummax()
        if np.floor(own.iloc[0]) in days_since_1970(pd.to_datetime(FIRST_DATES)):
            leave_out(fixes, before_gap, reasons.CLOCK_RESET)
        elif _meets_after_rollover(own[before_gap], own[~before_gap]):
            _refuse_if_most_are_early(days, own[before_gap], f"{fixes['file'].iloc[0]}: the clock of '{animal}'")
            leave_out(fixes, before_gap, reasons.CLOCK_JUMP)

    early = days < days.max() - ROLLOVER_DAYS / 2
    if 0 < early.mean() < 0.5 and _falls_within_after_rollover(days[early], days[~early]):
        leave_out(fixes, early, reasons.CLOCK_JUMP)


def _meets_after_rollover(early: pd.Series, late: pd.Series) -> bool:
    moved = early + ROLLOVER_DAYS
    return bool(moved.min() <= late.max() + ROLLOVER_MARGIN_DAYS and moved.max() >= late.min() - ROLLOVER_MARGIN_DAYS)


def _falls_within_after_rollover(early: pd.Series, late: pd.Series) -> bool:
    """A study of two seasons twenty years apart would be four months out, so it fails this."""
    moved = early + ROLLOVER_DAYS
    return bool(moved.between(late.min() - ROLLOVER_MARGIN_DAYS, late.max() + ROLLOVER_MARGIN_DAYS).all())


def _refuse_if_most_are_early(days: pd.Series, early: pd.Series, whose: str) -> None:
    """Then the clock may as well have jumped forwards."""
    if (days < early.max() + ROLLOVER_DAYS / 2).mean() > 0.5:
        raise HauloutError(
            f"{whose} jumps by 1,024 weeks after {from_days(early.to_numpy())[-1]:%Y-%m-%d}. Correct the wrong dates, "
            "or keep the right ones with --where time=A..B."
        )


def refuse_steps_back(fixes: pd.DataFrame, positions: Positions) -> None:
    """Stop if an animal's rows go back in time and then put it somewhere else, so that sorting would shuffle two paths.

    Rows that go over the same path again, as those of a second sensor do, pass.
    """
    row = fixes["row"].to_numpy()
    file = fixes["file"].cat.codes.to_numpy()
    day = positions.day
    for own in positions.rows_by_animal():
        as_written = own.start + np.lexsort((row[own], file[own]))
        steps_back = np.flatnonzero(np.diff(day[as_written]) < 0) + 1
        if len(steps_back) > MOST_STEPS_BACK:
            continue
        for before, after in pairwise(np.split(as_written, steps_back)):
            first, last = max(day[before[0]], day[after[0]]), min(day[before[-1]], day[after[-1]])
            sides = [fixes.iloc[rows[(first <= day[rows]) & (day[rows] <= last)]] for rows in (before, after)]
            if min(map(len, sides)) >= FEWEST_OVERLAPPING and _zigzag(*sides):
                fix = fixes.iloc[after[0]]
                raise HauloutError(
                    f"{fix['file']}, row {fix['row']}: the times of '{fix['animal_id']}' go back, and put it in two "
                    "places at once. Correct the clock or, if these are two animals, name them with "
                    "--column animal=NAME."
                )


def _zigzag(before: pd.DataFrame, after: pd.DataFrame) -> bool:
    both = pd.concat([before, after])
    return bool(in_two_places(both["animal_id"], both.index.to_series().isin(after.index), both))


def refuse_jumps_at_sea(fixes: pd.DataFrame, at_sea: np.ndarray) -> None:
    """Stop if a record breaks off in mid-trip, and goes on from that very place in another year."""
    after_silence = np.flatnonzero(np.diff(days_since_1970(fixes["time"])) > JUMP_DAYS) + 1
    names = fixes["animal_id"].array
    for animal in names[after_silence[names[after_silence] == names[after_silence - 1]]].unique():
        rows = np.flatnonzero(names == animal)
        spells = np.split(rows, np.flatnonzero(np.isin(rows, after_silence)))
        for one, other in permutations([spell for spell in spells if len(spell) >= NEARBY_FIXES], 2):
            joined = np.append(one[-NEARBY_FIXES:], other[:NEARBY_FIXES])
            if at_sea[joined].all() and _is_one_path(Positions.of(fixes.iloc[joined])):
                stops, resumes = fixes["time"].iloc[[one[-1], other[0]]]
                raise HauloutError(
                    f"{fixes['file'].iloc[0]}: '{animal}' is at sea on {stops:%Y-%m-%d} and goes on from the same "
                    f"place on {resumes:%Y-%m-%d}, as if its clock had jumped. Correct the wrong dates, or keep the "
                    "right ones with --where time=A..B."
                )


def _is_one_path(positions: Positions) -> bool:
    """Whether the animal is moving, and the step from the first half of these fixes to the second is like the rest."""
    km = distance_km(positions.lon[:-1], positions.lat[:-1], positions.lon[1:], positions.lat[1:])
    return not positions.rest() and km[NEARBY_FIXES - 1] <= NEXT_FIX_STEPS * np.median(km)
