"""Raw tag files to clean trips, with an account of every row."""

from dataclasses import dataclass

import pandas as pd

from haulout.errors import HauloutError
from haulout.inference.preparation import stored
from haulout.inference.preparation.accounting import account_for_rows
from haulout.inference.preparation.colony import LonLat, parse_colony
from haulout.inference.preparation.cutting import as_stored, cut_trips
from haulout.inference.preparation.findings import (
    TripsFound,
)
from haulout.inference.preparation.summaries import describe
from haulout.inference.reading import reasons
from haulout.inference.reading.fixes import read_fixes
from haulout.inference.reading.reasons import audit
from haulout.options.groups import PreparingOptions
from haulout.options.sources import Position, TrackSource
from haulout.support.findings import Finding, Result, Summary, sentences
from haulout.support.times import parse_duration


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
    colony
        Its longitude and latitude.
    step_days
        The time between the rows of a trip.
    radius_km
        An animal this near the colony is ashore.
    choices
        What was chosen from the data. `notes` has the same in words.
    """

    tracks: pd.DataFrame
    trips: pd.DataFrame
    audit: pd.DataFrame
    colony: LonLat
    step_days: float
    radius_km: float
    choices: tuple[Finding, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        """What was chosen from the data, in words."""
        return tuple(sentences(self.choices))

    @property
    def filtered(self) -> bool:
        """Whether the positions are the filter's estimates, rather than the fixes themselves."""
        return "se_east_km" in self.tracks

    @property
    def summary(self) -> Summary:
        found = self._trips_found()
        return {
            "colony": list(self.colony),
            "step_hours": self.step_days * 24,
            "animals": found.animals,
            "trips": found.trips,
            "complete_trips": found.complete_trips,
            "rows": found.selected_rows,
            "rows_left_out": reasons.counts(self.audit),
            "notes": list(self.notes),
        }

    @property
    def headline(self) -> list[Finding]:
        return [self._trips_found(), *self.choices]

    @property
    def main_table(self) -> pd.DataFrame:
        return self.trips

    def _trips_found(self) -> TripsFound:
        selected = self.audit["reason"] != reasons.NOT_SELECTED
        return TripsFound(
            animals=int(self.trips["animal_id"].nunique()),
            trips=len(self.trips),
            complete_trips=int(self.trips["complete"].sum()),
            step_days=self.step_days,
            rows=len(self.audit),
            selected_rows=int(selected.sum()),
            rows_left_out=int((selected & ~self.audit["used"]).sum()),
        )


def prepare_tracks(tracks: TrackSource, colony: "Position | None", options: PreparingOptions) -> Prepared:
    """Read, filter and split tag data. Tracks that are already prepared come back as they are."""
    place = None if colony is None else parse_colony(colony)
    if isinstance(tracks, Prepared):
        _refuse_to_prepare_again(tracks, place, options)
        return tracks
    step_days = None if options.step is None else parse_duration(options.step, "step")
    shortest_days = None if options.shortest_trip is None else parse_duration(options.shortest_trip, "shortest trip")

    fixes, choices = read_fixes(tracks, options)
    radius_km = options.radius_km
    cut = None
    if stored.is_stored(fixes):
        place = place or stored.stored_colony(fixes)
        if not (radius_km or shortest_days):
            radius_km = stored.stored_radius_km(fixes)
            cut = as_stored(fixes, place, radius_km, step_days)
    if options.radius_km or shortest_days:  # The user's rules for cutting trips overrule the file's trips.
        fixes = fixes.drop(columns="trip_id", errors="ignore")
    cut = cut or cut_trips(fixes, place, radius_km, step_days, shortest_days)

    trips = describe(cut.tracks, cut.colony, cut.radius_km)
    left_out = account_for_rows(fixes, trips, cut.colony, cut.radius_km, cut.step_days)
    return Prepared(
        tracks=stored.to_store(cut.tracks, cut.colony, cut.radius_km),
        trips=trips,
        audit=audit(fixes),
        colony=cut.colony,
        step_days=cut.step_days,
        radius_km=cut.radius_km,
        choices=(*choices, *cut.choices, *left_out),
    )


def _refuse_to_prepare_again(prepared: Prepared, colony: LonLat | None, options: PreparingOptions) -> None:
    options_given = any(PreparingOptions.within(options).as_table().values())
    if options_given or colony not in (None, prepared.colony):
        raise HauloutError("These tracks are already prepared. Give the options for reading them to prepare().")
