"""A network's outputs on a few fixed decisions, by which a model file knows its own network.

Weights fit many networks, and leave out whatever else a network keeps. Its outputs do neither.
"""

import copy
import functools
import itertools

import numpy as np
import torch
from torch import nn

from tenpennies_env.agents.network.choices import UNAVAILABLE, Choices
from tenpennies_env.agents.network.model import Outputs
from tenpennies_env.agents.scripted.greedy import GreedyAgent
from tenpennies_env.agents.torch_networks.runner import NetworkRunner, evaluation_mode, unwrapped
from tenpennies_env.core.game import Game
from tenpennies_env.core.rules.options import Options
from tenpennies_env.core.rules.state import Bytes
from tenpennies_env.records.move_log import MoveLog

# Stored models hold their outputs on these, so they never change.
_GAMES = (Options(2), Options(5, rounds=(2, 5)))
_EVERY = 23
# As a share of the largest output. Processors differ by far less.
_TOLERANCE, _TOLERANCE_IN_16_BITS = 2e-4, 5e-2


@functools.cache
def _fixed_decisions() -> list[tuple[Game, Game, list[int]]]:
    """From every round, and with more than one choice each: the game, its start, and its moves."""
    greedy, decisions, count = GreedyAgent(), [], itertools.count()
    for options in _GAMES:
        start, game, moves = Game(options, seed=0), Game(options, seed=0), list[int]()
        while not game.over:
            if next(count) % _EVERY == 0 and len(game.legal_actions()) > 1:
                decisions.append((game.copy(), start, moves.copy()))
            moves.append(greedy.act(game.observe()))
            game.step(moves[-1])
    return decisions


def fixed_games() -> list[Game]:
    return [game for game, _, _ in _fixed_decisions()]


def fixed_inputs(runner: NetworkRunner) -> tuple[tuple[Bytes, ...], Choices]:
    seen = [game.observe() for game in fixed_games()]
    for obs, (game, start, moves) in zip(seen, _fixed_decisions(), strict=True):
        if runner.history:
            obs["history"] = MoveLog(start, moves).history(game.actor, runner.history)
    observations, masks, *histories = (np.array([obs[key] for obs in seen]) for key in seen[0])
    return runner.encode(observations, masks, None, *histories)


def outputs_of(network: nn.Module) -> Outputs:
    """On the CPU and in full precision, whatever autocast or TF32 the user has chosen."""
    network = unwrapped(network)
    if NetworkRunner(network).device.type != "cpu":
        network = copy.deepcopy(network).cpu()
    runner, uses_mkldnn = NetworkRunner(network), torch.backends.mkldnn.enabled
    parts, actions = fixed_inputs(runner)
    # Only through this library does a CPU trade precision for speed.
    torch.backends.mkldnn.enabled = False  # type: ignore[assignment]
    try:
        with evaluation_mode(network), torch.autocast("cpu", enabled=False):
            logits, values = (output.numpy() for output in runner(parts))
    finally:
        torch.backends.mkldnn.enabled = uses_mkldnn
    return {"logits": logits[actions != UNAVAILABLE].tolist(), "values": values.tolist()}


def outputs_match(network: nn.Module, outputs: Outputs) -> bool:
    is_coarse = any(each.element_size() < 4 for each in network.parameters())
    tolerance = _TOLERANCE_IN_16_BITS if is_coarse else _TOLERANCE
    found = outputs_of(network)
    return all(
        np.shape(found[name]) == np.shape(meant)
        and np.allclose(found[name], meant, 0, tolerance * np.abs(found[name]).max() + 1e-7)
        for name, meant in outputs.items()
    )
