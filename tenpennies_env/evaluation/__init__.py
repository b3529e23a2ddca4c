"""A module for each question about an agent, over three steps: playing, statistics and reports."""
