"""Trains the two encoders. Everything here needs torch."""
