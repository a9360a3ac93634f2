"""The local folder that keeps projects: their patients, models, runs and ledger."""
