"""A game's history: its moves, a seat's view of them, files and datasets."""
