"""Fixes to the steps that are classified, each with its speed, turn and duration."""

import numpy as np
import pandas as pd

from haulout.errors import HauloutError
from haulout.inference.preparation.regular import choose_step, regularise
from haulout.inference.preparation.screening.cleaning import Cleaned, clean
from haulout.inference.preparation.steps import moves
from haulout.inference.reading import reasons
from haulout.inference.reading.reasons import leave_out
from haulout.inference.reading.values.quality import all_gps
from haulout.options.sources import Duration
from haulout.support.times import days_since_1970, parse_duration

FEWEST_STEPS = 8  # A shorter record has no room for two bouts of several steps.


def steps_to_classify(fixes: pd.DataFrame, step: "Duration | None") -> pd.DataFrame:
    """Positions, with the `step_km`, `turn`, `days` and `speed` of the step that each begins.

    Those are NaN at the end of a track and before a long gap. Rows that are left out get their reasons in `fixes`.
    """
    cleaned = clean(fixes)
    step_days = _step_days(cleaned, step)
    positions = regularise(cleaned, step_days) if step_days else _one_fix_at_a_time(fixes, cleaned)
    animals = positions["animal_id"].unique()
    steps = _measure_steps(
        positions, {animal: cleaned.sampling.long_gap_days(step_days or 0, animal) for animal in animals}
    )

    step_count = steps["speed"].groupby(steps["animal_id"]).transform("count")
    steps = steps[(step_count >= FEWEST_STEPS) & steps["lon"].notna()]
    leave_out(fixes, ~fixes["animal_id"].isin(steps["animal_id"].unique()), reasons.TOO_FEW_FIXES)
    if steps.empty:
        raise HauloutError(f"No animal has the {FEWEST_STEPS} steps that classifying needs.")
    return steps.assign(next_lon=steps["lon"].shift(-1), next_lat=steps["lat"].shift(-1))


def _step_days(cleaned: Cleaned, step: "Duration | None") -> float | None:
    """The regular step, or None for irregular GPS fixes, which keep their own times."""
    if step:
        return parse_duration(step, "step")
    if step is None and (cleaned.regular or not all_gps(cleaned.fixes)):
        return choose_step(cleaned, trip_days=0)
    return None


def _one_fix_at_a_time(fixes: pd.DataFrame, cleaned: Cleaned) -> pd.DataFrame:
    """A step that takes no time has no speed."""
    repeated = cleaned.fixes.duplicated(["animal_id", "time"])
    leave_out(fixes, repeated, reasons.SAME_TIME)
    return cleaned.fixes[~repeated]


def _measure_steps(positions: pd.DataFrame, long_gap_days: dict[str, float]) -> pd.DataFrame:
    identity = ["animal_id", "trip_id"] if "trip_id" in positions else ["animal_id"]
    steps = positions[[*identity, "time", "lon", "lat"]].reset_index(drop=True)
    steps = steps.join(moves(steps, identity))
    day = days_since_1970(steps["time"])
    steps["days"] = np.where(steps["step_km"].notna(), np.roll(day, -1) - day, np.nan)
    steps.loc[steps["days"] > steps["animal_id"].map(long_gap_days).astype(float), ["step_km", "turn", "days"]] = np.nan
    steps["speed"] = steps["step_km"] / steps["days"]
    return steps
