"""A layer, drawn under the seals."""

import math

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap, Normalize
from PIL import Image

from haulout.simulator.agents.seal_model import SealModel

SHADES = ListedColormap(colormaps["bone_r"](np.linspace(0, 0.3, 256)))  # pale and grey, so that the seals stand out


class Shading:
    """Its scale only ever widens, so that a fall in the layer shows as one."""

    def __init__(self, model: SealModel, name: str) -> None:
        self._layer = model.layers[name]
        self.name = name
        self.low = math.inf
        self.high = -math.inf

    def draw(self, lon: np.ndarray, lat: np.ndarray) -> Image.Image:
        """A picture of its values at a view's pixels, which is clear where it has none."""
        values = np.ma.masked_invalid(self._layer.at(lon, lat))
        if values.count():
            self.low = min(self.low, float(values.min()))
            self.high = max(self.high, float(values.max()))
            values = Normalize(self.low, self.high)(values) if self.low < self.high else values * 0 + 1.0
        return Image.fromarray(SHADES(values[::-1], bytes=True))
