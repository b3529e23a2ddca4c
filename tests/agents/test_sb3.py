"""A user's MaskablePPO plays as it was trained."""

import numpy as np
import pytest
import torch
from gymnasium.wrappers import NormalizeObservation
from sb3_contrib import MaskablePPO
from scenes import decisions
from stable_baselines3.common.callbacks import CheckpointCallback, EvalCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

import tenpennies_env as tp
from tenpennies_env.training import TableVecEnv


def learned(env, callback=None, **options):
    model = MaskablePPO("MlpPolicy", env, n_steps=32, n_epochs=1, seed=0, **options)
    return model.learn(128, callback)


def test_a_normalised_model_is_given_its_statistics_or_refused(tmp_path):
    scaler = VecNormalize(TableVecEnv(4, players=2))
    model = learned(scaler, CheckpointCallback(32, tmp_path, "run", save_vecnormalize=True))
    model.save(tmp_path / "model.zip")
    rows, masks = decisions(players=2, steps=30)
    meant = model.predict(scaler.normalize_obs(rows), action_masks=masks, deterministic=True)[0]
    assert (meant != model.predict(rows, action_masks=masks, deterministic=True)[0]).any()

    with pytest.raises(ValueError, match="scaled observations"):
        tp.load_agent(tmp_path / "model.zip", allow_code=True)
    scaler.save(tmp_path / "model_vecnormalize.pkl")
    loaded = MaskablePPO.load(tmp_path / "model.zip")
    for agent in (
        tp.SB3Agent(model, deterministic=True),
        tp.SB3Agent(loaded, deterministic=True, vec_normalize=scaler),
        tp.load_agent(tmp_path / "model.zip", deterministic=True, allow_code=True),
    ):
        assert (agent.act_batch(rows, masks) == meant).all()
    assert tp.load_agent(tmp_path / "run_128_steps.zip", allow_code=True)._scaling


@pytest.mark.parametrize(
    "wrap", [lambda env: env, VecNormalize, lambda env: VecNormalize(env, norm_obs=False)]
)
def test_a_normalised_model_is_refused_beside_an_environment_that_lacks_its_statistics(
    wrap, tmp_path
):
    learned(VecNormalize(TableVecEnv(4, players=2))).save(tmp_path / "model.zip")
    with pytest.raises(ValueError, match="scaled observations"):
        tp.SB3Agent(MaskablePPO.load(tmp_path / "model.zip", wrap(TableVecEnv(4, players=2))))


def test_a_model_is_refused_whichever_part_was_scaled_and_by_whatever(tmp_path):
    def scaled():
        return NormalizeObservation(tp.SoloEnv(2))

    learned(scaled()).save(tmp_path / "a.zip")
    scaler = VecNormalize(TableVecEnv(4, history=4), norm_obs_keys=["history"])
    MaskablePPO("MultiInputPolicy", scaler, n_steps=16).learn(64).save(tmp_path / "b.zip")
    for name, env in (("a", None), ("a", scaled()), ("b", None)):
        with pytest.raises(ValueError, match="scaled observations"):
            tp.SB3Agent(MaskablePPO.load(tmp_path / f"{name}.zip", env))
    learned(TableVecEnv(4)).save(tmp_path / "plain.zip")
    assert tp.SB3Agent(MaskablePPO.load(tmp_path / "plain.zip", tp.SoloEnv()))._scaling is None


def test_an_archive_whose_history_was_int16_learns_on_with_the_environments_space(tmp_path):
    old, env = TableVecEnv(4, history=4), TableVecEnv(4, history=4)
    old.observation_space["history"] = tp.env(history=4).observation_space("player_0")["history"]
    MaskablePPO("MultiInputPolicy", old, n_steps=16).save(tmp_path / "old.zip")
    same = {"observation_space": env.observation_space}
    assert MaskablePPO.load(tmp_path / "old.zip", env, custom_objects=same).learn(64)


def test_a_model_that_normalised_only_its_rewards_plays_on_plain_observations(tmp_path):
    learned(VecNormalize(TableVecEnv(4, players=2), norm_obs=False)).save(tmp_path / "model.zip")
    assert tp.load_agent(tmp_path / "model.zip", allow_code=True)._scaling is None


VECTORS = [
    lambda **given: VecMonitor(TableVecEnv(4, players=2, **given)),
    lambda **given: make_vec_env(tp.SoloEnv, 4, env_kwargs=given),
    lambda **given: make_vec_env("tenpennies/TenPenniesSolo-v0", 4, env_kwargs=given),
]


@pytest.mark.parametrize("make", VECTORS)
def test_by_default_all_that_vec_normalize_scales_is_stored_as_it_was_seen(make):
    scaler = VecNormalize(make(history=4))
    seen = scaler.reset()
    for key, space in scaler.observation_space.items():
        assert np.array_equal(seen[key].astype(space.dtype), seen[key])


@pytest.mark.parametrize("make", VECTORS)
def test_vec_normalize_on_whole_numbers_is_refused(make):
    with pytest.raises(ValueError, match='observation_dtype="float32"'):
        VecNormalize(make(observation_dtype="int8")).reset()


@pytest.mark.parametrize("history", [None, 4])
def test_a_model_of_the_features_plays_as_it_would_in_its_environment(history, tmp_path):
    env = tp.with_features(tp.SoloEnv(players=2, history=history))
    model = MaskablePPO("MultiInputPolicy", env, n_steps=32, batch_size=32, n_epochs=1).learn(32)
    model.save(tmp_path / "model.zip")
    agent = tp.load_agent(tmp_path / "model.zip", deterministic=True, allow_code=True)
    plain = tp.SoloEnv(players=2, history=history)
    (seen, _), (obs, info) = env.reset(seed=0), plain.reset(seed=0)
    for _ in range(30):
        choice = model.predict(seen, action_masks=env.action_masks(), deterministic=True)[0]
        obs = (obs if history else {"observation": obs}) | {"action_mask": info["action_mask"]}
        seen, (obs, *_, info) = env.step(choice)[0], plain.step(agent.act(obs))
        assert env.unwrapped.position() == plain.position()
    with pytest.raises(ValueError, match="norm_obs=False"):
        VecNormalize(make_vec_env(lambda: env)).reset()


def test_a_model_plays_in_evaluation_mode_and_keeps_its_own():
    class Dropping(FlattenExtractor):
        def forward(self, observations):
            return torch.nn.functional.dropout(observations, 0.5, self.training)

    model = learned(TableVecEnv(4, players=2), policy_kwargs={"features_extractor_class": Dropping})
    agent, rows = tp.SB3Agent(model, deterministic=True), decisions(steps=20)
    assert (agent.act_batch(*rows) == agent.act_batch(*rows)).all()
    assert model.policy.features_extractor.training


def test_loading_an_archive_leaves_the_callers_generators_alone(tmp_path):
    learned(TableVecEnv(4, players=2)).save(tmp_path / "model.zip")
    before = torch.get_rng_state(), np.random.get_state()[1].copy()  # noqa: NPY002
    tp.load_agent(tmp_path / "model.zip", allow_code=True)
    assert (torch.get_rng_state() == before[0]).all()
    assert (np.random.get_state()[1] == before[1]).all()  # noqa: NPY002


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("judged_on", [tp.SoloEnv, lambda: TableVecEnv(2)])
def test_a_callback_that_ignores_the_mask_points_to_the_maskable_one(judged_on):
    with pytest.raises(tp.IllegalActionError, match="MaskableEvalCallback"):
        learned(TableVecEnv(4), EvalCallback(judged_on(), eval_freq=1))
