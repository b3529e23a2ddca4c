"""The expert's judgement, in numbers.

They were tuned together, by random perturbation, on games against greedy and against itself at 2
to 8 seats. Worths, costs, risks and prices share one scale, on which only their ratios matter.
"""

# How soon the round will end. A wild round is one in which aces and twos are wild.
TURNS_IN_PLAIN_ROUND = 36.0
TURNS_IN_WILD_ROUND = 3.3
DANGER_FROM_LAY_OFFS = 8.2
DANGER_FROM_SETS = 0.79
DANGER_FROM_BLOCKING = 1.9
DANGER_LESS_PER_CARD = 0.73
DANGER_LESS_PER_PLAYER = 0.13
HASTE = 0.43

# How readily a missing card comes, against a natural card that may be in the stock.
HELD_COPY_COMES = 0.039
DISCARDED_COPY_COMES = 0.032
WILD_COMES = 0.42

# What a card is kept for.
CONTRACT_WORTH = 2000.0
PAIR_WORTH = 2.7
FOURTH_SUIT_WORTH = 150.0
PAIR_WORTH_WHEN_DOWN = 9.6
TRIPLE_WORTH_WHEN_DOWN = 180.0
FOURTH_SUIT_WORTH_WHEN_DOWN = 77.0
LAY_OFF_WORTH = 25.0
WILD_WORTH = 86.0
SURPLUS_WILD_WORTH = 2.9

# What each point in the hand costs.
CALM_RISK = 0.068
RISK_PER_DANGER = 22.0
RISK_PER_DANGER_WHEN_DOWN = 6.8

# What a discard may give away.
FEEDING_PLAYER_DOWN = 8.0
FEEDING_COLLECTOR = 160.0
FEEDING_FOURTH_SUIT = 400.0
FEEDING_LESS_PER_DECK = 1.6

# What a penny costs.
PENNY_PRICE = 190.0
THIS_ROUND_DEMAND = 0.27
TWO_SET_ROUND_DEMAND = 1.8
WILD_ROUND_DEMAND = 7.1
WILD_ROUND_STAKE = 14.0

# What a buy brings.
BOUGHT_WILD_WORTH = 30.0
EXTRA_CARDS_WORTH = 13.0
EXTRA_CARDS_WORTH_WHEN_STUCK = 18.0
EXTRA_CARDS_COST = 20.0
EXTRA_CARDS_COST_WHEN_DOWN = 80.0
EXTRA_CARDS_COST_PER_DANGER = 120.0
COST_PER_CARD_HELD = 12.0

# Holding back, in points.
SPARE_WILD_WORTH = 1.4
SET_LAID_WORTH = 0.38
OPENING_COST = 0.31
