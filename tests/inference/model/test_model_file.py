import pytest

from haulout import HauloutError, Model


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:500], "cannot be read"),
        (lambda text: "[1]", "not a model file"),
        (lambda text: text.replace('"shape.forage"', '"shape.farage"'), "shape.forage is missing"),
        (lambda text: text.replace('"format": 2', '"format": 9'), "newer haulout"),
        (lambda text: text.replace('"step_days": 0.4', '"step_days": -1'), "step_days"),
    ],
)
def test_a_damaged_model_file(tmp_path, damage, message):
    (tmp_path / "model.json").write_text(damage(Model.load("kerguelen").to_json()))
    with pytest.raises(HauloutError, match=message):
        Model.load(tmp_path)
