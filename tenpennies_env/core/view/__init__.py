"""What a seat has seen, as plain data: its events and its table."""
