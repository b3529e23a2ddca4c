"""Matches, statistics, ratings and reports."""
