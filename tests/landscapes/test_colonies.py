import pytest

from haulout import HauloutError
from haulout.landscapes.colonies import parse_colonies


@pytest.mark.parametrize("typed", ["70,-49", (70, -49), ["70", "-49"], ["70,-49"], [(70, -49)], " (70, −49) "])
def test_one_colony(typed):
    assert [(colony.name, colony.position) for colony in parse_colonies(typed)] == [("colony", (70, -49))]


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        (["a=b=70,-49", " Heard Island = 73.5,-53"], ["a=b", "Heard Island"]),
        ({"a": "70,-49", "b": (73.5, -53)}, ["a", "b"]),
        ([(70, -49), (73.5, -53)], ["colony 1", "colony 2"]),
    ],
)
def test_several_colonies(typed, names):
    assert {colony.name: colony.position for colony in parse_colonies(typed)} == dict(
        zip(names, [(70, -49), (73.5, -53)], strict=True)
    )


def test_names_must_differ_and_colonies_have_a_limit():
    with pytest.raises(HauloutError, match="2 colonies are named 'a'"):
        parse_colonies(["a=1,2", "a=3,4"])
    with pytest.raises(HauloutError, match="2,001 colonies is over the limit"):
        parse_colonies([(1, 2)] * 2001)
