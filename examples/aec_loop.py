"""One game through PettingZoo's AEC loop, with another agent in each seat."""

import tenpennies_env as tp


def main() -> None:
    names = ["champion", "expert", "greedy", "random"]
    env = tp.env(players=len(names), reward="win")
    agents = [tp.load_agent(name, seed=0) for name in names]
    returns = [0.0] * len(names)

    env.reset(seed=0)
    for player in env.agent_iter():
        seat = env.possible_agents.index(player)
        obs, reward, terminated, truncated, _ = env.last()
        returns[seat] += reward
        if obs is None or terminated or truncated:
            env.step(None)
        else:
            env.step(agents[seat].act(obs))

    for name, score, reward in zip(names, env.position()["scores"], returns, strict=True):
        print(f"{name:>8}: {score:4} points, reward {reward:+.2f}")


if __name__ == "__main__":
    main()
