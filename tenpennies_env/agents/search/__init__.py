"""Looking ahead with a network: the grandmaster, and the advice in hints and reviews."""
