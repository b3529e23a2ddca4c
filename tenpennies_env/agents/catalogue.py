"""The built-in agents' names. This imports nothing heavy, so the command line can list them."""

SCRIPTED = {
    "random": "Plays each legal action with equal chance.",
    "greedy": "Lays all that it can and buys only towards its contract. The fixed yardstick.",
    "expert": "Scripted: counts cards, budgets its pennies and avoids feeding others.",
    "search": "Samples the hidden cards and plays its candidate moves out.",
}
TRAINED = {
    "novice": "A small network, trained briefly against greedy.",
    "strong": "A network trained in a league, between novice and champion.",
    "champion": "A network trained in a league at 2 to 8 seats, on the standard options.",
    "master": "A network trained by self-play at 2 to 8 seats and on many options.",
    "legend": "The strongest network: the master, trained further against itself.",
}
LOOKING_AHEAD = {"grandmaster": "The master, looking ahead in guessed worlds."}
BUILT_IN = SCRIPTED | TRAINED | LOOKING_AHEAD
# What the number counts in a name such as `search:500`.
BUDGETS = {"search": "play-outs", "grandmaster": "positions"}
OTHER_FORMS = {
    "PATH": "A model file, or the run folder of `tenpennies train`.",
    "search:N": "Search with a budget of N play-outs.",
    "grandmaster:N": "The grandmaster, judging about N positions for a decision.",
    "module:factory": "Your class or function that makes an object with act(obs) or choose(view).",
    "FILE.zip": "A saved MaskablePPO model, with --allow-code.",
}
# It gives the hints and the reviews, and is a person's opponent unless they name another.
ADVISER = "legend"
# In training, the learner itself and its earlier checkpoints.
SELF, PAST = "self", "past"
# In a saved game, the name of the seat that a person plays.
PERSON = "you"
