"""The public names, and where each comes from."""

from .agents.by_name.resolver import GrandmasterAgent as GrandmasterAgent
from .agents.by_name.resolver import load_agent as load_agent
from .agents.errors import AgentError as AgentError
from .agents.network.public_features import Features as Features
from .agents.network.public_features import features as features
from .agents.protocol import Agent as Agent
from .agents.sb3 import SB3Agent as SB3Agent
from .agents.scripted.search import SearchAgent as SearchAgent
from .core.game import Game as Game
from .core.observation.layout import OBSERVATION_VERSION as OBSERVATION_VERSION
from .core.observation.layout import observation_blocks as observation_blocks
from .core.rules.actions import action_id as action_id
from .core.rules.actions import action_name as action_name
from .core.rules.cards import card_id as card_id
from .core.rules.cards import card_name as card_name
from .core.rules.options import Options as Options
from .core.rules.refusals import IllegalActionError as IllegalActionError
from .core.sampling import sample_world as sample_world
from .core.tables import BatchStep as BatchStep
from .envs.aec import env as env
from .envs.aec import raw_env as raw_env
from .envs.batch import BatchEnv as BatchEnv
from .envs.batch import sample_worlds as sample_worlds
from .envs.feature_wrappers import with_features as with_features
from .envs.solo import SoloEnv as SoloEnv
from .envs.text import TextEnv as TextEnv
from .evaluation.diagnosis import Diagnosis as Diagnosis
from .evaluation.diagnosis import diagnose as diagnose
from .evaluation.matches import compare as compare
from .evaluation.matches import evaluate as evaluate
from .evaluation.move_costs import Review as Review
from .evaluation.move_costs import review as review
from .evaluation.results import Comparison as Comparison
from .evaluation.results import Evaluation as Evaluation
from .evaluation.results import Tournament as Tournament
from .evaluation.round_robin import tournament as tournament
from .evaluation.scorecard import Scorecard as Scorecard
from .evaluation.scorecard import Scorecards as Scorecards
from .evaluation.scorecard import scorecard as scorecard
from .records.dataset import Dataset as Dataset
from .records.view import View as View
from .text.rules import rules_text as rules_text
from .web.record import Record as Record
from .web.record import load_record as load_record

__version__: str
