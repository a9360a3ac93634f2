"""The type of every notice. For a doubt, the type decides what happens: see `study.doubts`."""

from enum import Enum


class Type(Enum):
    SETTLED = "settled"  # riskcore takes the cautious reading, and says so in a line
    QUESTION = "question"  # no reading is safe, so nothing is done until the user answers
    LIMIT = "limit"  # no answer can mend it, so it is said once, with the verdict
    FACT = "fact"  # no doubt at all, such as a count or a verdict


_QUESTIONS = """
    date_order other_codes mixed_units many_implausible bare_among_percentages bare_among_durations
    marker_list no_such_level negative_span results_mixed_units mostly_no_records codes_longer
    no_window window_unit window_past_landmark ends_in_window events_in_window
    outcome_value blank_outcomes blank_events lacks_time survivors_end_early class_left_out
    looks_sampled prevalence_of_kept weights_unused weights_below_one heavy_weight
    repeated_visits visits_until_event repeated_endpoints uneven_copies blank_patients
    last_visit from_first_visit landmark_past_visits
    other_case undated seen_later seen_long_ago past_today taken_as_unsampled ledger_ignores_weights
    level_absent may_settle telling_zero two_heaps filled_events counts_unused condition_withheld
    mixed_zones far_dates records_far_dates partial_ends module_unsettled untimed_columns
"""
_SETTLED = """
    far_code labelled_code no_value_level blank_or_no numbers_or_dates implausible
    results_far_code results_implausible records_twice few_blank_outcomes filled_outcomes
    leak_by_missing leak_follow_up leak_settles leak_competing leak_decides leak_death included_identifier
    leak_with_start leak_with_time leak_dates
    earlier_outcome informative_missingness counts_tell filled_value marks_gaps repeated_patients many_copies
    whom_it_is_for

    encoding separator largest_sheet hidden_sheets hidden_rows failed_rows merged_cells heading_rows
    stray_cells described_row described_rows text_above no_header units_row footer_skipped footer_kept
    marker no_value no_answer error_cells uncomputed_cells as_fraction respelt other_letter
    decimal_comma thousands limit flag unit day_first month_first short_year earlier_century
    two_columns old_and_new_name formula_preferred columns_replaced
    records_untimed records_by_day origin_by_day keys_respelt tests_too_many tests_respelt
    results_unnamed results_worded results_limit results_unstated_unit visits_untimed outcome_of_first_event
    competing_came_first no_date unknown_date in_zone partial_date records_unsettled only_untimed unsettled
    codes_of_other_system

    presumed_missing unreadable in_its_place ambiguous_number unreadable_date ambiguous_date other_date_order
    other_unit unstated_unit other_column_unit unknown_level code_or_label far_outside unread_part undefined
    no_such_part table_lacks mostly_empty row_no_visit row_ended_early row_lacks_input row_undefined
    no_risk doubtful_referred paused_by_loss paused_when_saved paused_unjudged coded_otherwise outside_cohort
    row_outside_cohort row_seen_since limit_not_entered rests_on_assumed recorded_training
    recorded_recalibration limit_not_in_file
"""
_LIMITS = """
    sample_borderline sample_too_small exploratory low_with_the_event landmark_untimed codes_unused
    competing_unknown competing_unrecorded competing_came_late competing_blank may_be_sampled
    levels_lumped several_non_events several_censored skipped one_date empty_score
    risks_low risks_high risks_timid risks_extreme recalibrate_first existing_lacking
    held_back fails_later off_later worse_later fails_at_sites off_at_sites worse_at_sites
    separation separation_of_competing collinear nearly_collinear term_constant few_events_a_coefficient
    hazards_not_proportional hazards_not_proportional_overall term_levels_pooled spline_straight
    spline_fewer_knots term_mostly_imputed

    few_events doubtful_validated condition_unchecked condition_off training_patients
    recalibration_patients without_risk no_competing_here sampled_like_training weights_lacking
    mark_read_both_ways column_unit lost_in_csv rare_level
    new_grade outside never_missing unnamed_level unsupported_state
    risk_from_missingness tests_absent no_visit_times term_undefined term_level_unlisted
    worded worded_count worded_question
"""
_FACTS = """
    declared_missing blank merged corrected not_corrected mapped labelled converted no_name
    idle_marker idle_label idle_blank idle_order idle_column idle_dates idle_sheet
    repeated_name mapped_column blank_rows blank_columns repeated_header worded_cells
    records_used records_outside no_origin no_records keys_unmatched keys_repeated keys_blank tests_new
    tests_worded results_marker results_beyond
    rows_read fails_condition meets_conditions no_outcome unknown_outcome no_time zero_weight
    further_visits no_visit ended_early lacks_input copy analysed worded_step
    not_at_risk rows_joined at_landmark follow_up_restarted outcome_of_own_row baseline_rows
    long_run few_copies few_blank_patients sample_enough with_competing weighted_to weighted_by

    not_estimable none_ranks none_decides none_holds_later use_alone use_better_and_simpler use_simpler
    use_better use_for_want_of_evidence use_holds_elsewhere use_over_existing holds ranks
    no_better_decisions not_judged no_better_than_chance keep_better keep_as_good
    keep_for_want_of_evidence keep_for_its_decisions keep_alone existing_beaten existing_useless
    existing_too_few decides_meanwhile score_cannot_decide with_intercept with_slope as_published

    no_outcome_yet assumed random_checks awaiting_patients overridden not_approved
    paused more_events fewer_events nearly_paused sound no_outcomes_yet
"""

TYPES = {
    code: type
    for type, codes in (
        (Type.QUESTION, _QUESTIONS),
        (Type.SETTLED, _SETTLED),
        (Type.LIMIT, _LIMITS),
        (Type.FACT, _FACTS),
    )
    for code in codes.split()
}
