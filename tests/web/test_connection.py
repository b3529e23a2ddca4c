"""In a real browser, no move or result vanishes without a word."""

from playwright.sync_api import expect
from web_pages import button, select, sit, staged, wait_until_asked

import tenpennies_env as tp

HAND = "7C 7H 7S 4C 9D"
POLLS, MOVES = "**/games/game?since=*", "**/moves"


def held(page, pattern):
    """The requests that match from now on. None goes on until the test says so."""
    routes = []
    page.route(pattern, lambda route: routes.append(route))
    return routes


def test_a_stalled_server_shows_and_so_does_a_move_that_came_too_late(table, page):
    page.clock.install()
    served = table(HAND, phase="offer")
    with page.expect_request(POLLS):
        polls = held(page, POLLS)
    page.clock.fast_forward(5000)
    expect(page.get_by_role("status")).to_contain_text("slow to answer")
    served.api("games/game/moves", {"after": 0, "move": "draw"})  # as from another tab
    button(page, "Buy").click()
    expect(page.locator("#message")).to_contain_text("was not played")
    assert polls
    page.unroute(POLLS)
    expect(button(page, "Discard")).to_be_visible()
    expect(page.locator("#message")).to_contain_text("was not played")
    assert served.record().view(0).pennies[0] == 10


def test_a_move_counts_while_the_last_ones_answer_is_still_on_its_way(table, page):
    served = table(HAND, phase="offer")
    page.route(MOVES, lambda route: route.fetch(), times=1)  # and it is never handed on
    button(page, "Draw").click()
    expect(button(page, "Discard")).to_be_visible()
    select(page, "4C")
    button(page, "Discard").click()
    expect(page.get_by_role("log")).to_contain_text("you discarded 4♣")
    assert tp.action_id("discard 4C") in served.record().moves


def test_a_round_that_ended_while_the_page_was_away_shows_its_sheet_once(serve, page):
    record = staged(HAND, sets=[(1, "KC KD KH"), (1, "QC QD QH")], turn=1, actor=1)
    hands, stock = record.position["hands"], record.position["stock"]
    position = record.position | {"hands": [hands[0], hands[1][:1]], "stock": stock + hands[1][1:]}
    served = serve().save(tp.Record(record.options, 0, names=record.names, position=position))
    assert served.settled("game")["frames"][0]["round"] == 7
    sit(page, served)
    expect(page.locator("#sheet-ending")).to_contain_text("greedy went out of round 1")
    button(page, "Next round").click()
    page.wait_for_selector("#play:not([data-asks=''])")
    page.reload()
    wait_until_asked(page, served)
    expect(page.locator("#sheet")).to_be_hidden()


def test_passing_until_ones_turn_ends_if_its_request_fails(serve, page):
    options = tp.Options(8)
    dealing = next(s for s in range(99) if tp.Game(options, s).position()["dealer"] == 0)
    served = serve(seed=dealing)  # so seven others play first
    sit(page, served, served.deal(players=8))
    wait_until_asked(page, served)
    page.route(MOVES, lambda route: route.abort(), times=1)
    button(page, "Pass until my turn").click()
    expect(page.locator("#message")).to_contain_text("No answer came")
    with page.expect_response(MOVES):
        button(page, "Pass").click()
    wait_until_asked(page, served)
    assert served.record().unasked == ()
    button(page, "Pass until my turn").click()
    expect(button(page, "Draw")).to_be_visible()
    assert served.record().unasked


def test_a_proxys_own_answers_are_told_apart_and_cover_nothing(table, page):
    page.clock.install()
    served = table(HAND)
    alert, page_of = page.get_by_role("alert"), {"body": "<h1>No</h1>", "content_type": "text/html"}
    for answer, words in [
        ({"status": 403, **page_of}, "A proxy answered"),
        ({"status": 502, **page_of}, "does not answer"),
        ({"status": 200, **page_of}, "sign in"),
        ({"status": 500, **page_of}, "server failed"),
        ({"status": 302, "headers": {"Location": f"{served.address}/login"}}, "sign in"),
    ]:
        page.route("**/api/**", lambda route, _, answer=answer: route.fulfill(**answer))
        page.clock.fast_forward(1000)  # to the next poll
        expect(alert).to_contain_text(words)
    banner = alert.bounding_box()
    assert banner["y"] + banner["height"] <= page.locator("#play").bounding_box()["y"]
    page.goto(served.address)
    expect(page.locator("#start-refusal")).to_contain_text("sign in")
