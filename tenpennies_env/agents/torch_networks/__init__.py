"""Networks that play in torch, such as a user's own. Only these modules import it."""
