"""The game, compiled once for every environment and agent.

`rules` says what may happen, `observation` what a seat sees of it, and `runtime` how compiled code
runs safely. The files here join the three into `Game` and `Tables`, which check all input.
"""
