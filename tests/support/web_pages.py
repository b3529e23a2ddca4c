"""What the browser tests do at the table."""

# The left edge of a card always shows.
CORNER = {"position": {"x": 6, "y": 20}}


def sit(page, served, name="game"):
    """With no pauses, and asked about every offer."""
    page.context.add_init_script("if (location.port) localStorage.pace = localStorage.offers = 0")
    page.goto(f"{served.address}/?game={name}")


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
