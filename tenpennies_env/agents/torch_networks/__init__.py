"""Networks that play in torch, such as a user's own."""
