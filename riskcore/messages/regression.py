"""The words for notices about the user's own regression."""

_YOURS = "In your regression,"

SENTENCES = {
    # The fit.
    "separation": "Separation in your regression: {terms:quoted} can tell some patients' outcomes without error, "
    "as when nobody at a level has the event. No finite ratio fits best, so none is shown. A weak penalty keeps each "
    "such coefficient finite in the equation, and can move the other ratios. Merge levels, or remove a term.",
    "separation_of_competing": "Separation in your regression's model of the competing event, at {terms:quoted}. "
    "A weak penalty keeps each such coefficient finite. The ratios for the event itself are not affected.",
    "collinear": "Collinearity in your regression: “{term}” follows exactly from {terms:quoted}, so it is left out, "
    "and its effect is in their ratios. Remove a term, or merge levels.",
    "nearly_collinear": "Collinearity in your regression: other terms nearly determine {terms:quoted}, with a variance "
    "inflation factor of up to {inflation:,}. Such ratios are unstable, though the risks may be sound.",
    "term_constant": f"{_YOURS} there is no coefficient for {{terms:quoted}}, in which fewer than 5 "
    "patients differ from the rest.",
    "few_events_a_coefficient": "Your regression has {coefficients:coefficient} for {count:patient} {side} the event, "
    "which is fewer than 10 for each. Its ratios are likely to be too extreme. Use fewer terms.",
    "hazards_not_proportional": f"{_YOURS} the hazards are not proportional for {{terms:quoted}}. Such a hazard ratio "
    "changes over time, and the one shown is an average. Check the calibration at each horizon.",
    "hazards_not_proportional_overall": f"{_YOURS} the hazards are not proportional over all terms together, though no "
    "one term stands out. Check the calibration at each horizon.",
    # The training patients' values.
    "term_levels_pooled": f"{_YOURS} levels of “{{term}}” that fewer than 5 patients have are counted as “{{value}}” "
    "({count:row}).",
    "spline_straight": f"{_YOURS} “{{term}}” has too few different values for a curve, so it is a straight line.",
    "spline_fewer_knots": f"{_YOURS} “{{term}}” has only {{knots}} knots, because many patients share a value.",
    "term_mostly_imputed": f"{_YOURS} “{{term}}” is missing for most patients, so the ratios lean on imputation.",
    # New patients.
    "term_undefined": f"{_YOURS} “{{term}}” has no value for {{count:patient}}, as with ln(0). It was taken as its "
    "typical value, {value}, so do not rely on that model's risk for them.",
    "term_level_unlisted": f"{_YOURS} a level of “{{term}}” that was rare or absent in training was counted as "
    "“{value}” for {count:patient}.",
}
