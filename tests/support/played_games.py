"""Records of games that scripted agents have played."""

import tenpennies_env as tp


def played(options, seed=0, names=None, until=lambda game: False, own_move=None):
    """Greedy players' game, up to a position. `own_move` may play seat 0's moves."""
    game, greedy, moves = tp.Game(options, seed), tp.load_agent("greedy"), []
    while not (game.over or until(game)):
        is_own = own_move and game.actor == 0
        moves.append(own_move(game) if is_own else greedy.act(game.observe()))
        game.step(moves[-1])
    return tp.Record(options, seed, moves, names or ["you", *["greedy"] * (options.players - 1)])
