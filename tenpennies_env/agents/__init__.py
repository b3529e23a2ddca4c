"""Players: scripted, searching and trained. Each decides from its observation alone."""
