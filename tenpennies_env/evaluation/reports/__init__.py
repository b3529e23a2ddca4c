"""Figures as text, CSV and HTML."""
