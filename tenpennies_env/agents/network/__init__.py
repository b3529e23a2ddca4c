"""Trained policies, run with NumPy alone."""
