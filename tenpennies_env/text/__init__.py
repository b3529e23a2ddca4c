"""The game in words: its rules, prompts, typed moves and replies."""
