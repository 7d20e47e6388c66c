"""Rebuild the bundled model: python benchmarks/refit_kerguelen.py [TRACKS]. By default it downloads the tracks."""

import json
import sys
from pathlib import Path

import haulout

CREDIT = (
    "The fit is haulout's own; the tracks, of 15 southern elephant seals from Kerguelen, are those of Michelot et "
    "al. 2017."
)

if __name__ == "__main__":
    fit = haulout.fit(sys.argv[1] if sys.argv[1:] else haulout.download_kerguelen(), (70, -49))
    values = json.loads(
        fit.model.changed(credit=CREDIT).to_json(), parse_float=lambda text: float(f"{float(text):.8g}")
    )
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in values.items())
    (Path(__file__).parents[1] / "inference/model/presets/kerguelen.json").write_text(f"{{\n{lines}\n}}\n")
    print(fit)
