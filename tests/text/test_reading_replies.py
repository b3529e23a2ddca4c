"""Where the move stands in a reply. The replies are model-written, in the styles of chat models."""

import pytest
from set_hands import view_of

import tenpennies_env as tp

VIEWS = {
    "offer": view_of("3C 3H 4S 7H 8C JC JD QD QH KH JK", phase="offer"),
    "turn": view_of("7C 7H 7S 7D QD QH KH KS 4S TH AS JK"),
    "down": view_of("9C 9D 9H 7S KD 4S AS", sets=["7C 7D 7H", "KC KH KS"]),
    "stuck": view_of("7C 7H 3S 5D QD 9H KH 8S 4S TH AS 6C"),
}
READ = {
    ("offer", "buy"): [
        "That makes three queens. I'll buy the queen of spades.",
        "<think>Maybe draw.\ndraw</think>buy",
        "<think>\n<answer>draw</answer>? No.\n</think>\n\n**Buy**",
        "The template opened the tag.\ndraw\n</think>\nbuy",
        "<thinking>draw</thinking>\n<Answer>\nBuy QS.\n</Answer>",
        "<reasoning>\\boxed{draw}</reasoning><answer>buy</answer>",
        "[THINK]draw[/THINK]buy",
        "<answer>draw</answer> No, wait. <answer>buy</answer>",
        "<answer>buy</answer>\nThat gives me three queens.\nI'll discard the 8C.",
        "<answer>\\boxed{buy}</answer>",
        '<answer>{"move": "buy"}</answer>',
        "So the move is $\\boxed{buy}$.",
        "\\[\n\\boxed{\\text{buy}}\n\\]",
        "Not \\boxed{draw}, but \\boxed{\\textbf{Buy}}.",
        '{"reasoning": "Not draw: {QD, QH} needs it.", "move": "buy", "confidence": 0.9}',
        '{"Action": "buy", "card": "QS"}',
        '{"action": "buy", "card": null}',
        'Like {"move": "draw"}, but:\n```json\n{"move": "buy"}\n```\n',
        "My options:\n1. buy\n2. draw\n\nbuy",
        "Options:\nbuy\ndraw\n\nbuy",
        "- **Buy**: a third queen\n- **Draw**: saves a penny\nbuy",
        "**Buy:** a third queen.\n**Draw:** nothing.\n\nFinal answer: buy",
        "I'll buy the QS, since it makes three queens.\n\nbuy",
        "Draw would waste the queen.\nbuy",
        "Buy or draw?\nbuy",
        "Discard pile: QS\nbuy",
        "Next I will meld the queens.\nbuy",
        "Three queens.\r\n\r\n### Final Answer: buy\r\n---\r\n",
        "- buy",
        "b",
    ],
    ("offer", "draw"): [
        "No need to buy. Draw.",
        "I'll pass on this one, to save pennies.\ndraw",
        "Buy costs a penny.\n\n```text\ndraw\n```",
    ],
    ("turn", "meld 7C 7D 7H"): [
        "Plan:\n1. Meld 7C 7D 7H\n2. Meld KH KS\n3. Discard AS\n\nmeld 7C 7D 7H",
        "I'll meld the sevens first.\nThen I'll meld the kings.\nmeld 7C 7D 7H",
        "Meld 7C 7D 7H\nMeld KH KS\nDiscard AS\n<answer>meld 7C 7D 7H</answer>",
        "I can meld now. Meld 7C 7D 7H.",
        "\\boxed{\\text{meld } 7C,\\ 7D,\\ 7H}",
    ],
    ("turn", "meld 7D 7H 7S"): ['{"action": "meld", "cards": ["7D", "7H", "7S"]}'],
    ("turn", "discard AS"): [
        "I could meld the sevens, but I would rather wait.\ndiscard AS",
        "1. meld 7C 7D 7H (goes down)\n2. discard AS (waits)\n\ndiscard AS",
        "I will discard the ace, as it costs 20.\n\ndiscard AS",
        "<answer>discard 4S</answer> Or better: <answer>discard AS</answer>",
        '{"action": "discard", "card": "AS"}',
    ],
    ("stuck", "discard AS"): [
        "I will meld the sevens next turn.\ndiscard AS",
        "I cannot meld yet. Discard AS.",
        "Discard TH? No, the ace costs more.\ndiscard AS",
    ],
}
REFUSED = {
    ("offer", "reasoning is unfinished"): [
        "<think>\nThe choices:\ndraw",
        "<THINKING>So <answer>buy</answer>",
        "<think>One.</think>\nbuy\n<think>Or\ndraw",
        "<think><reasoning>Hm.</reasoning>\nbuy",
        '[THINK]{"move": "buy"}',
        '<scratchpad id="1">\nOptions\ndraw',
    ],
    ("offer", "is unfinished: close it"): [
        "<answer>draw</answer> <answer>buy",
        "\\boxed{draw} or \\boxed{\\text{buy}",
    ],
    ("offer", "empty answer"): ["", " \n", "<think>buy</think>", "buy\n<answer></answer>"],
    ("offer", "not a move"): [
        "<answer>Do not buy</answer>\nbuy",
        "If I had two kings, I would **buy**.",
        "It is hard: buy vs. draw",
        "I should not... buy",
        "buy\nThat gives me three queens.",
        "A) buy\nB) draw\n\\boxed{B}",
        "<think>Shall I keep my penny?</think>yes",
        "~~buy~~",
    ],
    ("offer", "card on offer"): ["<answer>buy\ndraw</answer>", "\\boxed{buy \\text{ or } draw}"],
    ("offer", "two moves"): [
        "My options:\nbuy\ndraw",
        "Buy QS (one penny)\n\nDraw",
        "I'll buy the queen for my set. Draw a card.",
        "<answer>buy</answer>\nNo, wait.\ndraw",
        '\\boxed{buy}\n{"move": "draw"}',
    ],
    ("offer", "part of a list or sentence"): [
        "I should not\n**buy**",
        "The choices:\n1. buy",
        "a) Take the queen\nb) Draw",
        "Choices: 1. Take the queen 2. Draw",
        "Let me weigh them.\n**Buy:**",
    ],
    ("offer", "one whole JSON object"): [
        '{"options": [{"move": "buy"}, {"move": "draw"}',
        '{"move": "buy"}\n{"move": "draw"}',
        '{"rejected": [\n"draw"',
    ],
    ("offer", "but not '"): ['{"move": "buy", "confirm": false}', '{"bad": {"move": "buy"}}'],
    ("turn", "two moves"): [
        "1. Meld 7C 7D 7H\n2. Meld KH KS (the joker fills it)\n3. Discard AS",
        "Meld 7C 7D 7H (first set)\nMeld KH KS",
        "**Meld 7C 7D 7H**\nOne set.\n\n**Meld KH KS**\nThe joker fills it.\n\n**Discard AS**",
        "Step 1: Meld the sevens and the kings\nThat leaves one thing.\nDiscard AS",
        "- Meld 7C 7D 7H\n- Meld KH KS + JK\n\nDiscard AS",
        "First, I'll meld both sets. Discard AS.",
        "Move: meld 7C 7D 7H\nMove: discard AS",
        "### Let's lay down two sets\nGood.\n\nDiscard AS",
        '```json\n{"move": "meld 7C 7D 7H"}\n```\n```json\n{"move": "discard AS"}\n```',
        "<answer>meld 7C 7D 7H</answer>\n<answer>discard AS</answer>",
        "\\boxed{\\text{meld 7C 7D 7H}}, then \\boxed{\\text{discard AS}}",
    ],
    ("turn", "speaks of laying"): ["I go down by melding sevens and kings. Discard AS."],
    ("turn", "names cards twice"): ['{"action": "meld 7", "cards": ["7D", "7H", "7S"]}'],
    ("turn", "but not '"): [
        '{"melds": [["7C", "7D", "7H"]], "action": "discard AS"}',
        '{"move": "meld 7", "suits": "DHS"}',
    ],
    ("turn", "not a card"): ["<answer>meld 7C 7D 7H, then discard AS</answer>"],
    ("down", "two moves"): [
        "Lay off 7S on my sevens.\nLay off KD on my kings.\nDiscard AS",
        "Lay off 7S\nLay off KD",
    ],
    ("stuck", "two moves"): ["Meld 7C 7H\nDiscard AS", "discard 4S\ndiscard AS"],
}


def cases(table):
    rows = [(*key, reply) for key, replies in table.items() for reply in replies]
    return pytest.mark.parametrize(("where", "expected", "reply"), rows, ids=lambda text: text[:24])


@cases(READ)
def test_the_move_is_found_where_the_prompt_says(where, expected, reply):
    assert tp.action_name(VIEWS[where].parse(reply)) == expected


@cases(REFUSED)
def test_anything_else_is_refused_with_its_reason(where, expected, reply):
    with pytest.raises(tp.IllegalActionError, match=expected):
        VIEWS[where].parse(reply)


@pytest.mark.parametrize(
    "filler", ["\n", " ", "*", "`", ". ", "{", "<", "1", "<think></think>", "\\boxed{", "word\n"]
)
def test_a_long_reply_is_read(filler):
    # If the time grew with the square of the length, this would not end.
    padding = filler * (300_000 // len(filler))
    assert VIEWS["offer"].parse(f"{padding}\n<answer>buy</answer>\n") == tp.action_id("buy")
    if "box" not in filler:
        assert VIEWS["offer"].parse(f"{padding}\nbuy" + "\n" * 100_000) == tp.action_id("buy")
