"""Agents at their seats: which object sits down, and how it is reset and asked."""
