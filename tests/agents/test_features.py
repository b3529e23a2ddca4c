"""`tp.features`: each figure is what the manual says, and the choices stand for all actions."""

import re
from pathlib import Path

import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test
from scenes import decisions

import tenpennies_env as tp
from tenpennies_env.agents.network.features import TABLE_ROW
from tenpennies_env.agents.network.rank_features import RANK_ROW
from tenpennies_env.training import TorchAgent

PAGE = Path(__file__).parents[2] / "docs" / "reference" / "features.md"
SETS, SIZE, WILD_LIMIT = [2, 1, 2, 1, 2, 1, 1], [3, 4, 4, 5, 5, 6, 7], [1, 1, 1, 2, 2, 2, 3]
POINTS = np.array([20, *[5] * 7, *[10] * 4, 20, 50])


def by_rank(cards):
    return np.pad(cards, (0, 56 - len(cards))).reshape(14, 4)


def over(value, levels):
    return np.stack([value > level for level in range(levels)], axis=-1)


def as_the_manual_says(observation):
    """The figures by name, slowly, from the observation's named blocks."""
    o = tp.observation_blocks(observation)
    n, decks, now = int(o["players"]), o["decks"], o["round"].argmax()
    hand, places, known = (
        by_rank(o["hand"]),
        by_rank(o["open_places"]),
        np.array([by_rank(k) for k in o["known"][:n]]),
    )
    wild = np.isin(np.arange(14), [13, 0, 12] if now >= 4 else [13])
    unseen = (
        decks * by_rank([1] * 52 + [2])
        - hand
        - by_rank(o["discards"] + o["laid"])
        - known[1:].sum(0)
    )
    drawable = np.minimum(unseen, by_rank(o["recycled"])) if o["reshuffles_used"] else unseen
    draws = drawable / max(1, drawable.sum())
    suits, wanted, wilds = (hand > 0).sum(1), (hand == 0) | wild[:, None], hand[wild].sum()
    length, live = np.where(wild, hand.sum(1), suits), (wanted & (unseen > 0)).sum(1)
    size, top = 3 if o["down"][0] else SIZE[now], by_rank(o["top_discard"]) > 0
    short = np.where(wild, 0, np.maximum(0, size - suits - min(wilds, WILD_LIMIT[now])))
    bought, discarded = known.sum(2), (o["discarded"][:n, :, None] >> np.arange(4) & 1).sum(2)
    ranks = {
        "length_over": over(length, 4), "duplicates": (hand.sum(1) - length) / 2,
        "two_doubled": (hand > 1).sum(1) > 1, "points": POINTS / 20, "is_wild": wild,
        "live_suits": live / 4, "wanted_unseen": (unseen * wanted).sum(1) / (2 * decks),
        "wanted_draws": 10 * (draws * wanted).sum(1),
        "in_discards": by_rank(o["discards"]).sum(1) / (2 * decks),
        "open_places": places.sum(1) / 2, "layable": np.minimum(hand, places).sum(1) / 2,
        "layable_draws": 10 * (draws * (places > hand)).sum(1),
        "in_other_hands": (unseen - drawable).sum(1) / (2 * decks), "short": short / 3,
        "makes_set": (short == 0) & (suits > 0) & ~wild, "one_short": short == 1,
        "can_make_set": suits + live + WILD_LIMIT[now] >= size, "on_top": top.any(1),
        "top_is_new": (top & (hand == 0)).any(1), "top_is_layable": (top & (places > hand)).any(1),
        "under_top": np.arange(1, 15) == o["second_discard"][0],
        "most_bought": (bought * (1 - o["down"][:n, None]))[1:].max(0),
        "share_discarded": (discarded[1:] > 0).mean(0),
    }  # fmt: skip
    for side, seat in (("own", 0), ("left", 1), ("right", -1)):
        ranks |= {f"{side}_bought": bought[seat], f"{side}_discarded": discarded[seat] / 2}

    to_come = o["plays_round"] * (np.arange(7) > now)
    later, stock, pile = to_come.sum(), o["stock_size"], o["discards"].sum()
    left, cards, scores = (
        o["reshuffle_limit"] - o["reshuffles_used"],
        o["hand_size"][:n],
        o["scores"][:n],
    )
    pennies = np.full(n, 40) if o["unlimited_pennies"] else o["pennies"][:n]
    lengths = sorted([*suits[~wild], *(hand[~wild] > 1).sum(1)], reverse=True)
    gaps = [max(0, SIZE[now] - held) for held in lengths[: max(0, SETS[now] - o["sets_owned"][0])]]
    lacks = sum(gaps) - min(wilds, sum(min(gap, WILD_LIMIT[now]) for gap in gaps))
    loose = np.maximum(0, hand - places - (suits >= 3)[:, None])[~wild].sum()
    lead, offered = scores[1:].min() - scores[0], top & bool(o["phase"][0])
    natural = offered & ~wild[:, None]
    table = {
        "round": o["round"], "to_come": to_come, "later_rounds": later / 6,
        "is_offer": o["phase"][0], "own_turn": o["turn"] == 0, "turns_to_wait": -o["turn"] % n / 4,
        "heads_up": n == 2, "players": n / 8, "decks": 2 * decks / n, "stock": stock / (15 * n),
        "stock_is_low": stock <= n, "reshuffles_left": min(left, 4) / 3,
        "reshuffled": o["reshuffles_used"] > 0, "discards": pile / (10 * n),
        "near_blocking": 2 * n / (2 * n + stock + left * pile),
        "wild_places": min(o["wild_places"], 6) / 3, "wilds_over": over(wilds, 4),
        "short_over": over(lacks, 4), "loose_over": over(loose, 4), "down": o["down"][0],
        "half_down": not o["down"][0] and o["sets_owned"][0] > 0, "cards": cards[0] / 11,
        "few_cards": 2 / (1 + cards[0]), "hand_points": hand.sum(1) @ POINTS / 100,
        "wilds": wilds / 4, "loose": loose / 8, "pennies": min(pennies[0], 20) / 8,
        "pennies_over": over(pennies[0], 2), "pennies_per_round": pennies[0] / (2 + 2 * later),
        "layable_draws": 5 * draws[places > hand].sum(), "wild_draws": 5 * draws[wild].sum(),
        "wild_place_to_spare": o["wild_places"] > wilds,
        "offer_points": offered.any(1) @ POINTS / 20, "offer_is_wild": offered[wild].any(),
        "offer_is_layable": (natural & (places > hand)).any(), "offer_is_held": hand[natural].any(),
        "offer_suits_over": over((natural & (hand == 0)).any(1) @ suits, 3),
        "offer_live_suits": natural.any(1) @ (~natural & (hand == 0) & (unseen > 0)).sum(1) / 2,
        "offer_unseen": unseen[natural].sum() / decks,
        "offer_is_own": natural.any() and o["turn"] == 1,
        "others_down": o["down"][1:n].mean(), "any_down": o["down"][1:n].any(),
        "others_cards": cards[1:].mean() / 11, "fewest_cards": cards[1:].min() / 11,
        "others_few_cards": 2 / (1 + cards[1:].min()),
        "others_last_cards": (cards[1:] <= 2).sum() / 2,
        "others_pennies": np.minimum(pennies[1:], 20).mean() / 8,
        "others_with_pennies": (pennies[1:] > 0).mean(),
        "others_ahead": (scores[1:] < scores[0]).mean(), "lead": lead / 200,
        "mean_lead": (scores[1:].mean() - scores[0]) / 200,
        "safe_lead": lead / (60 + 20 * later + abs(lead) / 2),
        "final_lead": np.clip(lead / 50, -2, 2) * (later == 0),
        "wild_places_each": o["wild_places"] / n,
    }  # fmt: skip
    for side, seat in (("left", 1), ("right", n - 1)):
        theirs = {
            "down": o["down"][seat], "cards": cards[seat] / 11, "few_cards": 2 / (1 + cards[seat]),
            "last_cards": cards[seat] <= 2, "pennies": min(pennies[seat], 20) / 8,
            "has_pennies": pennies[seat] > 0, "pennies_per_round": pennies[seat] / (2 + 2 * later),
            "wilds": known[seat, wild].sum() / 2, "lead": (scores[seat] - scores[0]) / 200,
        }  # fmt: skip
        table |= {f"{side}_{name}": value for name, value in theirs.items()}
    return ranks, table


def spans(layout, start=0, prefix=""):
    """Each figure's name as the manual has it, and its columns."""
    for name, (kind, at) in layout.fields.items():
        if kind.names:
            yield from spans(kind, at, f"{name}_" * (name in ("offer", "left", "right")))
        else:
            yield prefix + name, start + at, start + at + kind.itemsize


@pytest.mark.parametrize(
    "options", [{"players": 2}, {"players": 5, "rounds": (1, 5), "pennies": None}]
)
def test_every_figure_is_what_its_meaning_says(options):
    observations, masks = (part[::17] for part in decisions(steps=500, **options))
    found = tp.features(observations, masks)
    assert (found.ranks.dtype, found.table.dtype) == (np.float32, np.float32)
    for observation, *rows in zip(observations, found.ranks, found.table, strict=True):
        for figures, row, meant in zip(
            (RANK_ROW, TABLE_ROW), rows, as_the_manual_says(observation), strict=True
        ):
            assert figures.itemsize == row.shape[-1]
            for name, start, end in spans(figures):
                values = np.clip(np.ravel(meant[name]).astype(float), -127 / 32, 127 / 32)
                assert np.abs(row[..., start:end].ravel() - values).max() < 1 / 32 + 1e-9, name


@pytest.mark.parametrize("figures", [RANK_ROW, TABLE_ROW], ids=["ranks", "table"])
def test_the_manual_lists_them_as_the_code_does(figures):
    lines = [
        rf"\| {start}{f'-{end - 1}' * (end > start + 1)} \| `{name}` \| .+ \|"
        for name, start, end in spans(figures)
    ]
    assert re.search("\n".join(lines), PAGE.read_text(encoding="utf-8"))


def test_every_legal_action_has_a_choice_and_a_share_of_its_chance():
    observations, masks = decisions(steps=150, rounds=(1, 5))
    found = tp.features(observations, masks)
    assert ((found.choices >= 0) == masks).all()
    rows, choices = found.mask.nonzero()
    assert (found.choices[rows, found.actions[rows, choices]] == choices).all()
    spread = found.spread(found.mask / found.mask.sum(axis=1, keepdims=True))
    assert ((spread > 0) == masks).all()
    assert spread.sum(axis=1) == pytest.approx(1)
    for logits in (np.ones((len(masks), 114)), np.ones((len(masks), 304)), -1.0 * found.mask):
        with pytest.raises(ValueError, match="expected probabilities"):
            found.spread(logits)


def test_a_networks_spread_probabilities_leave_no_legal_move_out():
    agent, (observations, masks) = tp.load_agent("novice"), decisions(steps=20)
    rows = [{"observation": o, "action_mask": m} for o, m in zip(observations, masks, strict=True)]
    assert any((agent.probabilities(row)[row["action_mask"] == 1] == 0).any() for row in rows)
    assert all(
        ((agent.probabilities(row, spread=True) > 0) == row["action_mask"]).all() for row in rows
    )


def test_a_network_with_a_logit_for_each_action_has_nothing_to_spread():
    class Plain(torch.nn.Module):
        inputs = "observation"

        def forward(self, observation):
            return observation[:, :304], observation[:, 0]

    agent = TorchAgent(Plain())
    for observation, mask in zip(*decisions(steps=5), strict=True):
        obs = {"observation": observation, "action_mask": mask}
        assert (agent.probabilities(obs, spread=True) == agent.probabilities(obs)).all()


def test_a_wrapped_solo_env_plays_the_action_behind_each_choice():
    plain, wrapped = tp.SoloEnv(rounds=(1,)), tp.with_features(tp.SoloEnv(rounds=(1,)))
    (observation, info), (obs, _), over = plain.reset(seed=0), wrapped.reset(seed=0), False
    with pytest.raises(tp.IllegalActionError, match="choice 50 is not available"):
        wrapped.step(50)
    while not over:
        meant = tp.features([observation], [info["action_mask"]])
        assert np.array_equal(obs["ranks"], meant.ranks[0])
        assert np.array_equal(wrapped.action_masks(), meant.mask[0])
        choice = obs["action_mask"].nonzero()[0][-1]
        observation, reward, over, _, info = plain.step(meant.actions[0, choice])
        obs, paid, *_ = wrapped.step(choice)
        assert paid == reward


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_wrappers_pass_their_libraries_checks():
    check_env(tp.with_features(tp.SoloEnv(on_illegal="forfeit")), skip_render_check=True)
    api_test(tp.with_features(tp.env(players=3, rounds=(2,), reshuffles=0)), num_cycles=300)
    for other in (tp.BatchEnv(1), tp.with_features(tp.SoloEnv()), tp.with_features(tp.env())):
        with pytest.raises(TypeError, match="plain SoloEnv"):
            tp.with_features(other)
