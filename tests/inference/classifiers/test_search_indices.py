"""The classic indices, on paths simple enough to work out by hand."""

import numpy as np
import pytest

from haulout.inference.classifiers.search_indices import above_otsu_cut, fractal_dimension, passage_time

DAY = np.arange(50.0)


def along_a_line(km):
    return np.outer(km, [1.0, 0, 0])


def test_passage_time_on_a_straight_line():
    days = np.exp(passage_time(along_a_line(2 * DAY), DAY, radius_km=7))
    assert days[10:40] == pytest.approx(7)  # 14 km across, at 2 km a day


def test_residence_time_counts_a_return_only_if_it_is_prompt():
    out_and_back = along_a_line(25 - np.abs(DAY - 25))
    step = 19  # After its circle, the path is away for 7 days before it crosses it again.
    assert np.exp(passage_time(out_and_back, DAY, radius_km=2, absence_days=8)[step]) == pytest.approx(8)
    assert np.exp(passage_time(out_and_back, DAY, radius_km=2, absence_days=5)[step]) == pytest.approx(4)


def test_a_line_has_one_dimension_and_a_path_that_goes_nowhere_has_two():
    assert fractal_dimension(along_a_line(DAY), window=9) == pytest.approx(1)
    assert fractal_dimension(along_a_line(DAY % 2), window=9) == pytest.approx(2)


def test_otsus_cut_falls_between_two_clusters():
    assert above_otsu_cut(np.array([1, 9, 2, 10, 1.5, 3])).tolist() == [False, True, False, True, False, False]
