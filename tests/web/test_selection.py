"""In a real browser, the table plays what was selected, or says why not."""

from collections import Counter

import pytest
from playwright.sync_api import expect
from web_pages import button, select, sit, wait_until_asked

import tenpennies_env as tp

PACK = [tp.card_name(card) for card in range(53)] + ["JK"]


@pytest.fixture
def table(serve, page):
    """Seat 0 is to lay or discard, or with `offer` to draw or buy."""

    def table(hand, number=1, sets=(), offer=False, decks=2):
        laid = [{"owner": owner, "cards": cards.split()} for owner, cards in sets]
        used = Counter(hand.split() + [card for each in laid for card in each["cards"]])
        rest = list((Counter(PACK * decks) - used).elements())
        options = tp.Options(2, rounds=[number, 7], decks=decks)
        position = tp.Game(options, 0).position() | {
            **{"dealer": 1, "turn": 0, "actor": 0, "phase": "offer" if offer else "play"},
            **{"hands": [hand.split(), rest[:11]], "discards": rest[11:13], "stock": rest[13:]},
            "sets": laid,
        }
        served = serve()
        served.folder.mkdir()
        tp.Record(options, 0, names=["you", "greedy"], position=position).save(
            served.folder / "game.json"
        )
        sit(page, served)
        wait_until_asked(page, served)
        return served

    return table


def laid(served):
    return [set(each.cards) for each in served.record().view(0).sets]


def test_other_wilds_than_the_selected_ones_are_shown_first(table, page):
    served = table("7C 7H 7S 2C 2D JK AS 9C 9D 9H 9S", number=5)
    select(page, "7C 7H 7S 2C 2D")
    button(page, "Meld").click()
    shown = page.locator(".preview .chip")
    expect(shown).to_have_count(5)
    assert [chip.get_attribute("data-card") for chip in shown.all()] == [
        "7C",
        "7H",
        "7S",
        "JK",
        "AS",
    ]
    assert served.record().moves == ()
    page.locator(".preview").click()
    expect(page.locator("#own")).to_contain_text("6 cards")
    assert laid(served) == [{"7C", "7H", "7S", "JK", "AS"}]


def test_one_card_of_a_set_gets_a_reason(table, page):
    served = table("7C 7H 7S 4C 9D")
    select(page, "7S")
    button(page, "Meld").click()
    expect(page.locator("#message .refusal")).to_contain_text("would need 2 wilds")
    assert served.record().moves == ()


def test_cards_beyond_the_set_are_laid_off_or_named(table, page):
    served = table("7C 7D 7H 7S JK 4C 9D", number=2)
    select(page, "7C 7D 7H 7S JK 9D")
    button(page, "Meld").click()
    expect(page.locator("#message .refusal")).to_contain_text("Not laid: 9♦")
    assert laid(served) == [{"7C", "7D", "7H", "7S", "JK"}]


def test_half_of_a_selected_contract_is_shown_first_with_the_reason(table, page):
    served = table("7C 7H 7S 9C 9D KC KD KH 4S")
    select(page, "7C 7H 7S 9C 9D")
    button(page, "Meld").click()
    expect(page.locator("#message")).to_contain_text("would need 1 wild")
    expect(page.locator(".preview .chip")).to_have_count(3)
    assert served.record().moves == ()


def test_both_sets_of_a_contract_and_several_lay_offs_are_laid(table, page):
    sets = [(1, "3C 3D 3H"), (1, "5C 5D 5H")]
    served = table("7C 7H 7S 9C 9D JK 3S 5S 4C KD", sets=sets)
    select(page, "7C 7H 7S 9C 9D JK")
    button(page, "Meld").click()
    expect(page.locator("#own")).to_contain_text("4 cards")
    wait_until_asked(page, served)
    select(page, "3S 5S")
    button(page, "Lay off").click()
    expect(page.locator("#own")).to_contain_text("2 cards")
    assert served.record().view(0).hand == ("4C", "KD")


def test_a_wild_that_fits_two_sets_has_its_set_marked(table, page):
    served = table("JK 4C KD", sets=[(1, "3C 3D 3H 3S"), (0, "5C 5D 5H 5S")], number=2)
    select(page, "JK")
    expect(page.locator(".set.target")).to_have_count(1)
    expect(page.locator("#others .set.target [data-card='3C']")).to_be_visible()
    button(page, "Lay off").click()
    expect(page.locator("#own")).to_contain_text("2 cards")
    assert "JK" in laid(served)[0]


def test_a_key_at_the_wrong_moment_gets_a_reason_and_a_doubled_one_counts_once(table, page):
    served = table("7C 7H 7S 4C 9D", offer=True)
    for key, reason in [("m", "before you meld"), ("l", "before you lay off")]:
        page.keyboard.press(key)
        expect(page.locator("#message .refusal")).to_contain_text(reason)
    # The page's own clock would make this a timed test.
    page.evaluate("Object.defineProperty(Event.prototype, 'timeStamp', { get: () => 0 })")
    page.keyboard.press("d")
    expect(button(page, "Discard")).to_be_visible()
    page.keyboard.press("d")
    expect(page.locator("#message .refusal")).to_have_count(0)
    page.keyboard.press("b")
    expect(page.locator("#message .refusal")).to_contain_text("offer is over")
    assert len(served.record().view(0).hand) == 6


@pytest.mark.parametrize("page", [{"has_touch": True}], indirect=True)
def test_a_double_tap_counts_once(table, page, browser):
    if browser.browser_type.name == "firefox":
        pytest.skip("Playwright cannot tap in a stock Firefox")
    served = table("7C 7H 7S 4C 9D", offer=True)
    page.evaluate("Object.defineProperty(Event.prototype, 'timeStamp', { get: () => 0 })")
    page.locator("#discards").tap()
    expect(button(page, "Discard")).to_be_visible()
    page.locator("#discards").tap()
    expect(page.locator("#message .refusal")).to_have_count(0)
    assert served.record().moves == (tp.action_id("buy"),)


@pytest.mark.parametrize("size", [(740, 340), (390, 720)])
def test_thirty_cards_and_many_lay_offs_can_all_be_reached(table, page, size):
    ranks = "3456789TJQK"
    sets = [(at % 2, f"{rank}C {rank}D {rank}H") for at, rank in enumerate(ranks)]
    hand = [f"{rank}{suit}" for suit in "SC" for rank in ranks] + [
        "AC",
        "AD",
        "AH",
        "2C",
        "2D",
        "2H",
        "JK",
        "JK",
    ]
    page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
    table(" ".join(hand), sets=sets)
    assert page.locator(".suggestion").count() > 11
    select(page, " ".join(dict.fromkeys(hand)))
    assert page.locator("[aria-pressed='true']").count() == 29
    for control in page.locator("#play :is(button:not(.slot), a):visible").all():
        control.click(trial=True, timeout=10_000)
    assert page.evaluate("document.body.scrollWidth") <= size[0]


def test_a_second_window_follows_the_setting_and_passes_are_marked_as_the_pages(serve, page):
    served = serve()
    page.goto(f"{served.address}/?game={served.deal()}")
    second = page.context.new_page()
    second.goto(page.url)
    button(page, "Pace").click()
    page.get_by_label("ask me about").select_option("2")
    expect(second.locator("#offers")).to_have_value("2")
    expect(button(second, "Draw")).to_be_visible()
    record = served.record()
    assert [record.game(move).actor for move in record.unasked] == [0]
    assert tp.load_record(served.folder / "game.json") == record
