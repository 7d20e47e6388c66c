"""Running many seals: in batches, on threads, keeping a row for each trip and sums for the rest."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from haulout.errors import HauloutError, check_count
from haulout.landscapes.sphere import RADIUS_KM, wrap
from haulout.simulator.engine import arrays
from haulout.simulator.engine.arrays import TICKS, Seals, Tallies
from haulout.simulator.engine.draws import bits
from haulout.simulator.engine.schedule import advance
from haulout.simulator.engine.simulator import World
from haulout.support.threads import in_threads, progress, thread_count

BATCH_SEALS, BATCH_VALUES = 2048, 2_000_000
Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Run:
    """Plain arrays: `trips`, zone `visits` and `tracks` as columns, and the tallies. Times are days."""

    trips: Columns
    visits: Columns
    tracks: Columns
    tallies: Tallies


def seal_keys(seed: int, stream: str, seals: np.ndarray, trip: int = 0) -> np.ndarray:
    """The key of each seal's random numbers. It depends on nothing but these arguments."""
    root = np.random.SeedSequence([seed, zlib.crc32(stream.encode()), trip]).generate_state(1, np.uint64)
    return bits(root, seals.astype(np.uint64))


def check_size(world: World, seals: int, tracks: int) -> None:
    check_count("seals", seals)
    schedule, usual = world.schedule, world.model.observed["duration_days"].mean()
    trips = 1 + (np.ptp(schedule.season) / schedule.cycle_days if len(schedule.ashore) else 0)
    check_count("trips", seals * trips, "Simulate fewer seals or a shorter season.")
    check_count(
        "stored positions", min(tracks, seals) * trips * usual / world.model.step, "Keep fewer tracks.", least=0
    )


def run(world: World, seals: int, seed: int, *, stream: str = "", tracks: int = 0, threads: int | None = None) -> Run:
    """Move seals until every trip has ended."""
    check_size(world, seals, tracks)
    threads = min(thread_count(threads), -(-seals // 256))
    stored = world.rules.most_steps if min(tracks, BATCH_SEALS) * world.rules.most_steps > BATCH_VALUES else 0
    size = min(BATCH_SEALS, BATCH_VALUES // (1 + len(world.zones) + stored), -(-seals // threads))
    starts = iter(range(0, seals, size))  # Shared, so that each thread takes the next batch when it is free.
    with progress("Moving seals", seals) as done:

        def work(_: int) -> tuple[Tallies, list[tuple[int, tuple[Columns, ...]]]]:
            tallies, parts = world.new_tallies(), []
            for start in starts:
                ids = np.arange(start, min(start + size, seals))
                parts += [(start, part) for part in _season(world, ids, seed, stream, tracks, tallies)]
                done(len(ids))
            return tallies, parts

        try:
            results = in_threads(work, range(threads), threads)
        finally:
            list(starts)  # After an interrupt, this leaves the threads nothing more to do.
    parts = sorted((part for _, own in results for part in own), key=lambda part: part[0])
    return gather([part for _, part in parts], [tallies for tallies, _ in results])


def _season(
    world: World, ids: np.ndarray, seed: int, stream: str, tracks: int, tallies: Tallies
) -> Iterator[tuple[Columns, ...]]:
    """Each round of trips that some seals make."""
    schedule, trip = world.schedule, 0
    keys = seal_keys(seed, stream, ids)
    source, day = schedule.first_trips(keys)
    first_left = day
    while len(ids):
        seals = world.launch(keys, source, day, int((ids < tracks).sum()))
        advance(world.rules, world.sea, seals, tallies, 0, len(ids), np.inf)
        yield records(world, seals, ids, trip, source, first_left)
        if not len(schedule.ashore):
            return
        keys = seal_keys(seed, stream, ids, trip := trip + 1)
        source, day = schedule.later_trips(keys, source, seals.now["day"])
        again = (seals.now["outcome"] == arrays.RETURNED) & (day <= schedule.season[1])
        ids, keys, source, day, first_left = (values[again] for values in (ids, keys, source, day, first_left))


def records(
    world: World, seals: Seals, ids: np.ndarray, trip: int, source: np.ndarray, first_left: np.ndarray
) -> tuple[Columns, ...]:
    """What is kept of finished trips: their rows, their visits in days since `first_left`, and their tracks."""
    now, step = seals.now, world.model.step
    trips = {
        "seal": ids.astype(np.int32),
        "trip": np.full(len(ids), trip, np.int32),
        "source": source.astype(np.int32),
        "departure": now["departure"].copy(),
        "bearing": (np.degrees(np.arctan2(now["sin_bearing"], now["cos_bearing"])) % 360).astype("f4"),
        "range_km": (RADIUS_KM * np.arccos(np.clip(now["farthest"], -1, 1))).astype("f4"),
        "outcome": now["outcome"].astype(np.int8),
        "state_steps": (seals.clocks[:, :-2] // TICKS).astype(np.int32),
        "exposure": seals.clocks[:, -2] * step / world.sea.pressure_ticks,
        **{name: now[name].astype(np.int32) for name in ("steps", "slides", "waits")},
    }
    seal, zone = np.nonzero(seals.visits["seen"])
    visited = seals.visits[seal, zone]
    since = (now["departure"] - first_left)[seal]
    visits = {"seal": trips["seal"][seal], "zone": zone.astype(np.int16)}
    visits |= {
        "arrival_days": (visited["first"] * (step / TICKS) + since).astype("f4"),
        "departure_days": (visited["last"] * (step / TICKS) + since).astype("f4"),
        "residence_days": (visited["time"] * (step / TICKS)).astype("f4"),
    }

    steps = now["steps"][: len(seals.tracks)]
    seal = np.repeat(np.arange(len(steps)), steps + 1)
    row = np.arange(len(seal)) - np.searchsorted(seal, seal)
    stored, last = seals.tracks[seal, np.minimum(row, world.rules.most_steps - 1)], row == steps[seal]
    tracks = {
        name: np.where(last, now[name][seal], stored[name]).astype(stored[name].dtype)
        for name in ("lon", "lat", "state")
    }
    tracks |= {"lon": wrap(tracks["lon"]), "day": now["departure"][seal] + row * step}
    return trips, visits, tracks | {name: trips[name][seal] for name in ("seal", "trip")}


def gather(parts: list[tuple[Columns, ...]], tallies: list[Tallies]) -> Run:
    """Join records in the order of seal and trip, and add the tallies into the first."""
    tables, repeated = [], any(trips["trip"].any() for trips, _, _ in parts)
    for table in zip(*parts, strict=True):
        columns = {name: np.concatenate([part.pop(name) for part in table]) for name in list(table[0])}
        order = np.argsort(columns["seal"], kind="stable") if repeated else slice(None)
        tables.append({name: values[order] for name, values in columns.items()})
    for other in tallies[1:]:
        for total, part in zip(tallies[0][:-1], other[:-1], strict=True):
            total += part
    if (steps := tables[0]["steps"].sum()) >= 2**32 and tallies[0].use.sum() != 2 * steps:
        raise HauloutError("One map cell holds over four billion steps, too many to count. Use smaller cells.")
    if (missing := tallies[0].reads[-1, arrays.MISSING]) > steps / 1000:  # A few stragglers may outlast its dates.
        raise HauloutError(
            f"The pressure has no value at {missing / steps:.1%} of the seals' steps. It must cover their dates; "
            "and if its empty cells, and the sea beyond it, mean none, set missing = 0."
        )
    return Run(tables[0], tables[1], tables[2], tallies[0])
