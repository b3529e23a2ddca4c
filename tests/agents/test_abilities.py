"""The method that the user wrote is the one that plays, with all that it asked for."""

import numpy as np
import pytest
from evaluation_agents import Lowest

import tenpennies_env as tp
from tenpennies_env.training import TableVecEnv

SHORT = {"rounds": (2,), "reshuffles": 0, "games": 4}


def lowest(obs):
    return int(obs["action_mask"].argmax())


class Forwarding:
    def __init__(self, inner="expert"):
        self.inner = tp.load_agent(inner)

    def __getattr__(self, name):
        return getattr(object.__getattribute__(self, "inner"), name)


class Wrapper(Forwarding):
    def act(self, obs):
        return lowest(obs)


class WrapperOfViews(Forwarding):
    def choose(self, view):
        return lowest(view.obs)


class Highest:
    def act(self, obs):
        return int(obs["action_mask"].nonzero()[0][-1])

    def act_batch(self, observations, masks):
        return 303 - masks[:, ::-1].argmax(axis=1)


class OverridesAct(Highest):
    def act(self, obs):
        return lowest(obs)


class OverridesBatches(Highest):
    def act_batch(self, observations, masks):
        return masks.argmax(axis=1)


def patched():
    agent = tp.load_agent("expert")
    agent.act = lowest
    return agent


def games_against(opponent):
    solo, tables = tp.SoloEnv(3, opponent), TableVecEnv(1, 3, opponent, seed=0)
    solo.reset(seed=0)
    tables.reset()
    for _ in range(20):
        solo.step(solo.action_masks().argmax())
        seen = tables.step(tables.action_masks().argmax(axis=1))[0]
    return solo.position(), seen.tolist(), tp.evaluate(opponent, **SHORT).rounds


@pytest.mark.parametrize(
    "agent", [Wrapper, WrapperOfViews, OverridesAct, OverridesBatches, patched]
)
def test_what_is_forwarded_or_inherited_never_plays_in_its_place(agent):
    assert games_against(agent) == games_against(Lowest)


def test_a_proxy_that_forwards_everything_plays_as_the_agent_inside():
    assert tp.evaluate(Forwarding, **SHORT).rounds == tp.evaluate("expert", **SHORT).rounds


def test_a_proxy_does_not_hide_which_method_was_written():
    def proxy_of(inner):
        proxy = Forwarding()
        proxy.inner = inner
        return proxy

    assert games_against(lambda: proxy_of(OverridesAct())) == games_against(Lowest)
    for wrapper in (Wrapper(), WrapperOfViews()):
        with pytest.raises(TypeError, match="forwards the methods of several"):
            tp.evaluate(proxy_of(wrapper))


def test_a_wrapper_has_its_own_name_and_a_forwarded_reset_does_not_keep_it_for_another_game():
    class Diarist(Wrapper):
        seat = None

        def act(self, obs):
            dealer = int(tp.observation_blocks(obs["observation"])["dealer"])
            assert self.seat in (None, dealer)
            self.seat = dealer
            return lowest(obs)

    for given in (Diarist, Diarist()):
        assert tp.evaluate(given, **SHORT).agent == "Diarist"


def test_choose_beside_an_inherited_act_is_refused_until_the_user_says_which_plays():
    class Unclear(Highest):
        def choose(self, view):
            return lowest(view.obs)

    with pytest.raises(TypeError, match="act = None"):
        tp.evaluate(Unclear)
    Unclear.act = None
    assert games_against(Unclear) == games_against(Lowest)


def test_every_method_gets_the_history_that_was_asked_for():
    shapes = set()

    class InBatches:
        history = np.int64(8)

        def act_batch(self, observations, masks, anything=None):
            shapes.add(("batch", anything.shape[1:]))
            return masks.argmax(axis=1)

    class ByViews:
        history = 8

        def choose(self, view):
            shapes.add(("view", view.obs["history"].shape))
            return lowest(view.obs)

    for agent in (InBatches, ByViews):
        games_against(agent)
    assert shapes == {("batch", (8, 4)), ("view", (8, 4))}


@pytest.mark.parametrize(
    ("history", "cause"),
    [
        (8, r"act_batch\(observations, masks, histories\)"),
        (8.0, "whole number"),
        (-1, "from 0 to"),
        (10**6, "from 0 to 65536"),
    ],
)
def test_a_history_that_cannot_be_given_is_refused_before_any_game(history, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        tp.SoloEnv(opponents=type("Bot", (Highest,), {"history": history}))


def test_a_list_that_is_called_history_is_the_agents_own():
    assert tp.evaluate(type("Bot", (Highest,), {"history": []}), **SHORT).games == 4
