"""What the editor says about a module before training."""

from collections.abc import Sequence

from riskcore.inputs.phrases import Phrasing
from riskcore.models.modular.checklist import checklist
from riskcore.models.modular.formulas import inputs_used
from riskcore.report.blocks import Block, Listing, Text, percent
from riskcore.study.training.module_preview import Count, ModulePreview
from riskcore.text import counted


def _risk(count: Count, lead: str) -> str:
    if count.weighted:
        return f"; in the population, {percent(count.rate)} of such patients have the event"
    return f"{lead} {percent(count.rate)} had the event"


def module_preview(
    now: ModulePreview, before: ModulePreview | None, phrasing: Phrasing, outcome: str
) -> list[Block]:
    """Who has a module on and off, beside the same for its earlier form."""

    def cell(count: Count) -> str:
        rate = _risk(count, ", of whom") if count.patients else ""
        return counted(count.patients, "patient") + rate

    shown = {"Now": now}
    if before and (before.on.patients, before.on.events) != (now.on.patients, now.on.events):
        shown["Before your last change"] = before
    rows = [[when, cell(each.on), cell(each.off)] for when, each in shown.items()]
    note = f"Not validated: these are the training patients' own rates of {outcome}."
    title = f"On if {checklist(now.function, phrasing)}"
    blocks: list[Block] = [Listing(title, ["", "Module on", "Module off"], rows, note)]
    if not (now.on.patients and now.off.patients):
        text = (
            "This module is the same for every patient, so it has no effect. Check its cut-points."
        )
        blocks.append(Text(text, "warning"))
    return blocks


def condition_preview(module: ModulePreview, bit: int) -> Text:
    """Says who meets one condition of a module, and whether it has any effect."""
    count = module.conditions[bit]
    if not count.patients:
        return Text("No patient meets this, so it has no effect.", "warning")
    met = f"Met by {counted(count.patients, 'patient')}{_risk(count, ';')}."
    if bit in inputs_used(module.function.output):
        return Text(met, "small")
    return Text(f"{met} It has no effect: the module predicts as well without it.", "warning")


def earlier(now: ModulePreview, before: Sequence[ModulePreview]) -> ModulePreview | None:
    """Finds the module that this one was before an edit: by its name, or else by its conditions."""
    module = now.function.module

    def likeness(other: ModulePreview) -> tuple[bool, int]:
        old = other.function.module
        return old.name == module.name, len(set(old.conditions) & set(module.conditions))

    return max((each for each in before if any(likeness(each))), key=likeness, default=None)
