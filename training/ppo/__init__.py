"""The algorithm: rollouts, the update, and the optimisers."""
