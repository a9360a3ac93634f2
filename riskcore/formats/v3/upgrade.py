"""From format 2 to format 3, as plain JSON. The settings gained only optional fields."""

from typing import Any

from riskcore.cohort.cohort import default_threshold

Json = dict[str, Any]

# Format 2 warned of these and went on. Format 3 settles them, or asks.
_DOUBTS = frozenset(
    """
    far_code labelled_code no_value_level blank_or_no other_codes date_order numbers_or_dates
    implausible results_far_code results_implausible no_window records_twice landmark_past_visits
    from_first_visit mostly_no_records codes_longer no_such_level negative_span worded_question
    included_identifier leak_by_missing leak_follow_up leak_settles leak_competing leak_decides
    informative_missingness repeated_patients many_copies repeated_visits blank_patients last_visit
    class_left_out prevalence_of_kept weights_below_one heavy_weight ends_in_window
    window_past_landmark level_absent
    """.split()  # noqa: SIM905
)


def study(old: Json, _: object) -> Json:
    """Marks the doubts that the models were trained in spite of, so that they stay warnings.

    Format 2 gave a published model an empty validation and an empty replay, which are dropped.
    """
    described = old["description"]
    for notice in (*described["reading"], *described["findings"], *old["validation"]["skipped"]):
        if notice["code"] in _DOUBTS:
            notice["values"]["answer"] = "none"
    # Format 2 did not say who chose a threshold. One that riskcore would have taken counts as its own.
    if described["rates"]:
        old["settings"]["question"]["default_threshold"] = default_threshold(described["rates"][0])
    # Nothing shows whether a cohort was checked for training patients, but a published model had none.
    for each in () if old["validation"]["performances"] else old["external"]:
        if each["before_recalibration"] or not old["recalibration"]:
            each["separate"] = "found"
    training = {name: old.pop(name) for name in ("validation", "summaries")}
    for gate in old["gates"].values():
        gate["replay"] = gate["replay"] if gate["replay"]["steps"] else None
    return old | {"training": training if training["validation"]["performances"] else None}
