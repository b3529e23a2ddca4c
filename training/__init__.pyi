"""The public names, and where each comes from."""

from .networks.rank_network import RankNetwork as RankNetwork
from .networks.saving import TorchAgent as TorchAgent
from .networks.saving import load_network as load_network
from .networks.saving import save_model as save_model
from .ppo.policy import PPO_SETTINGS as PPO_SETTINGS
from .ppo.policy import RankPolicy as RankPolicy
from .ppo.reward_shaping import Step as Step
from .ppo.soap import Soap as Soap
from .recipes import load_recipe as load_recipe
from .run import train as train
from .run_folders.plots import plot_runs as plot_runs
from .settings import AUTO as AUTO
from .settings import Settings as Settings
from .vec_env import TableVecEnv as TableVecEnv
