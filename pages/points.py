"""The points score, and its card."""

from riskcore.models.points.fitting import POINTS
from riskcore.report.cautions import in_brief
from riskcore.report.content import Items
from riskcore.report.documents import marked, points_card
from riskcore.report.files import pdf_file
from riskcore.report.sections import points as sections
from riskcore.report.sections.standing import marks, stopped
from riskcore.ui import downloads, draw, navigation

opened = navigation.need_model("This page shows a points score.", POINTS)
study = opened.study
stops = bool(stopped(opened))

draw.show(*sections.card(study), sections.standing(study, stops), Items(in_brief(study), "warning"))
downloads.button(
    opened.project,
    "One-page card (PDF)",
    "points-card.pdf",
    lambda: pdf_file(marked(points_card(study, stops), marks(opened))),
)
navigation.next_step("Next: try a patient", "patient")
