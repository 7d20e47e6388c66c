"""Running a study's replicates on threads or on Dask, and keeping each as it finishes."""

import hashlib
import io
import pickle
import shutil
import tempfile
import weakref
import zipfile
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from haulout.errors import HauloutError
from haulout.scenarios.output.files import writing
from haulout.scenarios.study.plan import Plan
from haulout.scenarios.study.replicate import replicate
from haulout.simulator.engine.population import Columns
from haulout.support.threads import in_threads, progress


class Store:
    """Finished replicates, in a folder named after everything that they depend on."""

    def __init__(self, parent: Path | None, plan: Plan) -> None:
        if parent is None:
            parent = Path(tempfile.mkdtemp(prefix="haulout-"))
            weakref.finalize(self, shutil.rmtree, parent, ignore_errors=True)
        self.folder, self._scenarios = parent / _fingerprint(plan), len(plan.cases)
        self.stale = [path for path in parent.glob("[0-9a-f]" * 32) if path != self.folder]

    def _path(self, number: int, scenario: int) -> Path:
        return self.folder / str(number) / f"{scenario}.npz"

    def has(self, number: int) -> bool:
        """Whether a replicate is there and whole. A crash can leave one that is not."""
        try:
            for scenario in range(self._scenarios):
                with zipfile.ZipFile(self._path(number, scenario)) as archive:
                    if archive.testzip():
                        return False
        except (OSError, zipfile.BadZipFile):
            return False
        return True

    def put(self, number: int, packed: list[bytes]) -> None:
        with writing(self.folder):
            self._path(number, 0).parent.mkdir(parents=True, exist_ok=True)
            for scenario, content in enumerate(packed):
                self._path(number, scenario).write_bytes(content)

    def get(self, number: int, scenario: int, *names: str) -> Columns:
        with np.load(self._path(number, scenario)) as stored:
            return {name: stored[name] for name in names}

    def drop_stale(self) -> None:
        for path in self.stale:
            shutil.rmtree(path, ignore_errors=True)


def run_batch(plan: Plan, store: Store, threads: int | None, scheduler: Any) -> int:
    """Run the replicates that the store lacks. Returns how many it already had."""
    total = plan.steady + plan.resampled
    numbers = [number for number in range(total) if not store.has(number)]
    if scheduler is None:
        in_threads(lambda number: store.put(number, packed_replicate(plan, number)), numbers, threads, "Replicates")
    elif numbers:
        with progress("Replicates", len(numbers)) as done:
            _on_dask(plan, store, numbers, scheduler, done)
    return total - len(numbers)


def packed_replicate(plan: Plan, number: int) -> list[bytes]:
    """A replicate as one NumPy archive for each scenario."""
    archives = []
    for arrays in replicate(plan, number):
        np.savez(buffer := io.BytesIO(), **arrays)  # type: ignore[arg-type]
        archives.append(buffer.getvalue())
    return archives


def _on_dask(plan: Plan, store: Store, numbers: list[int], scheduler: Any, done: Callable[[int], None]) -> None:
    """A plugin takes the plan to each worker once, including workers that join or restart later."""
    try:
        import distributed
    except ImportError:
        raise HauloutError('A scheduler needs Dask. Install haulout with its "dask" extra.') from None
    from haulout.scenarios.study.cluster import PlanPlugin, run_on_worker

    try:
        client = distributed.Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HauloutError(f"There is no Dask scheduler at {scheduler} ({error}).") from None
    with client:
        name = f"haulout-{store.folder.name}-{client.id}"
        client.register_plugin(PlanPlugin(pickle.dumps(plan)), name=name)
        try:
            # A few tasks at a time for each thread, so that results never pile up in memory.
            waiting, running = iter(numbers), distributed.as_completed(loop=client.loop)

            def top_up() -> None:
                while (
                    running.count() < 3 * sum(client.nthreads().values()) + 1
                    and (number := next(waiting, None)) is not None
                ):
                    running.add(client.submit(run_on_worker, name, number, pure=False))

            top_up()
            for future in running:
                store.put(*future.result())
                done(1)
                top_up()
        except distributed.KilledWorker as error:
            raise HauloutError(
                f"Workers keep dying, perhaps for lack of memory ({error}). Finished replicates are kept."
            ) from None
        finally:
            client.unregister_worker_plugin(name)


def _fingerprint(plan: Plan) -> str:
    """A hash of the arrays and settings that replicates read, so that no change to any input can go unnoticed."""
    digest = hashlib.sha256()
    seen: dict[int, tuple[np.ndarray, bytes]] = {}

    def add(value: Any) -> None:
        if isinstance(value, np.ndarray):
            if id(value) not in seen:
                seen[id(value)] = value, hashlib.sha256(np.ascontiguousarray(value).view(np.uint8).data).digest()
            digest.update(seen[id(value)][1])
        elif isinstance(value, tuple | list):
            for item in value:
                add(item)
        else:
            digest.update(repr(value).encode())

    study = plan.study
    add([version("haulout"), study.seed, study.seals, study.season_share, plan.steady, len(plan.zones)])
    for source in plan.sources:
        add(source.model.model_dump_json(exclude={"layers": True, "place": {"land"}}))
        if source.problem:
            design = source.problem.design
            add([design.features, design.observed, design.opening, design.known])
    for case in plan.cases.values():
        add([case.source, case.coefficients, case.sizes, case.closed])
        for world in case.worlds.values():
            add([world.rules, world.sea, world.ocean.starts, world.departures.model_dump_json()])
    return digest.hexdigest()[:32]
