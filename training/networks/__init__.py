"""The network that a run trains: ours, trying a user's out, and its first weights."""
