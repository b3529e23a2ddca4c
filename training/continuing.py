"""What a run takes by default if it starts from a model. Those for random weights would ruin it."""

from collections import Counter

from tenpennies_env.agents.by_name.names import BUILT_IN, PAST, SELF, looks_importable
from tenpennies_env.agents.network.model import Model
from tenpennies_env.agents.network.storage import StoredModel
from tenpennies_env.agents.network.training_notes import trained_with, why_no_win_chances
from tenpennies_env.core.rules.options import OPTION_NAMES
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.training.settings import DEFAULTS, Values, layered, planned_steps, read_back

_ITS_OWN_GAME = (*OPTION_NAMES, "variants", "opponents", "deterministic", "gamma", "shape_reward")
# Games at large tables are long, and evaluating at every size would outlast a short run.
_MOST_SIZES_EVALUATED = 3
_SLOWEST, _FASTEST = 1e-4, 3e-4
# A longer run has time to make up for the noise of faster learning, and gains by it.
_SHORT_RUN, _MOST_SPEED_UP = 7_500_000, 4
_WARMUP_STEPS, _MOST_OF_THE_RUN = 200_000, 0.25
_FOR_EVER = 10**15


def continuing_defaults(init: StoredModel, asked: Values) -> Values:
    """The model's own network and game, and gentle learning."""
    own = read_back({"opponents": SELF} | trained_with(init.notes))
    defaults = {name: own[name] for name in _ITS_OWN_GAME if name in own}
    defaults |= vars(init.shape) if isinstance(init, Model) else {"network": init.network}
    if not asked.keys() & {"players", "variants"}:
        defaults["balance_sizes"] = own.get("balance_sizes", False)
        sizes: Counter[int] = Counter(own.get("players", ()))
        if len(sizes) > _MOST_SIZES_EVALUATED:
            defaults["eval_players"] = sorted(size for size, _ in sizes.most_common(2))

    steps = planned_steps(layered(DEFAULTS, asked))
    gentle = min(_FASTEST, max(_SLOWEST, own.get("learning_rate", 0) / 2))
    speed_up = min(_MOST_SPEED_UP, max(1, steps / _SHORT_RUN))
    # Learning from part of a rollout is quicker, but would cost a critic its chances of winning.
    learns_from_part = speed_up > 1 and why_no_win_chances(own, True)
    defaults |= {
        "reward": own.get("final_reward") or own.get("reward", "score"),
        "teacher": None,
        "learning_rate": float(f"{gentle * speed_up:.2g}"),
        "critic_warmup": min(_WARMUP_STEPS, int(_MOST_OF_THE_RUN * steps)),
        "entropy": 0.0,
        "learn_from": 0.3 if learns_from_part else 1.0,
        "value_lambda": own.get("value_lambda") or 0.9,
    }
    # These three must suit each other, so whoever gives one has the usual values of the others.
    has_sizes = bool(asked.keys() & {"tables", "rollout", "batch"})
    defaults |= {} if has_sizes else {"rollout": 32_768, "batch": 1024}
    if asked.get("assess"):
        return defaults | {
            "reward": "win",
            "gamma": 1.0,
            "shape_reward": None,
            "opponents": [SELF],
            "learning_rate": 5e-4,
            "critic_warmup": _FOR_EVER,
            "learn_from": 1.0,
            # Only a game's end corrects a critic that is too hopeful throughout. Long
            # trajectories, from few tables, carry that news back to the early rounds.
            "value_lambda": 0.99,
            **({} if has_sizes else {"tables": 64}),
        }
    for name in () if "opponents" in asked else own["opponents"]:
        is_built_in = name.lower().partition(":")[0] in (*BUILT_IN, SELF, PAST)
        if not (is_built_in or looks_importable(name)):
            raise BadValueError(
                f"init was trained against {name!r}, and its file does not hold that agent. Give "
                f"the opponents yourself: they were {own['opponents']}, and 'self' is self-play."
            )
    return defaults
