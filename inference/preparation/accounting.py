"""Saying why each fix, and each animal, is on no trip."""

import pandas as pd

from haulout.inference.preparation.cutting import Cut
from haulout.inference.preparation.findings import AnimalsElsewhere, AnimalsWithoutTrips, RecordsCut
from haulout.inference.preparation.places.haul_outs import during
from haulout.inference.preparation.rules import TRIP_RADII
from haulout.inference.reading import reasons
from haulout.inference.reading.reasons import leave_out, usable
from haulout.support.findings import Finding


def account_for_rows(fixes: pd.DataFrame, trips: pd.DataFrame, cut: Cut) -> list[Finding]:
    """Give a reason to the usable fixes that are on no trip, and name the animals that lost some or all of theirs."""
    off_trips = fixes.loc[_off_trips(fixes, trips, cut.step_days), ["animal_id", "time", "lon", "lat"]]
    far_out = ~during(cut.rests, off_trips) & (cut.homes.km(off_trips) > TRIP_RADII * cut.radius_km)
    leave_out(fixes, far_out, reasons.BRIEF_EXCURSION)
    leave_out(fixes, ~off_trips["animal_id"].isin(trips["animal_id"].unique()), reasons.NO_TRIP)
    leave_out(fixes, ~far_out, reasons.ASHORE)

    fates = fixes.loc[fixes["reason"] != reasons.NOT_SELECTED, ["animal_id", "reason"]].drop_duplicates().dropna()
    animals = fates.groupby("reason")["animal_id"].agg(sorted)
    elsewhere = animals.get(reasons.OTHER_COLONY, [])
    without_trips = sorted(set(fates["animal_id"]) - set(trips["animal_id"]) - set(elsewhere))
    findings: list[Finding] = [
        RecordsCut(reason, list(animals[reason]))
        for reason in (reasons.BEFORE_RELEASE, reasons.AFTER_RECOVERY, reasons.TAG_STOPPED)
        if reason in animals
    ]
    if len(elsewhere):
        findings.append(AnimalsElsewhere(list(elsewhere)))
    if without_trips:
        findings.append(AnimalsWithoutTrips(without_trips))
    return findings


def _off_trips(fixes: pd.DataFrame, trips: pd.DataFrame, step_days: float) -> pd.Index:
    """The usable fixes that are more than half a step from any trip."""
    margin = pd.Timedelta(days=step_days / 2)
    spans = trips[["animal_id"]].assign(time=(trips["start"] - margin).dt.as_unit("us"), end=trips["end"] + margin)
    remaining = fixes.loc[usable(fixes), ["animal_id", "time"]].sort_values("time")
    latest_trip = pd.merge_asof(remaining, spans.sort_values("time"), on="time", by="animal_id")
    return remaining.index[~(remaining["time"] <= latest_trip["end"].set_axis(remaining.index))]
