"""The words for the doubts before training: what was found, what is asked, and each answer."""

# What was found. `words_of_reading` and `words_of_preparation` have those about cells and tables.
SENTENCES = {
    # Values.
    "many_implausible": "In “{column}”, values lie far from all the others ({count:cell}{such}), and would "
    "distort the models.",
    "far_dates": "In “{column}”, dates stand apart from all the others ({count:cell}{such}). They may be "
    "placeholders or typing errors.",
    "mixed_zones": "Times in {zoned:quoted} have a time zone, but some in {unzoned:quoted} have none.",
    "partial_ends": "For {count:patient}, an event or the start has only a month or a year, so “{column}” could "
    "end before a horizon or after it.",
    "module_unsettled": "In {count:row}, “{column}” is a limit or comes from a partial date, and does not settle "
    "the module's condition {condition}.",
    "mixed_units": "In “{column}”, values with the unit “{unit}” ({count:cell}) are unlike those with no unit.",
    "two_heaps": "In “{column}”, some values lie around {low} and the others around {high}, with none between. "
    "If those are two units, convert one of them in the file, or with a formula.",
    "telling_zero": "“{column}” is 0 in {count:row}, apart from its other values. Of those patients {share:.0%} had "
    "the event, against {other:.0%} of the others.",
    # The outcome.
    "outcome_value": "“{column}” is “{code}” in {count:row}.",
    "blank_outcomes": "“{column}” is blank in {count:row}. If those had no event, leaving them out makes "
    "every risk too high.",
    "few_blank_outcomes": "“{column}” is blank in {count:row}.",
    "filled_outcomes": "“{column}” is blank in {count:row}.",
    "lacks_time": "“{column}” gives no time (it is blank, a code or 0) for {share:.0%} of the patients without "
    "the event, and {other:.0%} of those with it. Leaving them out would make every risk wrong.",
    "blank_events": "“{column}” is blank in {count:row}. In “{sign}”, many of them have what otherwise only "
    "patients with the event have.",
    "filled_events": "“{column}” is blank in {count:row}, which you said means “{meant}”. But in “{sign}”, many of "
    "them have what otherwise only patients with the event have.",
    "survivors_end_early": "In “{column}”, no patient without the event is followed past {end}, but there are "
    "{count:event} between then and the horizon. Every risk past that time would be far too high.",
    "class_left_out": "Leaving out the rows with {why} removes {share:.0%} of the patients {side} the event, but "
    "{other:.0%} of the others. The risks will be far too {way}, unless that is the cohort that you mean.{remedy}",
    # Sampling.
    "looks_sampled": "“{column}” looks like the outcome of a case-control study. Taken as they come, these "
    "patients give risks that average {share:.0%}.",
    "may_be_sampled": "There is a whole number of other patients for each with the event. If they were chosen "
    "so, risks that average {share:.0%} hold for this sample alone, until a prevalence is given.",
    "prevalence_of_kept": "Leaving rows out takes the share of cases from {before:.0%} to {after:.0%}. A prevalence "
    "of {prevalence:percent} in the whole file's population would be {implied:.3g}% in patients like those who are "
    "kept.",
    "weights_unused": "“{column}” looks like a column of sampling weights. Without them, the risks hold for this "
    "sample alone.",
    "counts_unused": "“{column}” looks like the number of patients that each row stands for. Without it, the "
    "risks would be those of the rows.",
    "weights_below_one": "No weight in “{column}” is above 1. If they are chances of being sampled, the weight is "
    "1 ÷ that.",
    "heavy_weight": "One patient has {share:.0%} of all the weight in “{column}”, so the results rest on them.",
    # Rows.
    "repeated_patients": "“{column}” repeats in {count:row}.",
    "many_copies": "Rows that repeat the patient of another: {count:row}.",
    "few_copies": "Exact copies of another row: {count:row}. That is too few to matter.",
    "uneven_copies": "Rows that repeat the patient of another: {count:row}. With them the risk is "
    "{by_row:.1%}, and without them {by_patient:.1%}.",
    "repeated_visits": "The rows of one “{column}” share one {what}, so they look like visits of the same "
    "patient. If each row counts, the risk is {by_row:.1%}, against {by_patient:.1%} with one row a patient.",
    "visits_until_event": "The rows of one “{column}” look like visits, with the event marked on the last. If each "
    "row counts, the risk is {by_row:.1%}, against {by_patient:.1%} with one row a patient.",
    "repeated_endpoints": "The rows of one “{column}” have the same measurements but different outcomes, so they "
    "look like different endpoints of the same patient.",
    "blank_patients": "“{column}” is blank in {count:row}, which may be further rows of the patient above.",
    "few_blank_patients": "“{column}” is blank in {count:row}, each of which counts as a patient of its own.",
    "whom_it_is_for": "The models are built only on patients with {conditions}, though they do not predict from it.",
    "condition_withheld": "These settings come from a model file. A condition or a formula named patients by "
    "their “{column}”, and the file does not say which.",
    "last_visit": "Each patient's last row is used. A visit is known to be the last only afterwards, and often "
    "comes just before the event, so the results are too good.",
    "landmark_untimed": "With no follow-up time, patients who had the event before the landmark cannot be told "
    "from the others, and their values may give it away.",
    "window_unit": "The window on “{table}” is in {unit}, but the follow-up has no unit, so nothing shows "
    "whether its records come from after the prediction.",
    "ends_in_window": "For {count:patient}, follow-up ends before the window on “{table}” does. If both start at "
    "the same moment, their records give the outcome away.",
    "events_in_window": "By “{sign}”, the event comes before the window on “{table}” ends for {count:patient}. "
    "Their records give the outcome away, unless you end the window at the moment of prediction.",
    "window_past_landmark": "The window on “{table}” ends after the landmark. If both start at the same moment, "
    "its records come from after the prediction.",
    # Predictors.
    "included_identifier": "“{column}” {reason:reason}, which says nothing about a new patient.",
    "earlier_outcome": "“{column}” was the outcome or its time before, or tells of them.",
    "leak_by_missing": "“{column}” gives the outcome away by whether it is missing.",
    "leak_follow_up": "“{column}” looks like the follow-up time, which is known only afterwards.",
    "leak_settles": "“{column}” all but settles the outcome for many patients.",
    "may_settle": "“{column}” nearly settles the outcome for many patients. It may be a strong predictor, or "
    "follow from the outcome.",
    "leak_with_start": "“{column}” less “{other}” looks like the follow-up time, which is known only afterwards.",
    "leak_dates": "“{column}” and “{other}” look like dates that were saved as numbers. Together they can tell "
    "how long a patient was followed.",
    "leak_with_time": "“{column}” says whose time in “{other}” ended early, which is known only afterwards.",
    "leak_competing": "“{column}” gives away who had the competing event.",
    "leak_death": "“{column}” says who died, which is known only afterwards.",
    "leak_decides": "“{column}” nearly decides the outcome alone (AUC {auc:.2f}).",
    "low_with_the_event": "Nearly all patients with the lowest “{column}” had the event. That is fine if it is "
    "measured before the prediction.",
    "informative_missingness": "Which values are missing predicts the outcome by itself (AUC {auc:.2f}), perhaps "
    "because tests were skipped in the sickest patients, or differ between sites.",
    "filled_value": "“{column}” is {code} in {count:row}, as if its gaps had been filled with the average.",
    "marks_gaps": "“{column}” only shows whether another column was measured.",
    "counts_tell": "The counts of results from the table “{table}” show which tests were not done.",
}

QUESTIONS = {
    "date_order": "Which comes first in these dates?",
    "far_dates": "Are these dates real?",
    "records_far_dates": "Are these dates real?",
    "mixed_zones": "In which time zone are the times that state none?",
    "partial_ends": "May such a date be taken as the middle of its span? If not, complete it first.",
    "module_unsettled": "May the module learn from these rows as they stand? If not, move its cut-point.",
    "untimed_columns": "Are these known at the start?",
    "other_case": "Are they the same patients?",
    "undated": "Were these patients seen today? If not, mend their dates first.",
    "seen_later": "Is the date right? If not, mend it first.",
    "seen_long_ago": "Is the date right? If not, mend it first.",
    "past_today": "Are the follow-up, its unit and the date seen right? If not, mend them first.",
    "taken_as_unsampled": "Did these patients come as they are, and not by their outcome?",
    "ledger_ignores_weights": "Are these patients all of their population, or a random sample?",
    "marker_list": "Is that a list of several values?",
    "other_codes": "Are the labels right for this file?",
    "mixed_units": "Are all of them in one unit?",
    "many_implausible": "Are these values real?",
    "bare_among_percentages": "Are all of them on one scale?",
    "bare_among_durations": "Are the plain numbers hours?",
    "no_such_level": "Is the formula spelt as the file is?",
    "negative_span": "Can the second date come first?",
    "results_mixed_units": "Does each test have one unit?",
    "mostly_no_records": "Is the table meant to have so few of the patients?",
    "codes_longer": "Should the longer codes count?",
    "no_window": "Are these codes known when the prediction is made?",
    "window_unit": "What is the unit of the follow-up?",
    "window_past_landmark": "Should the window end at the landmark?",
    "ends_in_window": "When is the prediction made?",
    "events_in_window": "Are these records known when the prediction is made?",
    "two_heaps": "Are all of them in one unit?",
    "telling_zero": "What does 0 mean?",
    "may_settle": "Is that column known when the prediction is made?",
    "counts_unused": "Does each row stand for that many patients?",
    "filled_events": "What does a blank outcome mean in this file?",
    "blank_events": "What does a blank outcome mean?",
    "survivors_end_early": "How long were the patients without the event followed?",
    "weights_unused": "Were the patients sampled with these weights?",
    "visits_until_event": "Which of a patient's rows should be used?",
    "outcome_value": "What does “{code}” mean?",
    "blank_outcomes": "What does a blank outcome mean?",
    "lacks_time": "How long were the patients with no time followed?",
    "class_left_out": "Is that the cohort that you mean?",
    "looks_sampled": "Were the patients chosen by their outcome?",
    "prevalence_of_kept": "Whose prevalence did you give?",
    "weights_below_one": "Are these weights, or chances?",
    "heavy_weight": "Is that weight right?",
    "repeated_visits": "Which of a patient's rows should be used?",
    "repeated_endpoints": "Which endpoint should be predicted?",
    "uneven_copies": "Is each row a different patient?",
    "blank_patients": "Whose are the rows with no identifier?",
    "condition_withheld": "May those patients be used like the others? If not, name them again.",
    "last_visit": "Should each patient's last row really be used?",
    "from_first_visit": "At which date does follow-up start?",
    "landmark_past_visits": "Is the landmark in the visits' unit?",
    "level_absent": "Is the equation spelt as the file is?",
}

# What riskcore does until the user answers, by the answer's kind, or by the doubt's code and that.
CAUTIOUS = {
    "missing": "It is read as missing, and a new patient who has it is referred, until you say what it is.",
    "results_far_code missing": "It is read as missing.",
    "level": "It is a level of its own.",
    "gap": "It is read as missing.",
    "blank_is_no": "A blank is read as “{no}”.",
    "hold_back": "The column is left out.",
    "clip": "The models take each as the nearest usual value.",
    "unknown": "Those rows are left out.",
    "together": "Such rows count as one patient, and stay together in validation.",
    "refer": "A new patient is referred unless their file or form shows that too.",
    "exclude": "It is left out.",
    "counts_tell exclude": "They are left out.",
    "records_twice exclude": "The counts are left out.",
    "ignore": "The models do not learn from that, and take a missing value as the typical one.",
    "none": "These models were trained in spite of that. Train again to settle it.",
}

# The answers as buttons, by the same keys.
ANSWERS = {
    "split": "Yes, each of them means missing",
    "marker_list as_it_is": "No, it is one value",
    "missing": "It means missing",
    "real": "It is a real value",
    "blank_is_missing": "A blank is missing",
    "day_first": "Day first",
    "month_first": "Month first",
    "zone": "A place's own time",
    "utc": "In UTC",
    "same_clock": "On the same clock as the others",
    "start_later": "No: start the window after them",
    "module_unsettled as_it_is": "Yes, take a limit as its own number, and a partial date as its middle",
    "untimed_columns as_it_is": "Yes, all of them",
    "untimed_columns exclude": "Leave them out",
    "partial_ends as_it_is": "Yes, take the middle",
    "same_patients": "Yes, the same",
    "other_patients": "No, they are different",
    "today": "Yes, record them as seen today",
    "taken_as_unsampled not_sampled": "Yes, they are as they came",
    "ledger_ignores_weights not_sampled": "Yes, record them",
    "numbers": "They are numbers",
    "dates": "They are dates",
    "unlabel": "Remove the labels",
    "all_missing": "Read them as missing",
    "all_real": "They are real",
    "exclude": "Leave the column out",
    "include": "Use it: it is known when the prediction is made",
    "counts_tell include": "Use the counts",
    "records_twice include": "Use the counts",
    "included_identifier include": "Use it all the same",
    "ignore": "Do not learn from it",
    "learn": "Learn from it: tests will be skipped alike in use",
    "longer_codes": "Count the longer codes too",
    "drop_table": "Do not use the table",
    "unit": "{value}",
    "cut": "End it at the landmark",
    "from_window_end": "At the window's end: count follow-up from there",
    "events": "The event",
    "competing": "A competing event",
    "no_events": "No event",
    "unknown": "Unknown: leave them out",
    "read_as": "A blank means “{code}”",
    "ask_again": "Take that back",
    "time_from": "Their time is in “{value}”",
    "followed": "Past the horizon, without the event",
    "yes_or_no": "Use no follow-up: predict whether it ever happens",
    "use_file": "Use the file as it is",
    "these_weights": "Yes, use them",
    "counts_unused these_weights": "Yes, weight the rows by it",
    "counts_unused not_sampled": "No, each row is one patient",
    "filled_events as_it_is": "A blank still means “{meant}”",
    "first_in_file": "Each patient's first row in the file",
    "leave_out": "Leave those rows out",
    "keep_them": "Keep those rows",
    "of_whole_file": "That of the whole file's population",
    "invert": "Chances: use 1 ÷ each",
    "prevalence": "Yes, and this share of the population has the event",
    "weight": "Yes, and a column has their sampling weights",
    "not_sampled": "No, they are as they came",
    "together": "Count them as one patient",
    "separate": "Each row is a different patient",
    "once": "Count each patient once",
    "first_row": "Each patient's first row",
    "first_event": "Whichever came first",
    "landmark": "What was known at a landmark",
    "only_rows": "Only the rows with {value}",
    "origin": "At “{value}”",
    "as_it_is": "Yes, it is right as it is",
    "codes_longer as_it_is": "Only the exact codes",
    "events_in_window as_it_is": "Yes, they are known by then",
    "survivors_end_early as_it_is": "No longer than the file says",
    "visits_until_event as_it_is": "Every row: each predicts the time until the next",
    "no_window as_it_is": "Yes, they are known by then",
    "window_past_landmark as_it_is": "No, the window starts earlier, and ends in time",
    "ends_in_window as_it_is": "When follow-up starts, which is after the window",
    "prevalence_of_kept as_it_is": "That of patients like those who are kept",
    "weights_below_one as_it_is": "Weights",
    "repeated_visits as_it_is": "Every row: each is a new start",
    "repeated_endpoints as_it_is": "Every row: each is a case of its own",
    "blank_patients as_it_is": "Each is a different patient",
    "refer": "Refer the other patients",
    "picked_rows": "It only picked this study's rows",
    "condition_withheld as_it_is": "Yes, like the others",
    "last_visit as_it_is": "Yes, the last row",
    "from_first_visit as_it_is": "At each patient's first visit",
}

OF_A_NEW_FILE = "Can this file be used as it is? If not, mend it first."
OF_A_NEW_SAMPLE = (
    "Did these patients come as they are? If they were chosen by their outcome, give the prevalence or "
    "their weights."
)
