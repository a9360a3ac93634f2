"""The words for notices about formulas, visits and further tables."""

_TABLE = "In the table “{table}”"

LEFT_OUT = {
    "from_outcome": "is worked out from the outcome or the follow-up",
    "for_outcome": "goes into the outcome or the follow-up",
    "beside_outcome": "is worked out from a column that goes into the outcome or the follow-up",
    "visit_time": "is the time of a visit",
}
OF_CELLS = {
    "undefined": "the formula has no value, as with ln(0) or a division by zero, so it is missing",
    "unsettled": "{it} is a limit or comes from a partial date, and could lie on either side of a cut-point",
    "only_untimed": "its values in rows with no time of visit may be from later, and were not used, so it is empty",
    "in_its_place": "the table has {it} in its place, so it is missing",
    "no_such_part": "the text has no such part, or that is no number, so it is missing",
    "unread_part": "that part of the text is no plain number, so it is missing",
    "negative_span": "the second date comes before the first",
    "earlier_century": "a two-digit year that would lie in the future was read as a century earlier",
    "no_such_level": "no row of “{source}” holds “{text}”; check the formula",
    "formula_preferred": "the file's own column differs from the model's formula, and the formula was used",
}
SENTENCES = {
    # Further tables.
    "records_used": f"{_TABLE}, {{count:record}} with {{window}}: used.",
    "records_outside": f"{_TABLE}, {{count:record}} outside the window: not used.",
    "records_untimed": f"{_TABLE}, {{count:record}} with no time that can be read: not used.",
    "records_unsettled": f"{_TABLE}, {{count:record}} whose date may or may not be inside the window: not used.",
    "records_far_dates": f"{_TABLE}, some records are dated years before all the others{{such}}. They may be "
    "placeholders or typing errors.",
    "records_by_day": f"{_TABLE}, dates have no time of day, but “{{origin}}” has. So a day counts only if all of it "
    "is inside the window.",
    "origin_by_day": "“{origin}” has no time of day, but the records in the table “{table}” have. So the window is "
    "measured from the midnight at which that day began.",
    "records_twice": f"{_TABLE}, every record seems to be there twice, which doubles the counts.",
    "table_lacks": "Nobody in the table “{table}” has what “{name}” is made from, though many did in training. It "
    "may be there under another name or code.",
    "no_window": "The table “{table}” has no times, so all of it is used. Codes that are written at discharge give "
    "the outcome away.",
    "no_origin": "No record of the table “{table}” can be placed for {count:row} in which “{origin}” is missing.",
    "no_records": "The table “{table}” has nothing for {count:row} of the main table, which stay in.",
    "mostly_no_records": "Most patients get nothing from the table “{table}” ({count:row}). Its key or its "
    "window may be wrong, or it may be of other patients.",
    "keys_unmatched": f"{_TABLE}, {{count:row}} with a key that matches no “{{key}}”: not used.",
    "keys_respelt": f"{_TABLE}, {{count:key}} matched “{{key}}” only without leading zeros or capitals.",
    "keys_repeated": "“{key}” repeats, in {count:row}. Each gets all of that key's rows in the table “{table}”.",
    "keys_blank": "“{key}” is blank in {count:row}, which get nothing from the table “{table}”.",
    "columns_replaced": "The file already had {count:column} that the table “{table}” gives. The table was used.",
    "tests_too_many": f"{_TABLE}, only the {{count:commonest test}} were taken, and not {{names}}. Name the tests "
    "to choose others.",
    "tests_absent": "The table “{table}” has no result of {names}, so nobody counts as having had them. If they "
    "are there under other names, match them to the model's.",
    "tests_new": f"{_TABLE}, the models do not know {{names}}: not used.",
    "tests_respelt": f"{_TABLE}, names that differ only in capitals, spaces or the spelling of a unit are one "
    "test: {names}.",
    "results_unnamed": f"{_TABLE}, {{count:record}} with no name of a test: not used.",
    "tests_worded": f"{_TABLE}, {{names}} mostly hold words, so they have no lowest, highest or mean.",
    "results_worded": f"{_TABLE}, {{count:result}} with text among the numbers: not used. See {{names}}.",
    "results_marker": f"{_TABLE}, {{count:result}} marked as missing: not used.",
    "results_limit": f"{_TABLE}, {{count:result}} beyond a limit, such as <0.6: kept on that side of it.",
    "results_unstated_unit": f"{_TABLE}, {{count:result}} with a unit: the number was taken as it is.",
    "results_mixed_units": f"{_TABLE}, the results of {{names}} are written with several units. To keep them "
    "apart, give the units a column of their own.",
    "results_beyond": f"{_TABLE}, {{count:result}} outside the limits that you set: not used.",
    "results_far_code": f"{_TABLE}, {{code}} lies far from the other results of {{names}}, and may mean “missing”.",
    "results_implausible": f"{_TABLE}, some results of {{names}} lie far from all the others, and may be typing "
    "errors. The models take an extreme summary as the nearest usual one. To drop such results, set limits.",
    "codes_longer": f"{_TABLE}, longer codes start with {{names}}, and were not counted.",
    "codes_of_other_system": f"{_TABLE}, codes of another system look like {{names}}, and were not counted. To "
    "count them too, add them to the group with their system's name in front.",
    "codes_unused": f"{_TABLE}, no patient has {{names}}. Check how the codes are written.",
    # Visits.
    "further_visits": "Joined with another row of the same patient",
    "no_visit": "Left out: no visit to take the values from",
    "ended_early": "Left out: no longer at risk at the moment of prediction",
    "row_no_visit": "This patient has no visit to take the values from.",
    "row_ended_early": "This patient was no longer at risk at the moment of prediction, so the risk does not apply.",
    "row_seen_since": "This patient has been seen since the landmark, with other values. The risk is that of the "
    "landmark, and may no longer hold.",
    "not_at_risk": "No longer at risk at the moment of prediction, and so passed over: {count:patient}.",
    "rows_joined": "The file has {rows:,} rows of {count:patient}. Each patient has one result.",
    "at_landmark": "The risks hold at {span}, with each patient's last known values. They do not apply to a patient "
    "who has not reached that time, and any horizon is counted from it.",
    "landmark_past_visits": "The landmark is far later than any “{name}”, so every visit is used. If the two are "
    "in different units, later visits give the outcome away.",
    "from_first_visit": "Visits are measured from each patient's first one. If “{column}” starts at another date, "
    "later visits give the outcome away.",
    "visits_untimed": "{count:row} with no time of visit gave only what a patient has once, such as their sex.",
    "baseline_rows": "{count:row} with no time of visit, and before the patient's visits: taken as their baseline.",
    "untimed_columns": "Only rows with no time of visit have {names:quoted}. If those were filled in later, "
    "they give the outcome away.",
    "no_visit_times": "The file lacks “{name}”, so each row was taken as what was known at the moment of prediction.",
    "follow_up_restarted": "“{column}” was counted anew from the moment of prediction. The file must give it from "
    "the same start as the training file did.",
    "outcome_of_own_row": "The outcome differs between the rows of {count:patient}. That of the chosen row was used.",
    "outcome_of_first_event": "The outcome differs between the rows of {count:patient}. The first event was used.",
}
