"""Builds everything under `data/`, and users' own models."""
