"""A person's game in the terminal: the prompts, the others' moves, and saving."""

import contextlib
import dataclasses
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from tenpennies_env.agents.errors import AgentError, IllegalMoveError
from tenpennies_env.agents.search.advice import likeliest_moves
from tenpennies_env.agents.seats.driver import Driver
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.core.rules.actions import BUY, DISCARD, LAY_OFF, MELD, meld_cards
from tenpennies_env.core.rules.cards import RANK_LABELS, SUITS
from tenpennies_env.core.runtime.checks import suggestion
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.records.game_record import GameRecord
from tenpennies_env.records.move_log import MoveLog
from tenpennies_env.records.view import View
from tenpennies_env.render.scene import Scene, move_phrase, scene_of
from tenpennies_env.render.text import news_text, scene_text, sheet_text, table_text, terminal_style
from tenpennies_env.stop_signals import Terminated
from tenpennies_env.text.rules import rules_text
from tenpennies_env.text.typed_moves import split_verb, written_out

HELP = """\
Lay the round's contract, then get rid of your cards. The lowest total wins.
Cards left score 5 (3-9), 10 (10-K), 20 (aces, twos) or 50 (jokers).
  buy, b            pay a penny for the discard and two cards from the stock
  pass, draw, p     decline it; on your own turn you then draw a card
  meld 7, m 7       lay a set of sevens, with as few wilds as can be
  meld 7c 7h        lay just these, and let wilds fill the set up
  lay 7s, l 7s      lay a card off on anyone's set, once you are down
  discard 10h       end your turn; also d 10h
  hint, moves       the adviser's choice; every legal move
  table, scores     show the table again; the score sheet
  rules             how the game is played
  quit              save and leave"""
_COMMANDS = ("hint", "moves", "table", "scores", "rules", "help", "quit")


class TerminalGame:
    """Continues a record with a person in one seat and agents in the others."""

    def __init__(
        self, record: GameRecord, seat: int, agents: Mapping[int, Entrant], path: Path
    ) -> None:
        self._record, self._seat, self._path = record, seat, path
        self._game, self._move_log = record.game(), MoveLog(record.game(0), record.moves)
        # A resumed game opens with a reminder of the last few events.
        self._told: int | None = None
        self._style = terminal_style()
        self._driver = Driver(self._game, move_logs={0: self._move_log})
        with _hiding_the_cards():
            self._driver.rejoin(agents, record, seat)

    def play(self) -> bool:
        """Play until the game ends or the person leaves, and save. True if it ended."""
        try:
            while not self._game.over:
                if self._game.actor == self._seat:
                    self._take_decision()
                with _hiding_the_cards():
                    self._driver.play(self._game, self._move)
        except Terminated:
            raise
        except (EOFError, KeyboardInterrupt):
            pass  # the person's ways to leave
        finally:
            self._save()
            self._driver.leave()
        return self._game.over

    def _save(self) -> None:
        dataclasses.replace(self._record, moves=tuple(self._move_log.moves)).save(self._path)

    def _scene(self, view: View) -> Scene:
        """With the events that have not been told yet."""
        since, self._told = self._told, len(view.events)
        return scene_of(view, self._record.names, since=since)

    def _move(self, action: int) -> None:
        if self._told is None:
            self._told = len(self._move_log.view(self._seat).events)
        self._game.step(action)
        self._move_log.moves.append(action)
        if closing := self._move_log.closing_view(self._seat):
            print(f"\n{scene_text(self._scene(closing), self._style)}")
            # Otherwise the next deal would push the score sheet off the screen.
            if not self._game.over and sys.stdin.isatty() and sys.stdout.isatty():
                self._save()
                if _is_quit(input("Press Enter for the next round. ")):
                    raise EOFError

    def _take_decision(self) -> None:
        """Ask until a legal move is typed. Saving first outlasts even a closed terminal."""
        self._save()
        view = self._move_log.view(self._seat)
        scene, style = self._scene(view), self._style
        # The person's hand comes last, to stay in view at a long table.
        print(f"\n{table_text(scene, style, self._seat)}\n\n{news_text(scene, style)}".rstrip())
        legal = self._game.legal_actions()
        while True:
            print(self._choices(scene, legal))
            typed = input("> ").strip()
            text = typed.lower()
            if _is_quit(text):
                raise EOFError
            if not text or self._answer(text, view, scene, legal):
                continue
            try:
                action = view.parse(typed)
            except ValueError as error:
                reason = str(error)
                verb, _ = split_verb(written_out(text, view))
                if not verb and (hint := suggestion(text, _COMMANDS)):
                    reason = f"{text[:20]!r} is not a move.{hint}"
                print(style.fit(f"{style.bold('Refused:')} {reason}"))
            else:
                return self._move(action)

    def _choices(self, scene: Scene, legal: list[int]) -> str:
        style = self._style
        if BUY in legal and scene.top_discard is not None:
            decline = style.phrase(move_phrase(legal[0]))
            return f"{style.card(scene.top_discard)} is on offer: buy or {decline}?"
        ranks = sorted({meld_cards(a)[0] // SUITS for a in legal if MELD <= a < LAY_OFF})
        choices = [f"meld {RANK_LABELS[rank]}" for rank in ranks]
        choices += [style.phrase(move_phrase(a)) for a in legal if LAY_OFF <= a < DISCARD]
        if legal[-1] < DISCARD:
            return f"Complete the contract: {', '.join(choices)}."
        return f"You may {', '.join(choices)}, or discard." if choices else "Discard a card."

    def _answer(self, command: str, view: View, scene: Scene, legal: list[int]) -> bool:
        """Carry out a command that is not a move, if it is one."""
        style = self._style
        if command in ("help", "?"):
            print(HELP)
        elif command in ("hint", "h"):
            print(self._hint())
        elif command == "rules":
            print(rules_text(view.options))
        elif command == "moves":
            print(", ".join(style.phrase(move_phrase(action)) for action in legal))
        elif command in ("table", "hand"):
            print(table_text(scene, style, self._seat))
        elif command in ("scores", "score"):
            print(sheet_text(view.sheet, scene.seats, style))
        else:
            return False
        return True

    def _hint(self) -> str:
        return "The adviser would: " + ", ".join(
            f"{self._style.phrase(move_phrase(action))} {chance:.0%}"
            for action, chance in likeliest_moves(self._game.observe())
        )


@contextlib.contextmanager
def _hiding_the_cards() -> Iterator[None]:
    """An agent's error shows the whole position, and a refusal may name a card of its hand."""
    try:
        yield
    except AgentError as error:
        problem = "chose an illegal move" if isinstance(error, IllegalMoveError) else error.problem
        raise BadValueError(f"the agent {error.agent!r} {problem}. The game is saved.") from None


def _is_quit(text: str) -> bool:
    return text.strip().lower() in ("quit", "q", "exit")
