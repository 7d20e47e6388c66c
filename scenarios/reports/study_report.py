"""The report of a study."""

from haulout.scenarios.output.view import View
from haulout.scenarios.plots import zone_plots
from haulout.scenarios.plots.map_plots import MapSet, draw_map, scale_top, view_of
from haulout.scenarios.reports import methods
from haulout.scenarios.reports.page import Answer, Block, Heading, Scenarios, Text, render
from haulout.scenarios.reports.pictures import monthly_map, picture
from haulout.scenarios.reports.sections import EQUAL_AREA, ModelChecks, data_audit, methods_section
from haulout.scenarios.reports.study_tables import scenario_tables
from haulout.scenarios.study.results.study_results import StudyResults
from haulout.scenarios.study.study_file import BASELINE
from haulout.simulator.results.simulation import Simulation
from haulout.support.findings import Finding, sentences

MAPPED_SCENARIOS = 16  # The rest get only their tables, which keeps the page small.


def study_report(results: StudyResults, threads: int | None) -> str:
    study = results.plan.study
    simulation = next(iter(results.simulations().values()))
    blocks = [
        Text([study.note] if study.note else []),
        _answer(results, simulation),
        _scenarios(results),
        Heading("Model checks"),
        *_checks(results, simulation, threads),
        *methods_section(
            methods.preparing(results.fit.prepared if results.fit else None),
            methods.fitting(simulation.model),
            methods.simulating(simulation),
            methods.resampling(results.plan),
        ),
    ]
    return render(study.title, blocks)


def _answer(results: StudyResults, simulation: Simulation) -> Answer:
    lines: list[Finding | str] = [_paragraph(results.conclusions()), *results.interval_cautions]
    lines += [f"{name}: {_paragraph(results.changes(name))}" for name in results.scenarios[1:][:MAPPED_SCENARIOS]]
    lines += [finding for finding in simulation.likeness if finding.caution]
    if results.fit and not results.fit.convergence.converged:
        lines.append(results.fit.convergence)
    return Answer(lines)


def _scenarios(results: StudyResults) -> Scenarios:
    """The maps share one view and one colour scale."""
    mapped = results.scenarios[:MAPPED_SCENARIOS]
    view = view_of(*(results.maps(name)[["density", "cell_area"]] for name in mapped))
    top = scale_top(results.maps()["animals_by_month" if results.plan.sized else "density"])
    parts = {}
    for name in results.scenarios:
        conclusions = _paragraph(results.conclusions(name))
        if name in mapped:
            # The baseline's conclusions stand at the top of the page already.
            opening = [Heading(f"{name}: maps"), Text([] if name == BASELINE else [conclusions])]
            opening += _maps(results, name, view, top) + _zone_pictures(results, name)
        else:
            opening = [Heading(name), Text([conclusions])]
        parts[name] = [*opening, *scenario_tables(results, name)]
    return Scenarios(parts)


def _maps(results: StudyResults, scenario: str, view: View, top: float) -> list[Block]:
    map_set = MapSet.of(results, scenario)
    maps = map_set.maps
    variable = "animals" if results.plan.sized else "density"
    period = "on average over the year" if results.plan.sized else "in all"
    caption = f"Where the simulated animals are, {period} or in one month. {EQUAL_AREA}"
    blocks: list[Block] = [monthly_map(map_set, variable, view, top, caption)]
    differs = scenario != BASELINE and maps["density_change"].any()
    if differs:
        caption = "The change from the baseline: orange is more use, purple is less."
        blocks.append(picture(draw_map, map_set, maps["density_change"], "density_change", view, caption=caption))
    if results.plan.resampled and (scenario == BASELINE or differs):
        caption = (
            "How sure the map is: the share of replicates, each with resampled animals, in which a place is among "
            "those that hold half of all time at sea."
        )
        blocks.append(picture(draw_map, map_set, maps["core_chance"], "core_chance", view, caption=caption))
    return blocks


def _zone_pictures(results: StudyResults, scenario: str) -> list[Block]:
    if not len(results.plan.zones):
        return []
    weekly = "Animals in the leading zones, week by week, with any interval shaded."
    return [
        Heading(f"{scenario}: zones and timing"),
        picture(zone_plots.ranking, results, scenario=scenario, caption="The zones in order."),
        picture(zone_plots.occupancy, results, scenario=scenario, caption=weekly),
    ]


def _checks(results: StudyResults, simulation: Simulation, threads: int | None) -> list[Block]:
    fit = results.fit
    if fit is None or fit.prepared is None:
        elsewhere = "The report of the fit has the other checks and the data audit."
        return [Text([*simulation.likeness, *simulation.irregularities, elsewhere])]
    checks = ModelChecks.of(fit, threads)
    return [Text(fit.diagnosis + checks.likeness + fit.problem.findings), *checks.blocks, *data_audit(fit.prepared)]


def _paragraph(findings: list[Finding]) -> str:
    return " ".join(sentences(findings))
