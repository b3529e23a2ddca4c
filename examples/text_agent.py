"""A language model as an agent. You supply one function, from a prompt to the model's reply.

python text_agent.py --ask my_module:ask --concurrent 8
"""

import argparse
import pkgutil
import sys
from collections.abc import Callable

import tenpennies_env as tp


def first_listed_move(prompt: str) -> str:
    """Stands in for a model, so that the example runs without one."""
    return prompt.rpartition("these moves: ")[2].partition("\n")[0].split(", ")[0]


class TextAgent:
    def __init__(self, ask: Callable[[str], str]) -> None:
        self.ask = ask

    def choose(self, view: tp.View) -> str | int:
        if len(view.moves) == 1:
            return view.moves[0]
        prompt = f"{tp.rules_text(view.options)}\n\n{view.text()}"
        reply = self.ask(prompt)
        try:
            return view.parse(reply)
        except tp.IllegalActionError as refusal:
            # One more try. If that fails too, `on_illegal` decides.
            return self.ask(f"{prompt}\n\n{reply}\n\nRefused: {refusal}. Try again.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ask", metavar="MODULE:FUNCTION", help="your call to the model")
    parser.add_argument("--games", type=int, default=8, help="short ones, of one round")
    parser.add_argument("--concurrent", type=int, default=4, help="games at once")
    parser.add_argument("--records", help="a folder for the games; a second run goes on from it")
    arguments = parser.parse_args()

    sys.path.insert(0, "")  # for a module in the current folder
    ask = pkgutil.resolve_name(arguments.ask) if arguments.ask else first_listed_move
    result = tp.evaluate(
        lambda: TextAgent(ask),
        against="expert",
        games=arguments.games,
        rounds=[6],
        pennies=1,
        reshuffles=1,
        on_illegal="random",
        concurrent=arguments.concurrent,
        records=arguments.records,
        resume=arguments.records is not None,
        progress=True,
    )
    print(result)


if __name__ == "__main__":
    main()
