"""A model in use: its ledger of patients and outcomes, the replay of that ledger, and pauses."""
