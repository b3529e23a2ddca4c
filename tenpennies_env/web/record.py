"""`tp.Record`: a recorded game that can show its review page, also in a notebook."""

from html import escape
from typing import Any

from tenpennies_env.agents.by_name.names import ADVISER
from tenpennies_env.files import PathName
from tenpennies_env.records.game_record import GameRecord, read_record


class Record(GameRecord):
    """A game, finished or not. Making one plays it through, so every record is legal.

    Args:
        options: The game's options.
        seed: The game is `Game(options, seed, position)`, as after `env.reset(seed=seed)`.
        moves: Every seat's actions in order, as ids or names. They are kept as ids.
        names: Who sat in each seat; `player_0` and up by default.
        position: Where the game started, if not at the first deal.
        unasked: The indices of the passes that the browser table made for its person.
        replaced: The indices of the random moves that stood in for illegal ones.
        checksums: Of each seat's weights, in an evaluation's records. Empty for a user's own class.
    """

    def html(self, agents: Any = ADVISER, seat: int | None = None) -> str:
        """A page that steps through the game, and needs no server. A notebook shows it too.

        Args:
            agents: One or a list, whose probabilities stand beside each move.
            seat: The page then holds only what this seat saw.
        """
        from tenpennies_env.web.review import ReviewJob, review_page

        return review_page(ReviewJob(self, seat), agents)

    def _repr_html_(self) -> str:
        # A frame keeps the page's style and script apart from the notebook's.
        return (
            '<iframe title="Review of a game of Ten Pennies" sandbox="allow-scripts" '
            f'style="width:100%;height:760px;border:0" srcdoc="{escape(self.html())}"></iframe>'
        )


def load_record(path: PathName) -> Record:
    """Read a record. An error names the file, and the line, field or move at fault."""
    return read_record(Record, path)
