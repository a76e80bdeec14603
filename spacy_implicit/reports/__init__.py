"""Scores, explanations and pages for people to read."""
