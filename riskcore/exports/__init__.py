"""What is handed out beside the report: tables of results, and calculators."""
