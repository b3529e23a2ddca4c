"""What the browser tests do at the table."""

from collections import Counter

import tenpennies_env as tp

PACK = [tp.card_name(card) for card in range(53)] + ["JK"]
# The left edge of a card always shows.
CORNER = {"position": {"x": 6, "y": 20}}


def staged(hand, number=1, sets=(), decks=2, then=(7,), top=None, **changes):
    """A record in which seat 0 is to lay or discard. `sets` has owners and their cards.

    `top` is the top discard, and `changes` replace other parts of the position.
    """
    laid = [{"owner": owner, "cards": cards.split()} for owner, cards in sets]
    used = Counter(hand.split() + [card for each in laid for card in each["cards"]])
    rest = list((Counter(PACK * decks) - used).elements())
    if top:
        rest.remove(top)
        rest.insert(12, top)
    options = tp.Options(2, rounds=sorted({number, *then}), decks=decks)
    position = tp.Game(options, 0).position() | {
        **{"dealer": 1, "turn": 0, "actor": 0, "phase": "play", "sets": laid},
        **{"hands": [hand.split(), rest[:11]], "discards": rest[11:13], "stock": rest[13:]},
    }
    return tp.Record(options, 0, names=["you", "greedy"], position=position | changes)


def sit(page, served, name="game"):
    """With no pauses, and asked about every offer."""
    page.context.add_init_script("if (location.port) localStorage.pace = localStorage.offers = 0")
    page.goto(f"{served.address}/?game={name}&token={served.gate.token}")


def stop_the_clock(page):
    """Every two presses are then close together. The real clock would make it a timed test."""
    page.evaluate("Object.defineProperty(Event.prototype, 'timeStamp', { get: () => 0 })")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def wait_until_asked(page, served, name="game"):
    """Until the page shows the present position, and asks for its move or shows a result."""
    moves = served.settled(name)["moves"]
    page.wait_for_selector(f"#play[data-moves='{moves}']:not([data-asks='']), #sheet[open]")


def select(page, cards):
    for card in cards.split():
        page.locator(f"button.slot[aria-pressed='false']:has([data-card='{card}'])").first.click(
            **CORNER
        )


def split_words(cells):
    """The words in some elements that are broken over two lines."""
    return cells.evaluate_all("""cells => cells.flatMap(cell => {
        const walker = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT), split = [];
        while (walker.nextNode())
            for (const word of walker.currentNode.data.matchAll(/[a-z]+/gi)) {
                const range = new Range();
                range.setStart(walker.currentNode, word.index);
                range.setEnd(walker.currentNode, word.index + word[0].length);
                if (range.getClientRects().length > 1) split.push(word[0]);
            }
        return split;
    })""")
