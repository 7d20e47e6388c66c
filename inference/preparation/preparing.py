"""Raw tag files to clean trips, with an account of every row."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from haulout.errors import HauloutError
from haulout.inference.preparation.colony import check_colony, parse_colony, propose_colony
from haulout.inference.preparation.filtering import error_axes
from haulout.inference.preparation.regular import choose_step, clean, regularise
from haulout.inference.preparation.trips import Rules, describe, split
from haulout.inference.reading.fixes import read_fixes
from haulout.inference.reading.reasons import audit, leave_out
from haulout.options.groups import PreparingOptions
from haulout.options.sources import Position, TrackSource
from haulout.support.findings import Result, counted
from haulout.support.times import parse_duration, spell_duration

TRACK_COLUMNS = ["animal_id", "trip_id", "time", "lon", "lat"]
RADIUS = "ashore_radius_km"  # Carried in the tracks, so that reading them back finds the same trips complete.


@dataclass(frozen=True, repr=False, eq=False)
class Prepared(Result):
    """Trips at a regular step.

    Attributes
    ----------
    tracks
        animal_id, trip_id, time (UTC), lon, lat, standard errors in km and the file's own columns.
        Positions are empty in long gaps.
    trips
        One row for each trip.
    audit
        Every input row: `used`, or the `reason` why not.
    notes
        What was chosen from the data, in words.
    """

    tracks: pd.DataFrame
    trips: pd.DataFrame
    audit: pd.DataFrame
    colony: tuple[float, float]
    step_days: float
    radius_km: float
    notes: tuple[str, ...]

    @property
    def filtered(self) -> bool:
        return "se_east_km" in self.tracks

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "colony": list(self.colony),
            "step_hours": self.step_days * 24,
            "animals": int(self.trips["animal_id"].nunique()),
            "trips": len(self.trips),
            "complete_trips": int(self.trips["complete"].sum()),
            "rows": len(self.audit),
            "rows_left_out": self.audit.loc[~self.audit["used"], "reason"].value_counts().to_dict(),
            "notes": list(self.notes),
        }

    @property
    def headline(self) -> list[str]:
        figures, selected = self.summary, self.audit[self.audit["reason"] != "not selected"]
        found = (
            f"{counted(figures['animals'], 'animal')}, {counted(figures['trips'], 'trip')} "
            f"({figures['complete_trips']} complete) at steps of {spell_duration(self.step_days)}; "
            f"{(~selected['used']).sum():,} of {len(selected):,} "
            f"{'selected ' * (len(selected) < len(self.audit))}rows left out."
        )
        return [found, *self.notes]

    @property
    def main_table(self) -> pd.DataFrame:
        return self.trips


def prepare_tracks(tracks: TrackSource, colony: "Position | None", options: PreparingOptions) -> Prepared:
    """Read, filter and split tag data."""
    place = None if colony is None else parse_colony(colony)
    if isinstance(tracks, Prepared):
        if any(PreparingOptions.within(options).as_table().values()) or place not in (None, tracks.colony):
            raise HauloutError("These tracks are already prepared. Give the options for reading them to prepare().")
        return tracks
    radius_km, shortest_trip = options.radius_km, options.shortest_trip
    step_days = None if options.step is None else parse_duration(options.step, "step")
    fixes = read_fixes(tracks, options)
    if radius_km or shortest_trip:  # Rules for splitting were given, so any trips in the file are set aside.
        fixes = fixes.drop(columns=["trip_id", RADIUS], errors="ignore")
    cleaned, notes = clean(fixes), [_columns_note(fixes)]
    if RADIUS in fixes:
        radius_km = float(fixes[RADIUS].max())
    if place is None:
        place = propose_colony(cleaned.fixes)
        notes.append(
            f"No colony was given. The tracks begin near {place[0]:g},{place[1]:g}, so that was used: check it."
        )
    check_colony(cleaned.fixes, place)
    rules = Rules.from_data(cleaned.fixes, place, float(np.median(error_axes(cleaned.fixes)[:, 0])), radius_km)
    if shortest_trip is not None:
        rules = replace(rules, shortest_days=parse_duration(shortest_trip, "shortest trip"), far_km=np.inf)

    step_days = step_days or choose_step(cleaned, rules.usual_days)
    regular = regularise(cleaned, step_days)
    if "trip_id" in regular:
        notes.append("The file's own trips were kept.")
    else:
        regular = split(regular, place, rules, step_days, whole=cleaned.stands_at(step_days))
        notes.append(
            f"Animals count as ashore within {rules.radius_km:g} km of the colony. A trip goes twice as far, and "
            f"lasts at least {spell_duration(rules.shortest_days)}"
            + (f" or passes {rules.far_km:g} km." if not shortest_trip else ".")
        )
    if regular.empty:
        raise HauloutError(
            f"No trips were found at steps of {spell_duration(step_days)}. {notes[-1]} Check the colony and step."
        )
    if not cleaned.stands_at(step_days):
        notes.append(
            f"Fixes were filtered, after leaving out those that imply over {cleaned.speed_limit / 24:.0f} km/h."
        )
    trips = describe(regular, place, rules.radius_km)
    _leave_out_ashore(fixes, trips, step_days)
    if unused := sorted(
        set(fixes.loc[fixes["reason"] != "not selected", "animal_id"].dropna().unique()) - set(trips["animal_id"])
    ):
        notes.append(f"Too short to use, or never on a trip: {', '.join(unused)}.")
    regular[RADIUS] = rules.radius_km
    columns = TRACK_COLUMNS + [column for column in regular.columns if column not in TRACK_COLUMNS]
    return Prepared(regular[columns], trips, audit(fixes), place, step_days, rules.radius_km, tuple(notes))


def _columns_note(fixes: pd.DataFrame) -> str:
    roles = fixes.attrs["columns"]
    animals = f"Animals are named by '{roles['animal']}'" if "animal" in roles else "Each file is one animal"
    return animals + (
        "; with no Argos classes, positions count as precise." if (fixes["quality"] == "G").all() else "."
    )


def _leave_out_ashore(fixes: pd.DataFrame, trips: pd.DataFrame, step_days: float) -> None:
    usable = fixes.loc[fixes["reason"] == "", ["animal_id", "time"]].sort_values("time")
    margin = pd.Timedelta(days=step_days / 2)
    spans = trips[["animal_id"]].assign(time=(trips["start"] - margin).dt.as_unit("us"), end=trips["end"] + margin)
    end = pd.merge_asof(usable, spans.sort_values("time"), on="time", by="animal_id")["end"].set_axis(usable.index)
    leave_out(fixes, ~fixes["animal_id"].isin(trips["animal_id"]), "animal has no trip")
    leave_out(fixes, ~(usable["time"] <= end), "ashore or between trips")
