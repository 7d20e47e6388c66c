"""The methods paragraph of a report, written from the settings that were used."""

from collections.abc import Iterable
from pathlib import Path

from haulout.inference.classifiers.classifying import Classified
from haulout.inference.fitting.grounds.cutting import MOST_GROUNDS
from haulout.inference.model.fitted import Model
from haulout.inference.model.grounds.grounds import Grounds
from haulout.inference.model.spec import PARTIAL_SUM
from haulout.inference.preparation.preparing import Prepared
from haulout.landscapes.rasters.layers import Layer
from haulout.scenarios.study.plan import Plan
from haulout.scenarios.validation.colony_validation import ColonyValidation
from haulout.scenarios.validation.scoring import FLOOR, FLOOR_RANGES
from haulout.scenarios.validation.validation import Validation
from haulout.simulator.engine.coast import DRAWS
from haulout.simulator.population.season.departures import one_season
from haulout.simulator.population.simulator import Simulator
from haulout.simulator.results.simulation import Simulation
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
    "Wakefield et al. 2013": (
        "Wakefield ED, Bodey TW, Bearhop S, et al. (2013). Space partitioning without territoriality in gannets. "
        "Science 341: 68–70."
    ),
    "Wessel and Smith 1996": (
        "Wessel P, Smith WHF (1996). A global, self-consistent, hierarchical, high-resolution shoreline database. "
        "Journal of Geophysical Research 101: 8741–8743."
    ),
}
CLASSIFIERS = {
    "partial-sum": (
        "the turning points of a cumulative sum (Knell and Codling 2012). An animal has transitions only if its two "
        "modes, or one long bout, are more distinct than in autoregressive series fitted to it"
    ),
    "moving-average": "a moving average of speed, against the animal's mean",
    "first-passage": "first-passage time (Fauchald and Tveraa 2003), cut where it best parts in two",
    "residence-time": "residence time (Barraquand and Benhamou 2008), cut where it best parts in two",
    "fractal": "fractal dimension in a sliding window (Tremblay et al. 2007), cut where it best parts in two",
}


def with_references(sentences: Iterable[str]) -> list[str]:
    """The paragraph, followed by the full reference of each work that it cites."""
    paragraph = " ".join(filter(None, sentences))
    return [paragraph, *(reference for citation, reference in REFERENCES.items() if citation in paragraph)]


def preparing(prepared: Prepared | None) -> str:
    if prepared is None:
        return ""
    words = []
    if prepared.filtered:
        words.append(
            "Fixes beyond a speed limit were left out, and the rest smoothed with a continuous-time correlated random "
            "walk (Johnson et al. 2008), with t-distributed errors for Argos fixes. Long gaps were left missing."
        )
    lon, lat = prepared.colony
    colonies = f"{len(prepared.tagged)} colonies" if len(prepared.tagged) > 1 else f"the colony at {lon:g}, {lat:g}"
    words.append(
        f"The tracks gave {counted(len(prepared.trips), 'trip')} from {colonies}, at steps of "
        f"{spell_duration(prepared.step_days)}."
    )
    return " ".join(words)


def classifying(classified: Classified) -> str:
    return (
        f"Steps were labelled by {CLASSIFIERS[str(classified.settings['method'])]}. Any Argos fixes were first "
        "filtered (Johnson et al. 2008)."
    )


def fitting(model: Model) -> str:
    spec = model.spec
    *emissions, last_emission = (part.words for part in model.parts.emissions)
    animals = f" to {counted(len(model.animals), 'animal')}" if model.trips else ""
    words = [
        f"A hidden Markov model ('{spec.name}', after Michelot et al. 2017) with the states "
        f"{', '.join([*model.states, *emissions])} and {last_emission} was fitted{animals} by maximum likelihood, in "
        "which every step counts equally."
    ]
    if spec.covariates:
        words.append(f"Covariates: {', '.join(term.name for term in spec.covariates)}.")
    words += [f"The layer '{name}' is {_layer_source(layer)}." for name, layer in model.layers.items()]
    if spec.shrinkage:
        words.append(
            f"Their effects per standard deviation had a normal prior with standard deviation {spec.shrinkage:g}."
        )
    if spec.known == PARTIAL_SUM:
        words.append("States were labelled by the partial sum of speed (Knell and Codling 2012).")
    if len(model.colonies) > 1:
        words.append(f"The {len(model.colonies)} tagged colonies shared this movement, and each kept its own trips.")
    if model.grounds:
        words.append(_grounds(model.grounds))
    return " ".join([*words, model.credit]).strip()


def _grounds(grounds: Grounds) -> str:
    blur = grounds.blur
    liked = [layer for layer, liking in grounds.habitat.items() if liking.below or liking.above]
    habitat = f"; and weighted by how like the tagged trip's were its values of {', '.join(liked)}" if liked else ""
    return (
        f"Each decoded trip was cut into at most {MOST_GROUNDS} grounds, and one whose tag fell silent was finished "
        "from a complete trip that got as far, if there was one. A simulated trip followed such grounds by sea, turned "
        f"about the colony and stretched by a t distribution with widths of {blur.turn_degrees:g}° and "
        f"{blur.log_stretch:g} on the log scale, for a trip of {blur.usual_km:,.0f} km{habitat}. These widths and "
        "weights were those that best predicted each animal from the others."
    )


def _layer_source(layer: Layer) -> str:
    source = ", ".join(Path(file).name for file in layer.files) or "a raster given in memory"
    if layer.variable:
        source += f" ({layer.variable})"
    if layer.depth:
        source += f" at the depth nearest {layer.depth:g}"
    return source if layer.contour is None else f"the distance to the {layer.contour:g} contour of {source}"


def simulating(simulation: Simulation) -> str:
    simulator = simulation.simulator
    options = simulator.departures.options
    site = simulator.model.site
    grid = simulator.ocean.grid
    mix = " within the stated population mix" if options.mix else ""
    by_time = simulator.model.grounds and not options.repeat
    share = "has an equal share of the time at sea" if by_time else "counts equally"
    words = [
        f"{simulation.seals:,} seals were simulated (seed {simulation.seed}), leaving {_leaving(simulator)}. Each took "
        f"after a fitted trip, drawn so that each tagged animal {share}{mix}."
    ]
    if len(simulation.runs) > 1:
        words.append(f"They were from {len(simulation.runs):,} colonies, and were weighted to stand for those.")
    if untagged := [run.simulator for run in simulation.runs if run.is_untagged]:
        words.append(_untagged(untagged))
    if options.repeat:
        words.append(_repeating(simulator))
    if site.land != "none":
        land = "the GSHHG coastline (Wessel and Smith 1996)" if site.land == "global" else "the given coastline"
        words.append(
            f"A step that touched {land} was drawn up to {DRAWS} times, before the seal slid along the coast or waited."
        )
    if site.water:
        words.append("The area round the tracks, which that coastline counts as land, was taken for a lake.")
    words.append(
        f"A trip ended on its return to within {site.home_radius_km:g} km of the colony's coast, or after "
        f"{spell_duration(simulator.movement.most_steps * simulator.model.step)}. Time was mapped on cells of "
        f"{grid.dlon:g}° by {grid.dlat:g}°, so a longer trip weighs more."
    )
    return " ".join(words)


def _repeating(simulator: Simulator) -> str:
    life = simulator.model.life
    if (days := simulator.departures.options.ashore_days) is not None:
        stay = f"a stated stay ashore of {spell_duration(days)}"
    else:
        stay = "a stay ashore drawn from the tagged ones"
        if life.rhythm:
            stay += f" that began at a like time of day (von Mises concentration {life.rhythm:g})"
    words = f"After {stay}, a seal went out again, taking after the same tagged animal."
    if life.fidelity is None:
        return words
    return (
        f"{words} It returned to its last grounds, or tried another animal's, as often as gave it the tagged animals' "
        f"fidelity of {max(life.fidelity, 0):.2f}."
    )


def _untagged(simulators: list[Simulator]) -> str:
    first = simulators[0]
    assert first.untagged is not None
    words = [
        "At an untagged colony a trip kept its distances by sea, stretched by a lognormal for the differences between "
        f"colonies (standard deviation {first.untagged.borrowed.spread:.2f}), and took a direction evenly over the sea."
    ]
    if first.model.grounds and (transfer := first.model.grounds.transfer).responses:
        words.append(
            f"In {transfer.trust:.0%} of trips that direction was weighted by {', '.join(transfer.responses)}, as the "
            "tagged trips were among others at the same distances."
        )
    if power := first.untagged.borrowed.size_power:
        words.append(f"Range grew with colony size to the power {power:.2g} (after Wakefield et al. 2013).")
    if first.untagged.segregation:
        words.append(
            f"Directions were also weighted by the colony's share of all animals there, to the power "
            f"{first.untagged.segregation:g} (after Wakefield et al. 2013)."
        )
    return " ".join(words)


def _leaving(simulator: Simulator) -> str:
    options = simulator.departures.options
    if options.departure_time:
        when = f"{'from' if options.repeat else 'on'} {options.departure_time:%d %B %Y}"
    else:
        when = f"in a season laid on {one_season(simulator.model, options.year)[1]}"
    return when if options.bearing is None else f"{when}, on a bearing of {options.bearing:g}°"


def validating(validation: Validation) -> str:
    return (
        f"Animals were left out in {validation.folds} folds, and each model refitted and simulated without them. The "
        f"score is the mean over animals of the mean log of {1 - FLOOR} times the predicted density plus {FLOOR} times "
        f"a uniform density over the sea within {FLOOR_RANGES} times the longest fitted range. The adaptive kernel's "
        "width grows as the distance from the colony, or as its square root. The kernel and distance maps are cut to "
        "the sea and given their best widths on the held-out animals, which favours them."
    )


def validating_colonies(validation: ColonyValidation) -> str:
    how = "Each colony was left out in turn, and simulated as an untagged one from a fit to the others."
    if validation.stored:
        how = "The stored model was simulated as it stands at each colony of these tracks."
    return (
        f"{how} The score is the mean over colonies, of the mean over their animals, of the mean log of {1 - FLOOR} "
        f"times the predicted density plus {FLOOR} times a uniform density over the sea within {FLOOR_RANGES} times "
        "the longest fitted range. The foraging-radius map spreads the fitted animals' distances evenly over the sea. "
        "It has the smoothing and the distance (straight or by sea) that score best here, which favours it."
    )


def resampling(plan: Plan) -> str:
    words = [
        f"Estimates are means of {plan.steady} such runs for each colony, whose scatter gives the Monte Carlo error."
    ]
    if plan.resampled:
        words.append(
            f"The {plan.study.level:.0%} intervals come from {plan.resampled} replicates, each of which drew the "
            "tagged animals with replacement, refitted the model and its departures, and simulated again. To allow "
            f"for the number of animals, they leave {plan.tail:.1%} off each end. They cover the choice of animals, "
            "not a wrong model or other years."
        )
        if any(fitted.model.grounds for fitted in plan.models):
            words.append(
                "A figure's interval also spans that of the same replicates with one set of grounds for each trip."
            )
    words.append(
        "Scenarios share their random numbers, so differences are paired. In the tracks' own shares, each animal "
        "counts equally."
    )
    if plan.resampled and any(len(fitted.model.tagged) > 1 for fitted in plan.models):
        words.append("Animals were drawn within their colonies.")
    if plan.resampled and plan.has_untagged:
        words.append(
            "In each replicate, an untagged colony drew its own range, a favourite direction, and whether it followed "
            "habitat. All were also drawn to the same random patches of sea."
        )
    return " ".join(words)
