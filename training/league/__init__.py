"""Whom the learner meets, and at which tables."""
