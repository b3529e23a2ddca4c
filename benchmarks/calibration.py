"""How often an agent wins in self-play, beside the chance that its `assess` gave."""

import argparse

import numpy as np
from numpy.typing import NDArray

import tenpennies_env as tp
from tenpennies_env.core.rules.scoring import share_behind


def said_and_won(
    agent: str, players: int, rounds: list[int], games: int, seed: int
) -> NDArray[np.float64]:
    """For each decision of some games, the chance that was given and the share that was won."""
    network, batch = (
        tp.load_agent(agent, seed=seed),
        tp.BatchEnv(games, players, seed, rounds=rounds),
    )
    step, playing = batch.reset(), np.ones(games, bool)
    shares, said = np.zeros((games, players)), []
    while playing.any():
        tables = np.flatnonzero(playing)
        seen = step.observation[tables], step.action_mask[tables]
        said.append((tables, step.seat[tables], network.assess(*seen)[1]))
        actions = step.action_mask.argmax(axis=1)  # any move will do in a table's later games
        actions[tables] = network.act_batch(*seen)
        step = batch.step(actions)
        ended = playing & step.done
        shares[ended] = share_behind(step.rewards[ended], players)
        playing &= ~ended
    tables, seats, chances = (np.concatenate(column) for column in zip(*said, strict=True))
    return np.stack([chances, shares[tables, seats]])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibration", description=__doc__)
    parser.add_argument("agent", nargs="?", default="adviser")
    parser.add_argument("--rounds", type=int, nargs="+", default=[*range(1, 8)])
    parser.add_argument("--players", type=int, nargs="+", default=[2, 4, 8])
    parser.add_argument("--games", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=2026)
    flags = parser.parse_args()
    print("Said / won, in percent, for each fifth of the range; and its share of the decisions.")
    for players in flags.players:
        chances, won = said_and_won(flags.agent, players, flags.rounds, flags.games, flags.seed)
        fifths = [np.minimum(chances * 5, 4).astype(int) == fifth for fifth in range(5)]
        cells = [
            f"{100 * chances[rows].mean():4.1f} / {100 * won[rows].mean():4.1f} ({rows.mean():.1%})"
            for rows in fifths
            if rows.any()
        ]
        print(f"{players} seats:", "   ".join(cells), flush=True)


if __name__ == "__main__":
    main()
