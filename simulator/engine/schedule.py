"""The one compiled function that moves seals."""

import math
from typing import Any

import numpy as np

from haulout.inference.model.terms import map_position
from haulout.landscapes.rasters.fields import value_at
from haulout.simulator.engine import arrays, crossings
from haulout.simulator.engine.arrays import AT_SEA, EXPOSURE, EXPOSURE_IN_WINDOW, TICKS, Rules, Sea, Seals, Tallies
from haulout.simulator.engine.coast import avoid_land, rests
from haulout.simulator.engine.lanes import LANES, lane, load, new_lanes, store
from haulout.simulator.engine.step import draw, pull, random_pair, sense, switch, take_on_state, travel
from haulout.support.compiling import compiled, inlined

STUCK_STEPS = 10  # slides or waits in a row, at the time limit


@compiled
def advance(rules: Rules, sea: Sea, seals: Seals, tallies: Tallies, first: int, stop: int, until: float) -> int:
    """Move seals `first` to `stop` through every step that begins before the day `until`. Returns how many are left.

    Several seals go through each stage of a step together. The stages without a branch run on every lane, empty or
    not, as vector instructions; so a seal meets the same arithmetic whatever its company.
    """
    lanes: Any = new_lanes()  # type: ignore[call-arg]
    around, left = sea.around, 0
    for k in range(LANES):
        lane(lanes, k)["seal"] = -1
    while True:
        moving = 0
        for k in range(LANES):
            seal = lane(lanes, k)
            while seal["seal"] < 0 or seal["outcome"] != AT_SEA or seal["day"] >= until:
                if seal["seal"] >= 0:
                    _change_zones(rules, sea, seals, tallies, seal)
                    store(lanes, k, seals.words[seal["seal"]])
                    left, seal["seal"] = left + (seal["outcome"] == AT_SEA), -1
                while first < stop and _idle(seals.now[first], until):
                    left, first = left + (seals.now[first]["outcome"] == AT_SEA), first + 1
                if first == stop:
                    break
                load(lanes, k, seals.words[first])
                seal["seal"], first = first, first + 1
                _change_zones(rules, sea, seals, tallies, seal)
                take_on_state(rules, seal)
                _begin_step(sea, seal)
            else:
                moving += 1
                if seal["chance"] < seal["restless"] and seal["steps"]:
                    switch(rules, seal, seals.covariates[seal["seal"]], around, tallies)
                if seal["attentive"]:
                    sense(rules, seal, seals.covariates[seal["seal"]], around, tallies.reads)
        if not moving:
            return left
        for k in range(LANES):
            pull(lane(lanes, k), around)
            draw(rules, lane(lanes, k), 0)
            travel(lane(lanes, k), True)
        for k in range(LANES):
            seal = lane(lanes, k)
            if seal["seal"] >= 0:
                if seal["km"] < sea.clearance_km[np.uint32(seal["y"]), np.uint32(seal["x"])] and not rests(rules, seal):
                    seal["away"], seal["blocked"] = 1, 0
                else:
                    avoid_land(rules, sea, seal)
        for k in range(LANES):
            _locate(rules, sea, lane(lanes, k))
        for k in range(LANES):
            if lane(lanes, k)["seal"] >= 0:
                _tally(rules, sea, seals, tallies, lane(lanes, k))
        for k in range(LANES):
            _end_step(rules, sea, lane(lanes, k))
            _begin_step(sea, lane(lanes, k))


@inlined
def _idle(seal: Any, until: float) -> bool:
    return (seal["outcome"] != AT_SEA or seal["day"] >= until) and not seal["placed"]


@inlined
def _begin_step(sea: Sea, seal: Any) -> None:
    seal["chance"], seal["spare"] = random_pair(seal, 0)
    seal["x"], seal["y"] = map_position(seal, sea.around)


@inlined
def _locate(rules: Rules, sea: Sea, seal: Any) -> None:
    """Find the step on the map. It counts at a random point along it, which maps time without bias on any cells."""
    height, width = sea.clearance_km.shape
    x = (seal["lon"] + seal["d_lon"] - sea.around.west) * sea.around.per_lon
    y = (seal["lat"] + seal["d_lat"] - sea.around.south) * sea.around.per_lat
    along = (seal["spare"] + 0.5) / 2**32
    seal["new_x"], seal["new_y"], seal["along"] = x, y, along
    seal["inside"] = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    seal["counted_x"], seal["counted_y"] = seal["x"] + along * (x - seal["x"]), seal["y"] + along * (y - seal["y"])
    column = np.floor(seal["counted_x"])
    column += width * (column < 0) - width * (column >= width)
    seal["counted_cell"] = np.int64(np.floor(seal["counted_y"]) * width + column)
    seal["counted_day"] = np.int64(seal["day"] + along * rules.step_days - sea.first_day)


@inlined
def _tally(rules: Rules, sea: Sea, seals: Seals, tallies: Tallies, seal: Any) -> None:
    i, around, day = np.uint64(seal["seal"]), sea.around, np.uint64(seal["counted_day"])
    if not seal["inside"]:
        if not (sea.wraps and 0 <= seal["new_y"] < len(sea.clearance_km)):
            seal["outcome"], seal["d_lon"], seal["d_lat"] = arrays.LEFT_GRID, 0.0, 0.0
            return
        seal["d_lon"] -= math.copysign(360, seal["d_lon"])
    cell = tallies.use[np.uint64(seal["counted_cell"])]
    cell[sea.months[day]] += 1
    cell[np.uint64(12) + seal["state"]] += 1
    if seal["seal"] < len(seals.tracks):
        position = seals.tracks[i, seal["steps"]]
        position["lon"], position["lat"], position["state"] = seal["lon"], seal["lat"], seal["state"]
    exposure = in_window = 0
    if sea.pressure >= 0:
        lon, lat = around.west + seal["counted_x"] / around.per_lon, around.south + seal["counted_y"] / around.per_lat
        pressure = value_at(around.fields, sea.pressure, lon, lat, seal["day"] + seal["along"] * rules.step_days)
        if pressure == pressure:
            exposure = int(pressure * sea.pressure_ticks + 0.5)
            in_window = exposure * sea.window[day]
        else:
            tallies.reads[-1, arrays.MISSING] += 1
    line = seal["x"], seal["y"], seal["new_x"], seal["new_y"]
    if len(sea.zones.edges) and crossings.near_edge(sea.zones, line):
        book = _book(rules, sea, seals, tallies, seal)
        crossings.cross(sea.zones, line, book, seal["state"], (seal["along"], exposure, in_window))
    seals.clocks[i, seal["state"]] += TICKS
    if exposure:
        seals.clocks[i, EXPOSURE] += exposure
        seals.clocks[i, EXPOSURE_IN_WINDOW] += in_window


@inlined
def _end_step(rules: Rules, sea: Sea, seal: Any) -> None:
    seal["lon"], seal["lat"] = seal["lon"] + seal["d_lon"], seal["lat"] + seal["d_lat"]
    seal["sin_lat"], seal["cos_lat"] = seal["new_sin_lat"], seal["new_cos_lat"]
    seal["sin_gap"], seal["cos_gap"] = seal["new_sin_gap"], seal["new_cos_gap"]
    seal["east"], seal["north"] = seal["new_east"], seal["new_north"]
    nearness = seal["sin_lat"] * sea.around.sin_colony + seal["cos_lat"] * sea.around.cos_colony * seal["cos_gap"]
    seal["farthest"] = nearness if nearness < seal["farthest"] else seal["farthest"]
    seal["steps"] += seal["outcome"] != arrays.LEFT_GRID
    seal["days"] = seal["steps"] * rules.step_days
    seal["day"] = seal["departure"] + seal["days"]
    late = (seal["steps"] >= rules.most_steps) & (seal["outcome"] == AT_SEA)
    seal["outcome"] += late * (arrays.STUCK if seal["blocked"] >= STUCK_STEPS else arrays.TIME_LIMIT)


@inlined
def _change_zones(rules: Rules, sea: Sea, seals: Seals, tallies: Tallies, seal: Any) -> None:
    """Leave every zone when a trip ends, and look them up afresh when a seal has been put somewhere."""
    if seal["placed"] or seal["outcome"] != AT_SEA:
        book = _book(rules, sea, seals, tallies, seal)
        crossings.leave_all(book)
        if seal["outcome"] == AT_SEA:
            _begin_step(sea, seal)
            crossings.enter_all(sea.zones, seal["x"], seal["y"], book)
        seal["placed"] = 0


@inlined
def _book(rules: Rules, sea: Sea, seals: Seals, tallies: Tallies, seal: Any) -> Any:
    """What is needed to record one seal's crossings."""
    timing = seal["steps"], seal["departure"] - sea.first_day, rules.step_days
    return timing, seals.visits[seal["seal"]], seals.clocks[seal["seal"]], tallies.zone_clocks, tallies.occupancy
