"""The environment for language models: `SoloEnv`, with prompts and replies."""

import string
from typing import Any

import gymnasium

from tenpennies_env.agents.by_name.names import GREEDY
from tenpennies_env.agents.by_name.resolver import Opponents
from tenpennies_env.core.rules.actions import action_id
from tenpennies_env.core.rules.options import Options
from tenpennies_env.core.rules.refusals import IllegalActionError
from tenpennies_env.core.runtime.checks import one_of, whole_number
from tenpennies_env.envs.solo import SoloEnv
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.records.view import View
from tenpennies_env.text.replies import MAX_REPLY
from tenpennies_env.text.rules import rules_text


class TextEnv(gymnasium.Env[str, str]):
    """Ten Pennies as one conversation. A seed gives the same game and rewards as in `SoloEnv`.

    The first prompt has the rules and the table. Each later one has only what is new, the hand
    and the legal moves. A decision with one legal move is played without asking.

    `info` holds the learner's `seat`, the legal `moves` by name, why the last reply was `refused`
    or else `""`, and at a game's end everyone's `scores`.

    Args:
        retries: How often one decision is asked again, with the reason, after a bad reply.
        on_illegal: What the bad reply after that does. `"forfeit"` loses the game, `"random"`
            plays a random legal move, and `"raise"` raises `IllegalActionError`.
        arguments: The other arguments of `SoloEnv`.

    Attributes:
        solo: The `SoloEnv` that plays the game.
    """

    metadata = SoloEnv.metadata

    def __init__(
        self,
        players: int = Options.players,
        opponents: Opponents = GREEDY,
        *,
        retries: int = 1,
        on_illegal: str = "forfeit",
        render_view: str | int = "actor",
        **arguments: Any,
    ) -> None:
        self._retries = whole_number("retries", retries, 0)
        self._on_illegal = one_of("on_illegal", on_illegal, ("forfeit", "random", "raise"))
        self.solo = SoloEnv(
            players, opponents, on_illegal="forfeit", render_view=render_view, **arguments
        )
        self.render_mode = self.solo.render_mode
        self.observation_space = gymnasium.spaces.Text(MAX_REPLY, charset=string.printable)
        self.action_space = gymnasium.spaces.Text(MAX_REPLY, min_length=0, charset=string.printable)
        self._events_told = self._bad_replies = 0
        self._unreported_reward = 0.0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        """Start a game, from the deal or `options["position"]`."""
        self.solo.reset(seed=seed, options=options)
        super().reset(seed=None if seed is None else int(seed))
        self._events_told = self._bad_replies = 0
        self._unreported_reward = 0.0
        view = self._play_forced_moves()
        if view.over:
            raise BadValueError("from this position the game ends before the learner has a choice")
        return f"{rules_text(view.options)}\n\n{self._prompt(view)}", _info(view, "")

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        """Play the move in a reply, and then the game up to the learner's next choice."""
        view, refused = self.view(), ""
        if not view.moves:
            raise BadValueError("the game is over, or an opponent failed in it: call reset()")
        try:
            self._play(view.parse(action))
        except IllegalActionError as error:
            # The reason may quote the reply, and prompts are ASCII.
            refused = str(error).encode("ascii", "backslashreplace").decode()
            self._bad_replies += 1
            if self._bad_replies > self._retries:
                if self._on_illegal == "raise":
                    raise
                self._play(self._action_for_a_bad_reply(view))
        view = self._play_forced_moves()
        prompt = f"Refused: {refused}\n" * bool(refused) + self._prompt(view)
        reward, self._unreported_reward = self._unreported_reward, 0.0
        return prompt, reward, view.over, False, _info(view, refused)

    def view(self) -> View:
        """All that the learner has seen of this game."""
        return self.solo.view()

    def set_opponents(self, opponents: Opponents) -> None:
        """New ones sit down for the next game."""
        self.solo.set_opponents(opponents)

    def render(self) -> Any:
        """As `SoloEnv` does, but by default with the learner's cards alone."""
        return self.solo.render()

    def close(self) -> None:
        """Free the opponents for other tables."""
        self.solo.close()

    def _action_for_a_bad_reply(self, view: View) -> int:
        if self._on_illegal == "random":
            return action_id(view.moves[self.np_random.integers(len(view.moves))])
        return int(view.obs["action_mask"].argmin())  # Any illegal action forfeits.

    def _play(self, action: int) -> None:
        self._bad_replies = 0
        self._unreported_reward += self.solo.step(action)[1]

    def _play_forced_moves(self) -> View:
        while len((view := self.view()).moves) == 1:
            self._play(action_id(view.moves[0]))
        return view

    def _prompt(self, view: View) -> str:
        since, self._events_told = self._events_told, len(view.events)
        return view.text(since)


def _info(view: View, refused: str) -> dict[str, Any]:
    info = {"seat": view.seat, "moves": view.moves, "refused": refused}
    return info | {"scores": list(view.scores)} if view.over else info
