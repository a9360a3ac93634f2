"""The baseline: ridge logistic or Cox regression."""
