"""Trees of Predictors: Yoon et al., PLoS ONE e0194985 (2018)."""
