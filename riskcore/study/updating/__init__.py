"""Recalibration, and how a project's versions relate to each other."""
