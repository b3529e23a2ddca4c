"""Stored games: their JSON form, and their export to arrays."""
