"""From score sheets to figures, intervals and ratings."""
