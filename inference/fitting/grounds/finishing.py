"""Finishing the trips whose tags fell silent. A silent tag is not a kind of trip."""

import numpy as np

from haulout.inference.fitting.grounds.cutting import DECIMALS
from haulout.inference.model.grounds.itinerary import Itinerary, ranges_of


def finish_trips(tracked: list[Itinerary], complete: list[Itinerary]) -> list[Itinerary]:
    """Give each unfinished trip the rest of the `complete` one that was most like it, of those that got as far.

    That is the one with a ground at the most similar place and time since departure, by their ratios. If none got as
    far, the trip stays as it is, and simulated animals stop where it does.
    """
    if not complete:
        return tracked
    joints = [(trip, number) for trip in complete for number in range(len(trip.grounds) - 1)]
    places = np.concatenate([trip.places[1:-1] for trip in complete])
    days = np.concatenate([trip.days[1:-1] for trip in complete])
    ranges_km = ranges_of(complete).repeat([len(trip.grounds) - 1 for trip in complete])

    def finished(trip: Itinerary) -> Itinerary:
        got_as_far = ranges_km >= trip.grounds[-1].km
        if trip.returns or trip.lands or not got_as_far.any():
            return trip
        unlikeness = np.hypot(np.abs(np.log(places / trip.places[-1])), np.log(days / trip.duration_days))
        return _joined(trip, *joints[np.where(got_as_far, unlikeness, np.inf).argmin()])

    return [finished(trip) for trip in tracked]


def _joined(trip: Itinerary, donor: Itinerary, joint: int) -> Itinerary:
    """A trip, and then a donor's grounds after the `joint`, turned so that the joint is on the trip's last bearing."""
    turn = trip.grounds[-1].bearing - donor.grounds[joint].bearing
    rest = [
        ground.changed(bearing=round((ground.bearing + turn) % 360, DECIMALS)) for ground in donor.grounds[joint + 1 :]
    ]
    return Itinerary(grounds=trip.grounds + rest)
