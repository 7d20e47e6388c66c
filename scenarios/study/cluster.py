"""What runs on a Dask worker."""

import pickle
from typing import Any

import distributed

from haulout.scenarios.study.batch import packed_replicate


class PlanPlugin(distributed.WorkerPlugin):
    """Holds a study's plan on a worker."""

    def __init__(self, pickled: bytes) -> None:
        self.pickled = pickled

    def setup(self, worker: Any) -> None:
        self.plan = pickle.loads(self.pickled)


def run_on_worker(plugin: str, number: int) -> tuple[int, list[bytes]]:
    holder: Any = distributed.get_worker().plugins[plugin]
    return number, packed_replicate(holder.plan, number)
