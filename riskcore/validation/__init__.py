"""How well risks match outcomes, and whether a cohort can support a model."""
