"""Making a run's learner, with its tables and its league."""

import numpy as np

from tenpennies_env.agents.by_name.names import GREEDY
from tenpennies_env.agents.by_name.resolver import load_agent
from tenpennies_env.agents.torch_networks.building import load_weights, network_with
from tenpennies_env.agents.torch_networks.runner import NetworkRunner
from tenpennies_env.core.rules.scoring import reward_kind
from tenpennies_env.envs.arena import Arena
from tenpennies_env.training.compute import hardware
from tenpennies_env.training.compute.process_group import ProcessGroup
from tenpennies_env.training.league.opponents import League, LeagueVecEnv
from tenpennies_env.training.league.table_mix import table_mix
from tenpennies_env.training.plan import Plan
from tenpennies_env.training.ppo.callback_view import LazyBuffer, LazyDictBuffer
from tenpennies_env.training.ppo.learner import Learner
from tenpennies_env.training.ppo.optimizers import load_optimizer_arrays, optimizer_options
from tenpennies_env.training.ppo.policy import RankPolicy
from tenpennies_env.training.ppo.rollouts import Collector, Teacher

_MOVES_PER_SEAT_AND_ROUND = 45


def build_learner(plan: Plan, group: ProcessGroup, workers: int) -> tuple[Learner, League]:
    settings, device, start = plan.settings, plan.architecture.device, plan.start
    steps = start.progress.steps
    # Each process, and each resumption, plays its own deals. The first weights are shared.
    seeds = np.random.SeedSequence([settings.seed, group.rank, steps])
    deal_seed, move_seed, torch_seed = seeds.generate_state(3, np.uint64).tolist()
    tables = group.own_share(table_mix(settings, np.random.default_rng(deal_seed)))
    league = League(settings, plan.agents.__getitem__, plan.architecture.agent)
    arena = Arena(tables, reward_kind(settings.reward), league)
    history = plan.architecture.history
    env = LeagueVecEnv(arena, deal_seed, plan)
    # The teacher sits down at games that have begun.
    arena.tables.keep_history(plan.agents[settings.teacher].history if settings.teacher else 0)
    hardware.seed_torch(device, settings.seed)
    learner = Learner(
        RankPolicy,
        env,
        learning_rate=settings.learning_rate,
        n_steps=settings.rollout // settings.tables,
        batch_size=settings.batch,
        n_epochs=settings.epochs,
        gamma=settings.gamma,
        gae_lambda=settings.gae_lambda,
        clip_range=settings.clip,
        ent_coef=settings.entropy,
        vf_coef=settings.value_weight,
        rollout_buffer_class=LazyDictBuffer if history else LazyBuffer,
        policy_kwargs={
            "network": plan.architecture.source,
            **optimizer_options(settings.optimizer, settings.weight_decay, device),
        },
        device=device,
    )
    learner.num_timesteps, learner.n_envs = steps, settings.tables
    learner.learn_from, learner.balances_sizes = settings.learn_from, settings.balance_sizes
    learner.value_lambda = settings.value_lambda
    load_weights(learner.policy.network, start.model.weights)
    load_optimizer_arrays(learner.policy.optimizer, start.optimizer)
    for slot, (model, beaten) in enumerate(zip(start.past, start.past_beaten, strict=True)):
        league.remember(model, deal_seed + slot, beaten)
    if steps < (settings.critic_warmup or 0):
        held = network_with(plan.architecture.source, start.model.weights)
        learner.reference_policy = NetworkRunner(held.to(device))

    env.reset()
    # Tables that start together reach each round together, and a rollout would see only one.
    game_length = _MOVES_PER_SEAT_AND_ROUND * np.array([t.players * len(t.rounds) for t in tables])
    arena.stagger(load_agent(GREEDY), game_length)
    collector = Collector(
        arena,
        NetworkRunner(learner.policy.network),
        move_seed,
        critic_sees_hands=settings.critic_sees_hands,
        bf16=hardware.uses_bf16(settings.precision, device, plan.architecture.shape is not None),
        workers=workers,
        shape_reward=plan.shape_reward,
    )
    if settings.teacher is not None:
        collector.teacher = Teacher(
            plan.agents[settings.teacher], arena, settings.seed + group.rank
        )
    learner.take_seat(collector, group)
    hardware.seed_torch(device, torch_seed)  # for dropout
    return learner, league
