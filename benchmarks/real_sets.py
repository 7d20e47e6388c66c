"""The real tracks on which maps are scored. They are read from HAULOUT_SHARED, by default ../shared."""

import os
from dataclasses import dataclass, field
from pathlib import Path

TRACKS = Path(os.environ.get("HAULOUT_SHARED", "../shared")) / "data/tracks"
ADELIE_COLONY = (-58.44, -62.18)


@dataclass(frozen=True)
class RealSet:
    file: str
    colony: tuple[float, float]
    where: dict[str, str] = field(default_factory=dict)

    @property
    def keywords(self) -> dict[str, object]:
        return {"tracks": TRACKS / self.file, "colony": self.colony, "where": self.where}


TWELVE_SETS = {
    "Southern elephant seals": RealSet("kerguelen_seals.csv", (70, -49)),
    "Adélie penguins, incubation": RealSet("adelie_day_first.csv", ADELIE_COLONY, {"Breed Stage": "incubation"}),
    "Adélie penguins, crèche": RealSet("adelie_day_first.csv", ADELIE_COLONY, {"Breed Stage": "creche"}),
    "Masked boobies, St Helena": RealSet("boobies_gps.csv.gz", (-5.73, -16.01)),
    "Elephant seal pups": RealSet("macquarie_pups_argos.csv.gz", (158.94, -54.50)),
    "Thick-billed murres": RealSet("murre.csv.gz", (-82.016, 62.948)),
    "Royal penguins": RealSet("royal_penguin.csv.gz", (158.923, -54.564)),
    "South American fur seals": RealSet("fur_seal.csv.gz", (-60.926, -52.170)),
    "Peruvian boobies": RealSet("peruvian_booby.csv.gz", (-77.266, -11.774)),
    "Masked boobies, Noronha": RealSet("masked_booby_noronha.csv.gz", (-32.382, -3.814)),
    "Masked boobies, Rapa Nui": RealSet("masked_booby_rapa_nui.csv.gz", (-109.453, -27.201)),
    "Northern giant petrels": RealSet("northern_giant_petrel.csv.gz", (37.858, -46.953)),
}
FURTHER_SETS = {
    "Adélie penguins, brood-guard": RealSet("adelie_day_first.csv", ADELIE_COLONY, {"Breed Stage": "brood-guard"}),
}
