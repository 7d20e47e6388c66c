"""A layer's settings."""

import pytest

from haulout import HauloutError
from haulout.landscapes.rasters.layers import Layer


def test_text_gives_a_file_a_variable_and_settings(tmp_path):
    layer = Layer.of("year=2020/ice.nc:icec, contour=0.15,smooth=false", folder=tmp_path)
    assert layer == Layer(files=[tmp_path / "year=2020/ice.nc"], variable="icec", contour=0.15, smooth=False)


def test_text_may_give_settings_alone():
    assert Layer.of("scale=2,add=1") == Layer(scale=2, add=1)


def test_a_misspelt_setting_is_refused():
    with pytest.raises(HauloutError, match="Did you mean 'contour'"):
        Layer.of("ice.nc:icec,countour=0.15")


def test_a_change_acts_on_top_of_a_layer():
    layer = Layer(files=["a.nc"], scale=2, add=1, shift_days=3)
    changed = layer.changed_by(Layer(scale=10, add=5, shift_days=4))
    assert changed == Layer(files=["a.nc"], scale=20, add=15, shift_days=7)
