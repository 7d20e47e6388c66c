"""Small models for the Mesa tests, and ways to compare their results."""

import pandas as pd
from builders import model_with_grounds, out_and_back, toy_model, zones_of

from haulout import Seal, SealModel
from haulout.inference.model.parts.life import Life

ISLAND = zones_of(island=(10.5, -20.5, 11, -19.5))
WITHOUT_GROUNDS = toy_model(land=ISLAND)
WITH_GROUNDS = model_with_grounds(
    out_and_back(200, 270), out_and_back(160, 90, 6), out_and_back(120, 0, 3), land=ISLAND, blur=(10, 0.1)
).changed(life=Life(rhythm=4, fidelity=0.9))
WESTWARDS = model_with_grounds(out_and_back(200, 270))  # 5 days out, 10 there and 5 back, at 4 steps a day
ZONES = zones_of(west=(8, -22, 9.5, -19), all=(0, -30, 20, -10))
OPTIONS = {"zones": ZONES, "cell_km": 14, "extent_km": 700, "seed": 3}
SEASON = {"repeat": True, "departure": "2020-03-01", "until": "2020-06-01"}
TOGETHER = {"departure": "2020-03-01"}


class Plain(Seal):
    def step(self):
        super().step()


def westwards(seals=20, kind=SealModel, steps=0, **options):
    """Seals that leave together for one ground."""
    return stepped(kind(WESTWARDS, seals, **OPTIONS | TOGETHER | options), steps)


def stepped(model, steps):
    for _ in range(steps):
        model.step()
    return model


def finished(model):
    model.run_model()
    return model.results()


def identical(a, b):
    for table in ("trips", "visits", "zones", "tracks", "timing", "attendance"):
        pd.testing.assert_frame_equal(getattr(a, table), getattr(b, table), check_exact=True)
    assert a.utilisation.identical(b.utilisation)
    assert (a.runs[0].daily == b.runs[0].daily).all()
