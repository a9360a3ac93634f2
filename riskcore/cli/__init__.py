"""The riskcore command."""
