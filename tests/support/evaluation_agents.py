"""Agents such as users write, for the tests of evaluation."""

import os
import random
import time

import numpy as np

import tenpennies_env as tp


class Lowest:
    """Plays its lowest legal action, a game at a time."""

    def act(self, obs):
        return int(obs["action_mask"].argmax())


class LowestInBatches(Lowest):
    def act_batch(self, observations, masks):
        return masks.argmax(axis=1)


class OwnGenerator:
    def __init__(self):
        self.random = np.random.default_rng(5)

    def act(self, obs):
        return self.random.choice(obs["action_mask"].nonzero()[0])


class GlobalGenerators:
    def act(self, obs):
        legal = obs["action_mask"].nonzero()[0]
        return random.choice([legal[0], np.random.choice(legal)])  # noqa: NPY002


class Chatty(Lowest):
    def reset(self, seed):
        print("thinking")
        os.write(1, b"thinking in C\n")


class Crashes:
    def act(self, obs):
        os._exit(3)


class Raises(Lowest):
    def act(self, obs):
        if obs["action_mask"][tp.action_id("discard JK")]:
            raise KeyError("no plan for a joker")
        return super().act(obs)


class RaisesInBatches(Raises):
    def act_batch(self, observations, masks):
        return [self.act({"action_mask": mask}) for mask in masks]


def broken_factory():
    return 1 / 0


class Stuck:
    def act(self, obs):
        os.write(1, b"%d\n" % os.getpid())
        time.sleep(600)
