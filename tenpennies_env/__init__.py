"""Ten Pennies, a contract rummy for 2-8 players, for reinforcement learning.

The names in `__all__` and in `tenpennies_env.training.__all__` are the public interface. All
other modules are private.
"""

import gymnasium
import lazy_loader
import pettingzoo

from tenpennies_env.older_releases.names import keep_old_names

__version__ = "2.0.0"

# Each name of `__init__.pyi` is imported when first used, so that `--help` never waits for numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

keep_old_names()
gymnasium.register("tenpennies/TenPenniesSolo-v0", "tenpennies_env.envs.solo:SoloEnv")
if hasattr(pettingzoo, "register"):  # older releases have no registry
    pettingzoo.register("aec", "tenpennies/TenPennies-v0", "tenpennies_env.envs.aec:env")
