"""Short ways to set a table and to play at it, with cards and actions written by name."""

import math
import random

import numpy as np
from referee import BUY, FIRST_DISCARD, FIRST_MELD, full_pack, without

import tenpennies_env as tp


def cards(text):
    return sorted(text.split())


class Scene:
    """A game in a described position. The position's keys read as attributes.

    Each hand is text such as "7C 7D JK"; there are as many players as hands. `stock` is given top
    first, `discards` top last, and `sets` as (owner, cards). The cards that are not named go to
    the bottom of the stock, or with `short_stock` into the last player's hand.
    """

    def __init__(
        self,
        *hands,
        round=1,
        phase="play",
        turn=0,
        stock="",
        discards="QS",
        sets=(),
        short_stock=False,
        pennies_left=None,
        paid=None,
        scores=None,
        reshuffles_used=0,
        **options,
    ):
        players = len(hands)
        options = {"players": players, "decks": 4, "rounds": (round,)} | options
        limit = options.get("pennies", 10)
        held = [hand.split() for hand in hands]
        top = stock.split()[::-1]
        named = " ".join([*hands, stock, discards, *(laid for _, laid in sets)]).split()
        rest = without(full_pack(options["decks"]), named)
        if short_stock:
            held[-1], rest = held[-1] + rest, []
        self.start = {
            "format": 1,
            "round": round,
            "dealer": players - 1,
            "turn": turn,
            "actor": turn,
            "phase": phase,
            "hands": held,
            "stock": rest + top,
            "discards": discards.split(),
            "sets": [{"owner": owner, "cards": laid.split()} for owner, laid in sets],
            "pennies": None if limit is None else pennies_left or [limit] * players,
            "paid": paid or [0] * players,
            "scores": scores or [0] * players,
            "reshuffles_used": reshuffles_used,
        }
        self.env = tp.env(**options)
        self.env.reset(seed=0, options={"position": self.start})

    def __getattr__(self, key):
        return self.env.position()[key]

    def play(self, *names):
        for name in names:
            self.env.step(tp.action_id(name))
        return self

    def legal(self, verb=""):
        """The legal actions' names, or those that begin with a verb."""
        mask = self.env.observe(self.env.agent_selection)["action_mask"]
        return {name for name in map(tp.action_name, mask.nonzero()[0]) if name.startswith(verb)}

    def hand(self, seat):
        return sorted(self.hands[seat])

    def table(self):
        return [sorted(laid["cards"]) for laid in self.sets]

    def rewards(self):
        return list(self.env.rewards.values())


class Wanderer:
    """Mostly greedy, so that it reaches the end of rounds, but now and then it does anything.

    `whim` is its chance of a random move, and `buying` of a needless buy. It lays nothing in its
    first `patience` decisions, and so comes to hold large hands.
    """

    def __init__(self, seed, whim=0.1, buying=0.05, patience=0):
        self.random = random.Random(seed)
        self.greedy = tp.load_agent("greedy")
        self.whim = whim
        self.buying = buying
        self.patience = patience

    def act(self, obs):
        legal = obs["action_mask"].nonzero()[0].tolist()
        lays = [action for action in legal if FIRST_MELD <= action < FIRST_DISCARD]
        self.patience -= 1
        if BUY in legal:
            return BUY if self.random.random() < self.buying else self.greedy.act(obs)
        if self.patience > 0:
            return self.random.choice(legal[len(lays) :])
        if self.random.random() < self.whim:
            return self.random.choice(legal)
        return self.random.choice(lays) if lays else self.greedy.act(obs)


def started(seed=0, **options):
    env = tp.env(**options)
    env.reset(seed=seed)
    return env


def is_over(env):
    return all(env.terminations.values())


def moves(env, agent, limit=math.inf):
    """Play the game, yielding each action after it is made."""
    while limit > 0 and not is_over(env):
        action = agent.act(env.last()[0])
        env.step(action)
        limit -= 1
        yield action


def play_out(env, agent, limit=math.inf):
    return list(moves(env, agent, limit))


def decisions(players=4, steps=400, **options):
    """Observations and masks from all stages of a round."""
    batch, greedy = tp.BatchEnv(8, players, seed=3, **options), tp.load_agent("greedy")
    seen = [batch.reset()]
    for _ in range(steps):
        seen.append(batch.step(greedy.act_batch(seen[-1].observation, seen[-1].action_mask)))
    return np.concatenate([s.observation for s in seen]), np.concatenate(
        [s.action_mask for s in seen]
    )


def all_logits(model, encoded):
    """By the twin in torch, which also has those of the choices that are not available."""
    from tenpennies_env.agents.torch_networks.building import network_with
    from tenpennies_env.agents.torch_networks.runner import NetworkRunner
    from tenpennies_env.training import RankNetwork

    network = network_with(lambda: RankNetwork(**vars(model.shape)), model.weights)
    return NetworkRunner(network)(encoded[:2])[0].detach().numpy()
