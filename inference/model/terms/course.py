"""Directions that follow from the last heading. Together they give a correlated walk its mean turn."""

from haulout.inference.model.built_in import Direction, Vector
from haulout.inference.model.pose import Environment, Pose
from haulout.support.compiling import inlined


@inlined
def persistence(pose: Pose, environment: Environment) -> Vector:
    """Straight on."""
    return pose["east"], pose["north"]


@inlined
def turn(pose: Pose, environment: Environment) -> Vector:
    """To the left."""
    return -pose["north"], pose["east"]


TERMS = [Direction("persistence", persistence), Direction("turn", turn)]
