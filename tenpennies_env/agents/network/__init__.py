"""Trained policies: their inputs, their files, and playing them."""
