"""What each model has learnt: in brief for the main text, and in detail for an appendix."""

from collections.abc import Iterator
from dataclasses import replace

from riskcore.models.modular.explanation import risk_chart, rules
from riskcore.models.modular.explanation import table as modular
from riskcore.models.modular.kind import MODULAR
from riskcore.models.points import explanation
from riskcore.models.points.kind import POINTS
from riskcore.models.published import explanation as published
from riskcore.models.published.kind import PUBLISHED
from riskcore.models.registry import MODELS
from riskcore.models.regression.kind import REGRESSION
from riskcore.models.specified.explanation import ratios
from riskcore.models.specified.kind import SPECIFIED
from riskcore.models.tops.explanation import tree
from riskcore.models.tops.kind import TOPS
from riskcore.report.blocks import Block, Heading, Text, sentence
from riskcore.report.charts.models import effect_charts
from riskcore.report.content.cautions import EDITED
from riskcore.study.evidence.effects import leaf_effects, regression_effects
from riskcore.study.study import Study
from riskcore.text import counted

_EFFECTS_IN_BRIEF = 4
_EFFECTS_OF_ONE_LEAF = 6
_EFFECTS_OF_EACH_LEAF = 2
_MOST_TERMS_IN_BRIEF = 14


def _said(blocks: list[Block]) -> str:
    return " ".join(each.text for each in blocks if isinstance(each, Text))


def _regression_effects(study: Study, most: int) -> list[Block]:
    model = study.model(REGRESSION)
    measure = "Hazard ratio" if model.learner == "cox" else "Odds ratio"
    measure = "Cause-specific hazard ratio" if model.competing else measure
    return [*effect_charts(regression_effects(study)[:most], study, REGRESSION.key, measure)]


def _leaf_effects(study: Study, leaf: int, most: int) -> list[Block]:
    group = f", in {tree.leaf_name(study, 0, leaf)}" if leaf else ""
    drawn = effect_charts(leaf_effects(study, 0, leaf)[:most], study, TOPS.key, "Odds ratio")
    return [replace(each, title=each.title + group) for each in drawn]


def in_brief(study: Study) -> tuple[str, list[Block]]:
    """Some sentences on the deciding model, and a picture of it that fits half a page."""
    strongest = "The strongest effects are drawn; they are associations, not causes."
    match study.chosen:
        case TOPS.key:
            said = _said(tree.conclusion(study, 0))
            leaves = study.model(TOPS).trees[0][0].leaves
            leaf = max(leaves, key=lambda each: study.summaries.nodes[0][each].whole.patients)
            groups = [tree.leaves_table(study, 0)] if len(leaves) > 1 else []
            return f"{said} {strongest}", [*groups, *_leaf_effects(study, leaf, _EFFECTS_IN_BRIEF)]
        case REGRESSION.key:
            said = (
                f"The regression uses {counted(len(study.model(REGRESSION).inputs), 'predictor')}."
            )
            return f"{said} {strongest}", _regression_effects(study, _EFFECTS_IN_BRIEF)
        case MODULAR.key:
            return modular.conclusion(study).text, (
                risk_chart.picture(study) if (risk_chart.is_drawn(study)) else []
            )
        case POINTS.key:
            card = explanation.card(study)
            return _said(card[:1]), card[1:2]
        case SPECIFIED.key if inference := study.summaries.inference:
            lead, warnings = ratios.conclusion(study, inference)
            table = ratios.ratios_table(study, inference)
            return _said([lead]), [
                warnings,
                *([table] if len(table.rows) <= _MOST_TERMS_IN_BRIEF else []),
            ]
        case PUBLISHED.key if definition := published.definition_of(study):
            return (
                f"The published model “{definition.name}” takes {counted(len(definition.sources), 'input')}.",
                [published.inputs_table(definition)],
            )
    return f"{MODELS[study.chosen].title} is {MODELS[study.chosen].summary}.", []


def in_detail(study: Study) -> Iterator[tuple[int, list[Block]]]:
    """Yields blocks, each with the place of their horizon. What Appendix A prints is left out."""
    for key in sorted(study.models, key=lambda key: key != study.chosen):
        printed = key == study.chosen
        heading = Heading(sentence(MODELS[key].in_a_sentence))
        match key:
            case TOPS.key:
                yield 0, [heading]
                yield from enumerate(
                    _tree(study, index) for index in range(len(study.question.axis))
                )
            case REGRESSION.key:
                yield 0, [heading, *_regression_effects(study, _EFFECTS_OF_ONE_LEAF)]
            case MODULAR.key:
                yield 0, [heading, *_risk_table(study, printed)]
            case POINTS.key if not printed:
                yield 0, [heading, *explanation.card(study)]
            case SPECIFIED.key if inference := study.summaries.inference:
                yield 0, [heading, *ratios.blocks(study, inference)]
            case PUBLISHED.key if not printed:
                yield 0, [heading, *published.blocks(study)]


def _risk_table(study: Study, printed: bool) -> list[Block]:
    return [
        modular.conclusion(study),
        *([Text(EDITED, "warning")] if study.settings.edited_after_results else []),
        *([] if printed else risk_chart.picture(study)),
        *([modular.risk_table(study)] if risk_chart.is_drawn(study) and not printed else []),
        *modular.held_out(study),
        *modular.survival_curves(study),
        *rules.diagram(study),
        *(rules.truth_table(study, function) for function in study.model(MODULAR).functions),
        *rules.recurrence(study),
    ]


def _tree(study: Study, horizon: int) -> list[Block]:
    leaves = study.model(TOPS).trees[horizon][0].leaves
    blocks = tree.conclusion(study, horizon)
    if len(leaves) > 1:
        blocks += [tree.diagram(study, horizon), tree.leaves_table(study, horizon)]
    most = _EFFECTS_OF_ONE_LEAF if len(leaves) == 1 else _EFFECTS_OF_EACH_LEAF
    if horizon == 0:
        blocks.append(tree.effects_note(leaf_effects(study, 0, leaves[0])))
        blocks += (chart for leaf in leaves for chart in _leaf_effects(study, leaf, most))
    return blocks
