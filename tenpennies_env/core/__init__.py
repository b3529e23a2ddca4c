"""The game, compiled once for every environment and agent.

`rules` says what may happen, `observation` what a seat sees of it, `view` the same as plain data,
and `runtime` how compiled code runs safely. `Game` and `Tables` join them, and check all input.
"""
