"""The rules: cards, actions, what is legal, what a move does, and scoring."""
