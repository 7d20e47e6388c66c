"""The methods paragraph of a report, written from the settings that were used."""

from pathlib import Path

from haulout.inference.model.fitted import Model
from haulout.inference.preparation.preparing import Prepared
from haulout.scenarios.study.plan import Plan
from haulout.simulator.engine.coast import DRAWS
from haulout.simulator.engine.departures import one_season
from haulout.simulator.engine.simulator import World
from haulout.support.findings import counted
from haulout.support.times import spell_duration

REFERENCES = {
    "Michelot et al. 2017": (
        "Michelot T, Langrock R, Bestley S, Jonsen ID, Photopoulou T, Patterson TA (2017). Estimation and simulation "
        "of foraging trips in land-based marine predators. Ecology 98: 1932–1944."
    ),
    "Knell and Codling 2012": (
        "Knell AS, Codling EA (2012). Classifying area-restricted search (ARS) using a partial sum approach. "
        "Theoretical Ecology 5: 325–339."
    ),
    "Johnson et al. 2008": (
        "Johnson DS, London JM, Lea MA, Durban JW (2008). Continuous-time correlated random walk model for animal "
        "telemetry data. Ecology 89: 1208–1215."
    ),
    "Wessel and Smith 1996": (
        "Wessel P, Smith WHF (1996). A global, self-consistent, hierarchical, high-resolution shoreline database. "
        "Journal of Geophysical Research 101: 8741–8743."
    ),
}
CLASSIFIERS = {
    "partial-sum": (
        "the turning points of a cumulative sum (Knell and Codling 2012). An animal has transitions only if its two "
        "modes are more distinct than in autoregressive series, of first and of second order, fitted to it"
    ),
    "moving-average": "a moving average of speed, against the animal's mean",
    "first-passage": "first-passage time (Fauchald and Tveraa 2003), cut where it best parts in two",
    "residence-time": "residence time (Barraquand and Benhamou 2008), cut where it best parts in two",
    "fractal": "fractal dimension in a sliding window (Tremblay et al. 2007), cut where it best parts in two",
}


def with_references(*sentences: str) -> list[str]:
    paragraph = " ".join(filter(None, sentences))
    return [paragraph, *(full for short, full in REFERENCES.items() if short in paragraph)]


def preparing(prepared: Prepared | None) -> str:
    if prepared is None:
        return ""
    filtered = (
        "Fixes beyond a speed limit were left out, and the rest smoothed with a continuous-time correlated random walk "
        "(Johnson et al. 2008), with t-distributed errors for Argos fixes. Long gaps were left missing. "
    ) * prepared.filtered
    return (
        f"{filtered}The tracks gave {counted(len(prepared.trips), 'trip')} from the colony at {prepared.colony[0]:g}, "
        f"{prepared.colony[1]:g}, at steps of {spell_duration(prepared.step_days)}."
    )


def fitting(model: Model) -> str:
    spec = model.spec
    covariates = f"Covariates: {', '.join(spec.covariates)}. " * bool(spec.covariates)
    for name, layer in model.layers.items():
        source = ", ".join(Path(file).name for file in layer.files) + f" ({layer.variable})" * bool(layer.variable)
        contour = "" if layer.contour is None else f"the distance to the {layer.contour:g} contour of "
        covariates += f"The layer '{name}' is {contour}{source or 'a raster given in memory'}. "
    shrinkage = (
        f"Their effects per standard deviation had a normal prior with standard deviation {spec.shrinkage:g}. "
        if spec.shrinkage
        else ""
    )
    labels = "States were labelled by the partial sum of speed (Knell and Codling 2012). " * (
        spec.known == "partial-sum"
    )
    animals = f" to {counted(len(model.animals), 'animal')}" * bool(model.trips)
    return (
        f"A hidden Markov model ('{spec.name}', after Michelot et al. 2017) with the states "
        f"{', '.join(model.states)}, gamma steps and von Mises headings was fitted{animals} by maximum likelihood, in "
        f"which every step counts equally. {covariates}{shrinkage}{labels}{model.credit}"
    ).strip()


def simulating(world: World, seals: int, seed: int) -> str:
    site, leaving, grid = world.model.site, world.departures, world.ocean.grid
    land = {"global": "the GSHHG coastline (Wessel and Smith 1996)", "none": ""}.get(
        site.land or "", "the given coastline"
    )
    date = (
        f"{'from' if leaving.repeat else 'on'} {leaving.date:%d %B %Y}"
        if leaving.date
        else f"in a season laid on {one_season(world.model, leaving.year)[1]}"
    )
    bearing = "" if leaving.bearing is None else f", on a bearing of {leaving.bearing:g}°"
    return (
        f"{seals:,} seals were simulated (seed {seed}), leaving {date}{bearing}. Each took after a fitted trip, drawn "
        f"so that each tagged animal counts equally{' within the stated population mix' * bool(leaving.mix)} and its "
        "trips share its weight. "
        + "After time ashore drawn from the data, seals went out again. " * bool(leaving.repeat)
        + f"A step that touched {land} was drawn up to {DRAWS} times, before the seal slid along the coast or waited. "
        * bool(land)
        + (
            f"A trip ended within {site.home_radius_km:g} km of the colony's coast, or after "
            f"{spell_duration(world.rules.most_steps * world.model.step)}. "
            f"Time was mapped on cells of {grid.dlon:g}° by "
            f"{grid.dlat:g}°, so a longer trip weighs more."
        )
    )


def resampling(plan: Plan) -> str:
    steady = (
        f"Estimates are means of {plan.steady} such runs for each colony, whose scatter gives the Monte Carlo error. "
    )
    intervals = (
        f"Intervals are the central {plan.study.level:.0%} of {plan.resampled} replicates, each of which drew the "
        "tagged animals with replacement, refitted the model and its departures, and simulated again. They cover the "
        "choice of animals, not a wrong model or other years. "
    ) * bool(plan.resampled)
    closure = " A closure removes pressure without moving it elsewhere." * any(
        case.closed for case in plan.cases.values()
    )
    others = " Other colonies borrow the tagged colony's model, bearings and dates." * (
        len({world.ocean.colony for world in plan.worlds}) > 1
    )
    return (
        f"{steady}{intervals}Scenarios share their random numbers, so differences are paired. In the tracks' own "
        f"shares, each animal counts equally.{closure}{others}"
    )
