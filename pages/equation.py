"""The user's own regression: its ratios, its equation and its checks."""

from riskcore.models.specified.kind import SPECIFIED
from riskcore.report.explanation import explain
from riskcore.ui import navigation
from riskcore.ui.widgets import draw

purpose = "This page shows a regression on terms that you choose."
study = navigation.need_model(purpose, SPECIFIED).study
draw.show(*explain(study, SPECIFIED.key).summary())
navigation.onward("Next: try a patient", "patient")
