"""Ten Pennies, a contract rummy for 2-8 players, for reinforcement learning.

The names in `__all__` and in `tenpennies_env.training.__all__` are the public interface. All
other modules are private.
"""

import importlib
from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

if TYPE_CHECKING:
    from tenpennies_env.agents.faults import AgentError
    from tenpennies_env.agents.loading import load_agent
    from tenpennies_env.agents.protocol import Agent
    from tenpennies_env.agents.sb3 import SB3Agent
    from tenpennies_env.agents.scripted.search import SearchAgent
    from tenpennies_env.core.actions import action_id, action_name
    from tenpennies_env.core.cards import card_id, card_name
    from tenpennies_env.core.game import Game
    from tenpennies_env.core.layout import OBSERVATION_VERSION, observation_blocks
    from tenpennies_env.core.options import Options
    from tenpennies_env.core.refusals import IllegalActionError
    from tenpennies_env.core.sampling import sample_world
    from tenpennies_env.core.tables import BatchStep
    from tenpennies_env.envs.aec import env, raw_env
    from tenpennies_env.envs.batch import BatchEnv
    from tenpennies_env.envs.solo import SoloEnv
    from tenpennies_env.evaluation.matches import compare, evaluate
    from tenpennies_env.evaluation.results import Comparison, Evaluation, Tournament
    from tenpennies_env.evaluation.round_robin import tournament
    from tenpennies_env.records.record import Record, load_record

__version__ = "1.0.0"

__all__ = [
    "OBSERVATION_VERSION",
    "Agent",
    "AgentError",
    "BatchEnv",
    "BatchStep",
    "Comparison",
    "Evaluation",
    "Game",
    "IllegalActionError",
    "Options",
    "Record",
    "SB3Agent",
    "SearchAgent",
    "SoloEnv",
    "Tournament",
    "action_id",
    "action_name",
    "card_id",
    "card_name",
    "compare",
    "env",
    "evaluate",
    "load_agent",
    "load_record",
    "observation_blocks",
    "raw_env",
    "sample_world",
    "tournament",
]

# Each name is imported when first used, so that `tenpennies --help` never waits for numba.
_NAMES_BY_MODULE = {
    "agents.loading": ["load_agent"],
    "agents.protocol": ["Agent"],
    "agents.sb3": ["SB3Agent"],
    "agents.scripted.search": ["SearchAgent"],
    "core.actions": ["action_id", "action_name"],
    "core.cards": ["card_id", "card_name"],
    "core.game": ["Game"],
    "core.layout": ["OBSERVATION_VERSION", "observation_blocks"],
    "core.options": ["Options"],
    "core.refusals": ["IllegalActionError"],
    "core.sampling": ["sample_world"],
    "core.tables": ["BatchStep"],
    "envs.aec": ["env", "raw_env"],
    "envs.batch": ["BatchEnv"],
    "envs.solo": ["SoloEnv"],
    "agents.faults": ["AgentError"],
    "evaluation.matches": ["compare", "evaluate"],
    "evaluation.results": ["Comparison", "Evaluation", "Tournament"],
    "evaluation.round_robin": ["tournament"],
    "records.record": ["Record", "load_record"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(f"{__name__}.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


gymnasium.register("tenpennies/TenPenniesSolo-v0", "tenpennies_env.envs.solo:SoloEnv")
if hasattr(pettingzoo, "register"):  # older releases have no registry
    pettingzoo.register("aec", "tenpennies/TenPennies-v0", "tenpennies_env.envs.aec:env")
