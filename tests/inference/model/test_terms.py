import pytest
from builders import quick_fit, toy_tracks

from haulout import HauloutError
from haulout.inference.model.term import Term


@pytest.mark.parametrize(
    ("name", "function", "subject"),
    [
        ("days", "", "days"),
        ("log( body mass )", "log", "body mass"),
        ("toward(edge)", "toward", "edge"),
        ("hour.sin", "sin", "hour"),
        ("angle.sin", "", "angle.sin"),
        ("mass (kg)", "", "mass (kg)"),
    ],
)
def test_a_term_is_parsed_into_its_function_and_subject(name, function, subject):
    assert Term.parse(name) == Term(name, subject, function)


def test_cycles_and_categories_expand():
    fitted = ["sex=m", "sex at birth=f", "site=a=b", "site=c.d"]
    assert [term.name for term in Term.parse("hour").expand(fitted)] == ["hour.cos", "hour.sin"]
    assert [term.level for term in Term.parse("site").expand(fitted)] == ["a=b", "c.d"]
    assert [term.name for term in Term.parse("sex").expand(fitted)] == ["sex=m"]
    assert Term.parse("days").expand(fitted) == [Term.parse("days")]


def test_a_columns_name_has_no_meaning_however_it_is_punctuated():
    tracks = toy_tracks().assign(x=toy_tracks()["animal_id"].astype(float))

    def fitted(name):
        model = {"base": "michelot", "states": {"forage": {"step": [name]}}}
        fit = quick_fit(tracks.rename(columns={"x": name}), model=model, bootstrap=3)
        return [list(own.coefficients.values()) for own in (fit.model, *fit.model.bootstrap)]

    assert fitted("mass.near(x)=1.bearing") == fitted("mass")


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"step": ["home"]}, "belongs in a state's heading"),
        ({"step": ["log(hour)"]}, "is a cycle"),
        ({"heading": ["hom"]}, "Did you mean 'home'"),
        ({"heading": ["up(ice)"]}, "Unknown layer 'ice'"),
    ],
)
def test_a_term_in_the_wrong_place_is_named(state, message):
    with pytest.raises(HauloutError, match=message):
        quick_fit(toy_tracks(), model={"base": "michelot", "states": {"forage": state}})
