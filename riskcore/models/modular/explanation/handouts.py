"""The risk table to hand out: as a bedside card, and as plain numbers."""

from typing import Any

import pandas as pd

from riskcore.arrays import Floats
from riskcore.exports.result_tables import beside
from riskcore.models.modular.explanation import risk_chart
from riskcore.models.modular.explanation.table import estimates, row_order
from riskcore.models.modular.kind import MODULAR
from riskcore.report.blocks import Document, Items, Section, Text
from riskcore.report.content import cohort, preparation
from riskcore.report.content.cautions import in_brief
from riskcore.report.disclosure import for_printing
from riskcore.report.documents import small_print, subtitle_of, title_of
from riskcore.stats.rounding import Few
from riskcore.study.study import Study


def bedside_card(study: Study, stopped: bool = False, horizon: int = 0) -> Document:
    """The risk table's page on one sheet. A model that is `stopped` gives no decisions."""
    study = for_printing(study)
    auc = study.validation.performances[horizon].models[MODULAR.key].auc.text(2)
    events = cohort.events_in_words(study.description, study.question)
    blocks = [
        Text("Tick what applies, to see which modules are on. Then find their risk.", "lead"),
        *risk_chart.picture(study, horizon=horizon, stopped=stopped),
        risk_chart.who_decides(study, stopped, horizon),
        *preparation.when_it_applies(study),
        *preparation.formulas_in_words(study, list(study.model(MODULAR).inputs)),
        Items(in_brief(study, MODULAR.key), "warning"),
        small_print(study, f"{events}. The table's cross-validated AUC is {auc}."),
    ]
    return Document(title_of(study, horizon), subtitle_of(study), [Section("", blocks)])


def risk_table_numbers(study: Study, typed: bool = False) -> pd.DataFrame:
    """The risk table, with plain numbers."""
    study = for_printing(study)

    def counts(values: Floats) -> list[int | str]:
        all_text = study.rounding and not typed
        rounded = map(study.rounding.count, values)
        return [str(each) if all_text or isinstance(each, Few) else each for each in rounded]

    model = study.model(MODULAR)
    order = row_order(study)
    rows = model.rows
    figures: dict[str, Any] = {"patients": counts(rows.patients)}
    for index, suffix in enumerate(study.suffixes):
        figures[f"events{suffix}"] = counts(rows.events[:, index])
        for name, values in zip(("risk", "low", "high"), estimates(study), strict=True):
            figures[f"{name}{suffix}"] = values[:, index]
    states = pd.DataFrame(rows.outputs.astype(int), columns=[each.name for each in model.modules])
    threshold = study.gates[MODULAR.key].plan.threshold
    risk = pd.Series(figures[f"risk{study.suffixes[0]}"])
    figures["at_or_above_threshold"] = (risk >= threshold).astype("Int64").where(risk.notna())
    if study.rounding:
        figures["counts_rounded_to"] = study.rounding.step
    numbers = beside(states, pd.DataFrame(figures).assign(note=rows.notes)).iloc[order]
    return beside(pd.DataFrame({"row": range(1, len(order) + 1)}), numbers.reset_index(drop=True))
