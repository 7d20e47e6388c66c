"""One run of a model, as Mesa's controls see it."""

import threading

from haulout.inference.model.fitted import Model
from haulout.scenarios.app.history import History
from haulout.scenarios.app.recipe import Recipe

FRAMES_A_TRIP = 40
MOST_STEPS_A_FRAME = 99  # where Mesa's slider ends


class Run:
    """A model with its history.

    Mesa's controls step this, and make a new one on Reset. They never meet the model's own constructor, which may
    therefore have any signature.
    """

    def __init__(self, recipe: Recipe, **settings: float) -> None:
        self.settings = {name: slider.start for name, slider in recipe.sliders.items()} | settings
        self.model = recipe.make(self.settings)
        self.history = History(self.model)
        self.lock = threading.Lock()  # The page may be drawn while another thread plays.

    def step(self) -> None:
        with self.lock:
            if self.running:
                self.model.step()
                self.history.record()

    @property
    def running(self) -> bool:
        return self.model.running

    @property
    def steps(self) -> int:
        return self.model.steps

    time = steps  # what Mesa 3.5 shows in their place


def steps_a_frame(fitted: Model) -> int:
    """Enough to watch a usual trip and the rest after it in some seconds. Mesa's slider has only odd numbers."""
    days = fitted.observed[["duration_days", "ashore_days"]].astype(float).median().sum()
    return min(round(days / fitted.step / FRAMES_A_TRIP) | 1, MOST_STEPS_A_FRAME)
