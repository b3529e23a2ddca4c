"""Gin rummy in OpenSpiel and RLCard: random play, with an observation for each decision."""

import random
from collections.abc import Callable
from typing import Any

import pyspiel
import rlcard
from open_spiel.python.observation import make_observation

from benchmarks.timing import Burst, timed


def openspiel(games: int, *, into_buffer: bool) -> Burst:
    """OpenSpiel gives an observation as a list, or writes it into a buffer. Both are timed."""
    game = pyspiel.load_game("gin_rummy")
    observe: Callable[[Any, int], Any] = (
        make_observation(game).set_from if into_buffer else pyspiel.State.observation_tensor
    )
    uniform, terminal = random.Random(0).random, int(pyspiel.PlayerId.TERMINAL)

    def play() -> int:
        decisions = 0
        for _ in range(games):
            state = game.new_initial_state()
            while (player := state.current_player()) != terminal:
                if player >= 0:
                    observe(state, player)
                    decisions += 1
                # Chance is uniform here, and legal_actions is cheaper than chance_outcomes.
                legal = state.legal_actions()
                state.apply_action(legal[int(uniform() * len(legal))])
        return decisions

    return timed(play)


def rlcard_gin(games: int) -> Burst:
    env = rlcard.make("gin-rummy", config={"seed": 0})
    uniform = random.Random(0).random

    def play() -> int:
        decisions = 0
        for _ in range(games):
            state, _ = env.reset()
            while not env.is_over():
                legal = list(state["legal_actions"])
                state, _ = env.step(legal[int(uniform() * len(legal))])
                decisions += 1
        return decisions

    return timed(play)
