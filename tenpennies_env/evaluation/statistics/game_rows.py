"""Each game's result as a row, for users' own statistics."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tenpennies_env.evaluation.playing.deals import deal_seeds
from tenpennies_env.evaluation.playing.score_sheets import Sheets


class GameLog(NamedTuple):
    """A match's games. `names` are by place in the lineup."""

    names: Sequence[str]
    sheets: Sheets
    seed: int

    def rows(self) -> Iterator[dict[str, Any]]:
        sheets = self.sheets
        by_place = {
            "seat": sheets.seats,
            "win": sheets.all_wins,
            "score": sheets.scores.astype(int),
            "margin": sheets.all_margins,
            "money": sheets.all_money,
            "illegal_moves": sheets.illegal,
        }
        for deal, seed in enumerate(deal_seeds(self.seed, len(sheets.seats))):
            for game, blocked in enumerate(sheets.blocked[deal].sum(axis=-1).tolist()):
                row: dict[str, Any] = {"deal": deal, "deal_seed": seed, "blocked_rounds": blocked}
                for place, name in enumerate(self.names):
                    prefix = f"opponent_{place}_" if place else ""
                    row[prefix.removesuffix("_") or "agent"] = name
                    row |= {
                        prefix + key: of[deal, game, place].item() for key, of in by_place.items()
                    }
                yield row
