"""Running the replicates of a study that its store lacks, on threads or on a cluster."""

from importlib.util import find_spec

from haulout.errors import HauloutError
from haulout.scenarios.study.plan import Plan
from haulout.scenarios.study.runs.replicate import replicate
from haulout.scenarios.study.runs.store import Store, archived
from haulout.support.threads import in_threads


def check_scheduler(scheduler: str) -> None:
    """Refuse a scheduler that could run nothing, before any time goes into fitting."""
    if find_spec("distributed") is None:
        raise HauloutError('A scheduler needs Dask. Install haulout with its "dask" extra.')
    from haulout.scenarios.study.runs.cluster import connect

    connect(scheduler).close()


def run_batch(plan: Plan, store: Store, threads: int | None, scheduler: str | None) -> int:
    """Returns how many runs the store already had."""
    missing = [run for run in plan.runs if not store.has(run)]
    if scheduler is None:
        in_threads(lambda run: store.put(run, archived(replicate(plan, run))), missing, threads, "Replicates")
    elif missing:
        from haulout.scenarios.study.runs.cluster import run_on_cluster

        run_on_cluster(plan, store, missing, scheduler)
    return len(plan.runs) - len(missing)
