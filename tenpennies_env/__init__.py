"""Ten Pennies, a contract rummy for 2-8 players, for reinforcement learning.

The names in `__all__` and in `tenpennies_env.training.__all__` are the public interface. All
other modules are private.
"""

import importlib
from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from tenpennies_env.moved_modules import keep_old_names

if TYPE_CHECKING:
    from tenpennies_env.agents.errors import AgentError
    from tenpennies_env.agents.grandmaster import GrandmasterAgent
    from tenpennies_env.agents.network.public_features import Features, features
    from tenpennies_env.agents.protocol import Agent
    from tenpennies_env.agents.resolver import load_agent
    from tenpennies_env.agents.sb3 import SB3Agent
    from tenpennies_env.agents.scripted.search import SearchAgent
    from tenpennies_env.core.game import Game
    from tenpennies_env.core.observation.layout import OBSERVATION_VERSION, observation_blocks
    from tenpennies_env.core.rules.actions import action_id, action_name
    from tenpennies_env.core.rules.cards import card_id, card_name
    from tenpennies_env.core.rules.options import Options
    from tenpennies_env.core.rules.refusals import IllegalActionError
    from tenpennies_env.core.sampling import sample_world
    from tenpennies_env.core.tables import BatchStep
    from tenpennies_env.envs.aec import env, raw_env
    from tenpennies_env.envs.batch import BatchEnv
    from tenpennies_env.envs.feature_wrappers import with_features
    from tenpennies_env.envs.solo import SoloEnv
    from tenpennies_env.envs.worlds import sample_worlds
    from tenpennies_env.evaluation.diagnosis import Diagnosis, diagnose
    from tenpennies_env.evaluation.matches import compare, evaluate
    from tenpennies_env.evaluation.results import Comparison, Evaluation, Tournament
    from tenpennies_env.evaluation.round_robin import tournament
    from tenpennies_env.evaluation.scorecard import Scorecard, scorecard
    from tenpennies_env.records.dataset import Dataset
    from tenpennies_env.records.record import Record, load_record
    from tenpennies_env.records.view import View
    from tenpennies_env.render.rules_text import rules_text

__version__ = "1.1.0"

__all__ = [
    "OBSERVATION_VERSION",
    "Agent",
    "AgentError",
    "BatchEnv",
    "BatchStep",
    "Comparison",
    "Dataset",
    "Diagnosis",
    "Evaluation",
    "Features",
    "Game",
    "GrandmasterAgent",
    "IllegalActionError",
    "Options",
    "Record",
    "SB3Agent",
    "Scorecard",
    "SearchAgent",
    "SoloEnv",
    "Tournament",
    "View",
    "action_id",
    "action_name",
    "card_id",
    "card_name",
    "compare",
    "diagnose",
    "env",
    "evaluate",
    "features",
    "load_agent",
    "load_record",
    "observation_blocks",
    "raw_env",
    "rules_text",
    "sample_world",
    "sample_worlds",
    "scorecard",
    "tournament",
    "with_features",
]

# Each name is imported when first used, so that `tenpennies --help` never waits for numba.
_NAMES_BY_MODULE = {
    "agents.resolver": ["load_agent"],
    "agents.network.public_features": ["Features", "features"],
    "envs.feature_wrappers": ["with_features"],
    "agents.protocol": ["Agent"],
    "agents.grandmaster": ["GrandmasterAgent"],
    "agents.sb3": ["SB3Agent"],
    "agents.scripted.search": ["SearchAgent"],
    "core.rules.actions": ["action_id", "action_name"],
    "core.rules.cards": ["card_id", "card_name"],
    "core.game": ["Game"],
    "core.observation.layout": ["OBSERVATION_VERSION", "observation_blocks"],
    "core.rules.options": ["Options"],
    "core.rules.refusals": ["IllegalActionError"],
    "core.sampling": ["sample_world"],
    "core.tables": ["BatchStep"],
    "envs.aec": ["env", "raw_env"],
    "envs.batch": ["BatchEnv"],
    "envs.worlds": ["sample_worlds"],
    "envs.solo": ["SoloEnv"],
    "agents.errors": ["AgentError"],
    "evaluation.matches": ["compare", "evaluate"],
    "evaluation.results": ["Comparison", "Evaluation", "Tournament"],
    "evaluation.round_robin": ["tournament"],
    "records.record": ["Record", "load_record"],
    "records.view": ["View"],
    "records.dataset": ["Dataset"],
    "render.rules_text": ["rules_text"],
    "evaluation.scorecard": ["Scorecard", "scorecard"],
    "evaluation.diagnosis": ["Diagnosis", "diagnose"],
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


keep_old_names()
gymnasium.register("tenpennies/TenPenniesSolo-v0", "tenpennies_env.envs.solo:SoloEnv")
if hasattr(pettingzoo, "register"):  # older releases have no registry
    pettingzoo.register("aec", "tenpennies/TenPennies-v0", "tenpennies_env.envs.aec:env")
