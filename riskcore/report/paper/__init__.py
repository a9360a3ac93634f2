"""The report, laid out as the draft of a paper."""
