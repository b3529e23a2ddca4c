"""A game's history: events, a seat's view of them, files and datasets."""
