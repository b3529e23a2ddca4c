"""Pickles and Stable-Baselines3 archives name classes by module. The old names still lead there."""

import pkgutil
import sys
from types import ModuleType
from typing import Any

# Each name that has gone, and where it leads now: to a module, or to another name in one.
MOVED = {
    # Written by commit 062331b.
    "agents.faults:AgentError": "agents.errors",
    "agents.loading:load_agent": "agents.by_name.resolver",
    "core.actions:action_id": "core.rules.actions",
    "core.actions:action_name": "core.rules.actions",
    "core.cards:card_id": "core.rules.cards",
    "core.cards:card_name": "core.rules.cards",
    "core.layout:observation_blocks": "core.observation.layout",
    "core.options:Options": "core.rules.options",
    "core.refusals:IllegalActionError": "core.rules.refusals",
    "core.threads:Workers": "core.runtime.threads",
    "envs.table:Table": "envs.single_game:SingleGame",
    "render.chronicle:Chronicle": "older_releases.pickles:OldChronicle",
    "render.chronicle:Event": "older_releases.pickles:OldEvent",
    # Written by commit fce0afd.
    "agents.drivers:BatchDriver": "older_releases.pickles:OldDriver",
    "agents.drivers:GameDriver": "older_releases.pickles:OldDriver",
    "agents.network.torch_agent:Caller": "agents.torch_networks.runner:NetworkRunner",
    "agents.network.torch_agent:TorchAgent": "older_releases.pickles:OldTorchAgent",
    "envs.single_table:Table": "envs.single_game:SingleGame",
    "evaluation.figures:IllegalMoves": "evaluation.statistics.figures",
    "evaluation.figures:OpponentFigures": "evaluation.statistics.figures",
    "evaluation.figures:Rating": "evaluation.statistics.figures",
    "evaluation.figures:RoundFigures": "evaluation.statistics.figures",
    "evaluation.game_rows:GameLog": "evaluation.statistics.game_rows",
    "evaluation.score_sheets:Sheets": "evaluation.playing.score_sheets",
    "records.sight:LaidSet": "core.view.fields",
    "training.architecture:_OurNetwork": "training.networks.architecture",
    "training.learner:LazyBuffer": "training.ppo.learner",
    "training.learner:Learner": "training.ppo.learner",
    "training.network:RankNetwork": "training.networks.rank_network",
    "training.policy:RankPolicy": "training.ppo.policy",
    "training.run_plots:plot_runs": "training.run_folders.plots",
    "training.soap:Soap": "training.ppo.soap",
    # Written by commit a2e02d2.
    "agents.driver:Driver": "older_releases.pickles:OldDriver",
    "agents.grandmaster:GrandmasterAgent": "agents.by_name.resolver",
    "agents.resolver:_made_by": "agents.by_name.resolver",
    "agents.resolver:_made_by_imported": "agents.by_name.resolver",
    "agents.resolver:load_agent": "agents.by_name.resolver",
    "agents.seating:Entrant": "older_releases.pickles:OldEntrant",
    "agents.seating:Seat": "agents.seats.seat",
    "envs.worlds:sample_worlds": "envs.batch",
    "records.chronicle:Chronicle": "older_releases.pickles:OldChronicle",
    "records.events:Event": "core.view.events",
    "records.events:Recall": "core.view.events",
    "records.record:Record": "web.record",
    "records.record:load_record": "web.record",
    "records.view_fields:LaidSet": "core.view.fields",
    "render.rules_text:rules_text": "text.rules",
}


class _Signpost(ModuleType):
    """Imports nothing until a pickle asks for one of its names."""

    def __getattr__(self, name: str) -> Any:
        home = MOVED.get(f"{self.__name__.removeprefix('tenpennies_env.')}:{name}")
        if home is None:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        module, _, new_name = home.partition(":")
        return pkgutil.resolve_name(f"tenpennies_env.{module}:{new_name or name}")


def keep_old_names() -> None:
    for module in {f"tenpennies_env.{old.partition(':')[0]}" for old in MOVED}:
        sys.modules[module] = _Signpost(module)
