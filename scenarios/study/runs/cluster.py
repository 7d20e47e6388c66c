"""Replicates on the workers of a Dask scheduler."""

import pickle
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from typing import cast

import distributed

from haulout.errors import HauloutError
from haulout.scenarios.study.plan import Plan
from haulout.scenarios.study.runs.replicate import replicate
from haulout.scenarios.study.runs.store import Store, archived
from haulout.support.threads import progress

TASKS_FOR_A_THREAD = 3  # at a time: enough to keep it busy, and few enough that results never pile up in memory
ANSWER_SECONDS = 5  # for a scheduler to answer, and to have a worker
RESTART_SECONDS = 30  # for a worker to come back, if all go during a run
POLL_SECONDS = 0.05


class PlanPlugin(distributed.WorkerPlugin):
    """Takes a plan to each worker once, including workers that join or restart later."""

    def __init__(self, plan: Plan) -> None:
        self._pickled = pickle.dumps(plan)

    def setup(self, worker: distributed.Worker) -> None:
        self.plan = pickle.loads(self._pickled)


def connect(scheduler: str) -> distributed.Client:
    """A client of a scheduler that has a worker."""
    try:
        client = distributed.Client(scheduler, timeout=ANSWER_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HauloutError(f"There is no Dask scheduler at {scheduler} ({error}).") from None
    try:
        client.wait_for_workers(1, timeout=ANSWER_SECONDS)
    except TimeoutError:
        client.close()
        raise HauloutError(f"The Dask scheduler at {scheduler} has no workers. Start some, and run again.") from None
    return client


def run_on_cluster(plan: Plan, store: Store, runs: list[int], scheduler: str) -> None:
    with connect(scheduler) as client, progress("Replicates", len(runs)) as done:
        plugin = f"haulout-{store.folder.name}-{client.id}"
        client.register_plugin(PlanPlugin(plan), name=plugin)
        try:
            for run, archives in _results(client, plugin, runs):
                store.put(run, archives)
                done(1)
        except distributed.KilledWorker as error:
            raise HauloutError(
                f"Workers keep dying, perhaps for lack of memory ({error}). Finished replicates are kept."
            ) from None
        except (OSError, CancelledError):
            raise HauloutError(
                f"The Dask scheduler at {scheduler} has stopped, or has lost its workers. Finished replicates are kept."
            ) from None
        finally:
            if client.status == "running":
                client.unregister_worker_plugin(plugin)


def _results(client: distributed.Client, plugin: str, runs: list[int]) -> Iterator[tuple[int, list[bytes]]]:
    """Each run as it finishes."""
    waiting = runs[::-1]
    running = distributed.as_completed(loop=client.loop)
    while waiting or running.count():
        while waiting and running.count() <= TASKS_FOR_A_THREAD * sum(client.nthreads().values()):
            running.add(client.submit(_on_worker, plugin, waiting.pop(), pure=False))
        while not running.has_ready():
            client.wait_for_workers(1, timeout=RESTART_SECONDS)
            time.sleep(POLL_SECONDS)
        yield next(running).result()


def _on_worker(plugin: str, run: int) -> tuple[int, list[bytes]]:
    plan = cast(PlanPlugin, distributed.get_worker().plugins[plugin]).plan
    return run, archived(replicate(plan, run))
