"""The user's own regression: its ratios, its equation and its checks."""

from riskcore.models.specified.explanation import ratios as sections
from riskcore.models.specified.kind import SPECIFIED
from riskcore.ui import navigation
from riskcore.ui.widgets import draw

purpose = "This page shows a regression on terms that you choose."
study = navigation.need_model(purpose, SPECIFIED).study
inference = study.summaries.inference
assert inference is not None
draw.show(*sections.blocks(study, inference))
navigation.next_step("Next: try a patient", "patient")
