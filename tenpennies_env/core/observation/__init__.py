"""What a seat sees: the observation's layout, writing one, and reading one."""
