"""The expert's judgement, in numbers. They were tuned on games at 2, 4 and 8 seats.

A *worth* is in points: what having something is expected to save, against the other players.
"""

# How soon the round will end.
TURNS_IN_CALM_ROUND = 4.5
DANGER_FROM_LAY_OFFS = 3.7
DANGER_FROM_SETS = 4.4
DANGER_PER_CARD_HELD = 0.61
HASTE = 0.73

# Where a missing card may come from, against a copy in the stock.
HELD_COPY_COMES = 3.4
DISCARDED_COPY_COMES = 0.0071

# What a card is kept for.
CONTRACT_WORTH = 1100.0
PAIR_WORTH = 1.4
PAIR_WITH_WILD_WORTH = 0.33
TRIPLE_WORTH = 6.6
FOURTH_SUIT_WORTH = 170.0
LAY_OFF_WORTH = 57.0
WILD_WORTH = 27.0

# The share of a card's points that holding it costs.
CALM_RISK = 0.0011
RISK_PER_DANGER = 7.9

# What a discard may give away.
FEEDING_PLAYER_DOWN = 0.23
FEEDING_COLLECTOR = 74.0
FEEDING_UNKNOWN = 0.35

# Buying.
PENNY_PRICE = 42.0
TWO_SET_ROUND_SHARE = 10.0
WILD_ROUND_SHARE = 15.0
THIS_ROUND_SHARE = 0.34
EXTRA_CARDS_COST = 3.8
EXTRA_CARDS_COST_WHEN_DOWN = 2.5
EXTRA_CARDS_COST_PER_DANGER = 32.0
EXTRA_CARDS_COST_OUT_OF_TURN = 0.91
EXTRA_CARDS_WORTH = 2.2
EXTRA_CARDS_WORTH_FOR_TWO_SETS = 72.0

# Holding back.
SPARE_WILD_WORTH = 5.9
SECOND_SPARE_WILD_WORTH = 0.53
SET_LAID_WORTH = 0.19
OPENING_COST = 1.1
