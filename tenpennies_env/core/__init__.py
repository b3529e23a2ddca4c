"""The rules, compiled once for every environment and agent."""
