"""The verdict for a first reader: one sentence, with its terms explained."""

import re

from riskcore.report.blocks import Block, Text, sentence
from riskcore.report.content import design, updates
from riskcore.study.study import Study

_END_OF_A_SENTENCE = re.compile(r"(?<=\.) (?=[A-Z])")


def verdict(study: Study) -> list[Block]:
    """Leads with the verdict's first sentence. The rest of it, and what the terms mean, follow."""
    kind, said = study.deciding, updates.verdict(study)
    advised = study.validation.verdict.deciding if study.training and not study.update else kind.key
    if kind.key != advised:
        said = f"You chose {kind.in_a_sentence} to decide, so this page is about it. The verdict is another: {said}"
    first, *rest = _END_OF_A_SENTENCE.split(said, maxsplit=1)
    blocks: list[Block] = [Text(first, "lead"), *map(Text, rest)]
    terms = [] if kind.is_given else [f"{sentence(kind.in_a_sentence)}: {kind.summary}."]
    present = study.present_performance
    if present and (auc := present.models[study.chosen].auc).estimable:
        terms.append(
            f"AUC: {100 * auc.value:.0f} times in 100, a patient who has the event gets a higher risk than "
            "one who does not. A coin would manage 50."
        )
    small = " ".join([*terms, design.what_risks_mean(study, with_counts=False)]).strip()
    return [*blocks, Text(small, "small")] if small else blocks
