"""In a real browser, the table plays what was selected, or says why not."""

import pytest
from playwright.sync_api import expect
from web_pages import button, select, stop_the_clock, wait_until_asked

import tenpennies_env as tp

TOUCH = {"has_touch": True}


def laid(served):
    return [set(each.cards) for each in served.record().view(0).sets]


def cards_in(locator):
    return " ".join(locator.locator("[data-card]").evaluate_all("a => a.map(c => c.dataset.card)"))


def test_only_confirm_lays_a_plan_that_takes_other_wilds(table, page):
    served = table("9C 9D 9H JD JH JS 2C 2H 2S AH JK 4C", 5)
    select(page, "9C 9D 9H JD JH JS 2C 2H 2S AH")
    plan = page.get_by_role("dialog", name="Lay these cards?")
    button(page, "Meld").focus()
    page.keyboard.down("Enter")
    expect(plan).to_contain_text("also lays JK")
    page.keyboard.down("Enter")  # which the browser sends as a held key
    page.keyboard.up("Enter")
    for key in ("Enter", "m", "Space", "d"):
        page.keyboard.press(key)
    assert plan.get_by_role("button").all_inner_texts() == ["Confirm", "Cancel"]
    button(page, "Cancel").click()
    expect(page.locator("[aria-pressed='true']")).to_have_count(10)
    page.keyboard.press("m")
    expect(plan).to_be_visible()
    shown = [set(cards_in(row).split()) for row in plan.get_by_role("listitem").all()]
    assert served.record().moves == ()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("button.slot")).to_have_count(2)
    assert laid(served) == shown


def test_the_button_for_half_a_contract_shows_the_whole_of_it(table, page):
    served = table("7C 7H 7S 9C 9D JK 4S")
    page.locator(".suggestion").first.click()
    expect(page.locator("#plan-sets li")).to_have_count(2)
    assert cards_in(page.locator("#plan-sets")) == "7C 7H 7S 9C 9D JK"
    assert served.record().moves == ()
    # A plan is for one position only.
    served.api("games/game/moves", {"after": 0, "move": "discard 4S"})
    expect(page.locator("#plan")).to_be_hidden()
    expect(page.locator("#message")).to_contain_text("was not played")


def test_both_sets_of_a_contract_and_several_lay_offs_are_laid(table, page):
    sets = [(1, "3C 3D 3H"), (1, "5C 5D 5H")]
    served = table("7C 7H 7S 9C 9D JK 3S 5S 4C KD", sets=sets)
    select(page, "7S")
    button(page, "Meld").click()
    expect(page.locator("#message .refusal")).to_contain_text("would need 2 wilds")
    select(page, "7C 7H 9C 9D JK")
    button(page, "Meld").click()
    expect(page.locator("button.slot")).to_have_count(4)
    wait_until_asked(page, served)
    select(page, "3S 5S")
    button(page, "Lay off").click()
    expect(page.locator("button.slot")).to_have_count(2)
    assert served.record().view(0).hand == ("4C", "KD")


def test_a_wild_that_fits_two_sets_has_its_set_marked(table, page):
    served = table("JK 4C KD", sets=[(1, "3C 3D 3H 3S"), (0, "5C 5D 5H 5S")], number=2)
    select(page, "JK")
    expect(page.locator(".set.target")).to_have_count(1)
    expect(page.locator("#others .set.target [data-card='3C']")).to_be_visible()
    button(page, "Lay off").click()
    expect(page.locator("button.slot")).to_have_count(2)
    assert "JK" in laid(served)[0]


def test_a_key_at_the_wrong_moment_gets_a_reason_and_a_doubled_one_counts_once(table, page):
    served = table("7C 7H 7S 4C 9D", phase="offer")
    for key, reason in [("m", "before you meld"), ("l", "before you lay off")]:
        page.keyboard.press(key)
        expect(page.locator("#message .refusal")).to_contain_text(reason)
    stop_the_clock(page)
    page.keyboard.press("d")
    expect(button(page, "Discard")).to_be_visible()
    page.keyboard.press("d")
    expect(page.locator("#message .refusal")).to_have_count(0)
    page.keyboard.press("b")
    expect(page.locator("#message .refusal")).to_contain_text("offer is over")
    assert len(served.record().view(0).hand) == 6


@pytest.mark.parametrize("page", [TOUCH], indirect=True)
def test_a_double_tap_counts_once(table, page, browser):
    if browser.browser_type.name == "firefox":
        pytest.skip("Playwright cannot tap in a stock Firefox")
    served = table("7C 7H 7S 4C 9D", phase="offer")
    stop_the_clock(page)
    page.locator("#discards").tap()
    expect(button(page, "Discard")).to_be_visible()
    page.locator("#discards").tap()
    expect(page.locator("#message .refusal")).to_have_count(0)
    assert served.record().moves == (tp.action_id("buy"),)


@pytest.mark.parametrize("page", [TOUCH], indirect=True)
def test_with_thirty_cards_on_a_phone_nothing_moves_under_a_finger(table, page, browser):
    if browser.browser_type.name == "firefox":
        pytest.skip("Playwright cannot tap in a stock Firefox")
    sets = [(int(at < 7), f"{rank}D {rank}H {rank}S") for at, rank in enumerate("345678923TJ")]
    hand = [rank + "C" for rank in "23456789TJQKA" * 2] + ["KD", "KH", "QD", "AD"]
    served = table(" ".join(hand), sets=sets, decks=3)
    places = """() => [...document.querySelectorAll("#play :is(button, a)")]
        .map(each => each.getBoundingClientRect().y)"""
    for width, height in [(740, 340), (390, 720), (375, 553)]:
        page.set_viewport_size({"width": width, "height": height})
        for control in (
            "#discard",
            "#meld",
            "#help",
            "button.slot >> nth=0",
            "button.slot >> nth=29",
        ):
            expect(page.locator(control)).to_be_in_viewport(ratio=0.99)
        assert page.evaluate("document.body.scrollWidth") <= width
        # A touch gives its button the focus, which outlines the card's set among the others'.
        lay_off = page.locator(".suggestion", has_text="lay off 9♣")
        lay_off.scroll_into_view_if_needed()
        before = page.evaluate(places)
        lay_off.evaluate("button => { button.blur(); button.focus({ preventScroll: true }) }")
        expect(page.locator("#others .target")).to_be_in_viewport()
        assert page.evaluate(places) == before
    lay_off.tap()
    expect(page.locator("button.slot")).to_have_count(29)
    assert served.record().moves == (tp.action_id("lay off 9C"),)
