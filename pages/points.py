"""The points score, and its card."""

from riskcore.models.points.explanation import in_use, key_in, points_card
from riskcore.models.points.kind import POINTS
from riskcore.report.blocks import Items, Text, said_in
from riskcore.report.content.cautions import of_another_model
from riskcore.report.content.points import at_a_glance
from riskcore.report.content.version import marks, stopped
from riskcore.report.documents import marked
from riskcore.report.files import pdf_file
from riskcore.ui import navigation
from riskcore.ui.report import manuscript
from riskcore.ui.widgets import downloads, draw

purpose = "This page shows a points score."
opened = navigation.need_study(purpose)
study = opened.study
navigation.require_model(purpose, opened, key_in(study))
stops = bool(stopped(opened))

*card, who_decides = in_use(study, stops)
if key_in(study) == POINTS.key and study.model(POINTS).items:
    answer, picture = at_a_glance(study)
    draw.show(answer, Text(said_in([card.pop(0), who_decides]), "small"))
    draw.chart(picture, titled=False)
else:
    card.append(who_decides)
draw.show(*card, Items(of_another_model(study, key_in(study)), "warning"))
downloads.button(
    opened.project,
    "One-page card (PDF)",
    "points-card.pdf",
    lambda: pdf_file(marked(points_card(study, stops), marks(opened))),
)
manuscript.hiding_remark()
navigation.onward("Next: try a patient", "patient")
