"""The pages in a real browser."""

import re
import threading

import pytest
from played_games import played
from playwright.sync_api import expect
from web_pages import CORNER, button, select, sit, wait_until_asked

import tenpennies_env as tp
from tenpennies_env.cli import main

LAPTOP, PHONE = {"width": 1280, "height": 720}, {"width": 360, "height": 700}
SIDEWAYS = {"width": 760, "height": 390}
MARKUP = "<img src=x id=got>"


def click_move(page, game, action):
    verb, *cards = tp.action_name(action).replace("lay off", "lay").split()
    if verb == "meld":  # with the wilds that the rules add
        game.end_with_this_round()
        game.step(action)
        cards = game.position()["sets"][-1]["cards"]
    select(page, " ".join(cards))
    button(page, {"lay": "Lay off"}.get(verb, verb.capitalize())).click()


def test_a_whole_game_by_clicks_from_the_start_screen_to_its_review(serve, page):
    served, greedy = serve(seed=4), tp.load_agent("greedy")
    sit(page, served, "")
    button(page, "How to play").click()
    expect(page.get_by_role("dialog")).to_contain_text("There are no runs")
    page.keyboard.press("Escape")
    page.get_by_role("combobox", name="Seats").select_option("3")
    page.get_by_label("Opponent 2").select_option("expert")
    for number in "23467":
        page.get_by_label(number, exact=True).uncheck()
    button(page, "Deal").dblclick()
    page.wait_for_url("**/?game=game")

    clicked = []
    while not page.get_by_role("link", name="Review this game").is_visible():
        wait_until_asked(page, served)
        if page.locator("#sheet[open]").count():
            expect(page.get_by_role("table", name="Score sheet")).to_contain_text("expert")
            if button(page, "Next round").is_visible():
                page.reload()
                expect(page.locator("#sheet-ending")).to_contain_text("went out of round 1")
                page.keyboard.press("Escape")
        else:
            record = served.record()
            clicked.append(greedy.act(record.game().observe()))
            with page.expect_response("**/moves"):
                click_move(page, record.game(), clicked[-1])

    record = served.record()
    arrays = record.arrays()
    assert arrays["actions"][arrays["seats"] == 0].tolist() == clicked
    verbs = {tp.action_name(action).split()[0] for action in clicked}
    assert verbs == {"draw", "pass", "buy", "meld", "lay", "discard"}
    assert (record.names, record.options.rounds) == (("you", "greedy", "expert"), (1, 5))
    assert [file.name for file in served.folder.iterdir()] == ["game.json"]
    expect(page.locator("#sheet-title")).to_contain_text(f"won with {min(record.game().scores)}")
    page.get_by_role("link", name="Review this game").click()
    expect(page.locator("#place")).to_have_text(f"Move 1 of {len(record.moves)}")
    expect(page.get_by_label("Show")).to_have_value("0")
    worst = tp.review(record, [0]).mistakes[0]
    page.locator("#doubts button").first.click()
    expect(page.locator("#place")).to_contain_text(f"Move {worst.move + 1} ")
    expect(page.locator("#move")).to_contain_text(f"This cost {worst.cost:.1%}")


def test_keys_hints_refusals_a_second_tab_and_a_restart(serve, page):
    served = serve()
    sit(page, served, served.deal())
    second = page.context.new_page()
    second.goto(page.url)
    wait_until_asked(page, served)
    page.keyboard.press("h")
    expect(page.locator("#message")).to_contain_text(
        re.compile(r"legend gives you \d+%.*its choice")
    )
    # In a stock Firefox, Playwright's double click is two single ones.
    is_firefox = page.context.browser.browser_type.name == "firefox"
    button(page, "Buy").click(click_count=1 if is_firefox else 2, delay=150)
    for tab in (page, second):
        expect(tab.locator("#own")).to_contain_text("14 cards")
    wait_until_asked(page, served)
    assert served.record().view(0).pennies[0] == 9

    served.stop()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    served.start()
    expect(page.locator("#trouble")).to_be_hidden()
    page.keyboard.press("d")
    expect(page.locator("#own")).to_contain_text("15 cards")
    page.reload()
    page.bring_to_front()
    wait_until_asked(page, served)
    for key in ["ArrowRight", "Space", "ArrowLeft", "Space", "m"]:
        page.keyboard.press(key)
    expect(page.locator("#message")).to_contain_text("there are no runs")
    for key in ["Escape", "ArrowRight", "Space", "d"]:
        page.keyboard.press(key)
    expect(second.get_by_role("log")).to_contain_text("you discarded 2♣")


def test_at_eight_seats_one_click_passes_until_ones_turn(serve, page):
    served = serve()
    sit(page, served, served.deal(players=8))
    wait_until_asked(page, served)
    button(page, "Pass until my turn").click()
    expect(button(page, "Draw")).to_be_visible()
    own = [event.kind for event in served.record().view(0).events if event.seat == 0]
    assert own.count("pass") > 1

    button(page, "Pace").click()
    page.get_by_label("ask me about").select_option("2")
    page.keyboard.press("Escape")
    button(page, "Draw").click()
    expect(button(page, "Discard")).to_be_visible()
    page.locator("button.slot").first.click(**CORNER)
    page.locator("#discards").click()
    page.wait_for_selector("#play:is([data-asks='pass'], [data-asks='draw'])")
    decision = served.settled("game")["decision"]
    assert decision["kind"] == "draw" or decision["interest"] == 2


def test_a_slow_and_then_failing_agent_shows_as_such_and_its_name_stays_text(serve, page):
    may_fail, failures = threading.Event(), [KeyError()]

    class Slow:
        name = MARKUP

        def act(self, obs):
            if may_fail.wait() and failures:
                raise failures.pop()
            return int(obs["action_mask"].argmax())

    served = serve({MARKUP: Slow})
    sit(page, served, served.deal([MARKUP]))
    expect(page.locator("#prompt")).to_contain_text(f"{MARKUP} is thinking")
    button(page, "Scores").click()
    expect(page.get_by_role("table")).to_contain_text(MARKUP)
    page.keyboard.press("Escape")
    may_fail.set()
    expect(page.get_by_role("alert")).to_contain_text(f"{MARKUP} raised an error")
    button(page, "Try again").click()
    expect(button(page, "Buy")).to_be_visible()
    assert page.locator("#got").count() == 0
    page.get_by_role("link", name="Games").click()
    expect(page.locator("#saved")).to_contain_text(MARKUP)
    assert page.locator("#got").count() == 0


@pytest.mark.parametrize("size", [LAPTOP, PHONE, SIDEWAYS], ids=["laptop", "phone", "sideways"])
def test_thirty_cards_at_eight_seats_fit_and_have_names(serve, page, size):
    def is_hoard(game):
        position = game.position()
        return game.actor == 0 and position["phase"] == "play" and len(position["hands"][0]) >= 30

    served = serve()
    served.folder.mkdir()
    options = tp.Options(8, rounds=[4, 7], pennies=None)
    record = played(options, until=is_hoard, own_move=lambda game: game.legal_actions()[-1])
    record.save(served.folder / "game.json")
    page.set_viewport_size(size)
    sit(page, served)
    wait_until_asked(page, served)
    extent = page.evaluate("[document.body.scrollWidth, document.body.scrollHeight]")
    assert extent[0] <= size["width"]
    assert extent[1] <= size["height"]
    cards = page.locator("button.slot")
    assert cards.count() >= 30
    for card in cards.all():
        box = card.bounding_box()
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 3)
    assert page.locator("[aria-pressed='true']").count() == cards.count()
    outline = page.locator("#play").aria_snapshot()
    assert re.search(r'button "\w+ of (clubs|spades)"', outline)
    assert not re.search(r"- (button|img|link|combobox)(:|$)", outline, re.MULTILINE)


def test_a_review_steps_scrubs_jumps_and_hides_hands(page, tmp_path):
    record = played(tp.Options(2, rounds=[1, 2]), names=["</script>", MARKUP])
    record.save(tmp_path / "game.json")
    flags = ["--html", str(tmp_path / "game.html"), "--agents", "legend", "greedy"]
    assert main(["replay", str(tmp_path / "game.json"), *flags]) == 0
    page.goto((tmp_path / "game.html").as_uri())
    others = page.locator("#others [data-card]")
    expect(others).to_have_count(11)
    expect(page.locator("tr.played td").last).to_have_text("100%")
    expect(page.locator("#graph polyline")).to_have_count(2)
    button(page, "On one move").click()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#place")).to_have_text(f"Move 3 of {len(record.moves)}")
    page.get_by_label("Show").select_option("0")
    expect(others).to_have_count(len(record.view(0, 2).hands[1]))
    expect(page.locator("#graph polyline")).to_have_count(1)

    doubt = page.locator("#doubts button").first
    doubt.click()
    number = re.search(r"move (\d+)", doubt.inner_text())[1]
    expect(page.locator("#place")).to_contain_text(f"Move {number} ")
    page.reload()
    expect(page.locator("#place")).to_contain_text(f"Move {number} ")
    expect(page.get_by_label("Show")).to_have_value("0")
    page.go_back()
    expect(page.locator("#place")).to_contain_text("Move 3 ")
    for key, move in [("ArrowUp", 3), ("ArrowLeft", 2), ("Home", 1)]:
        page.get_by_label("Show").press(key)
        expect(page.locator("#place")).to_contain_text(re.compile(f"Move [1-{move}] "))
        expect(page.get_by_label("Show")).to_have_value("0")
    assert page.locator("#graph polyline").get_attribute("points").split()[-1] in ("1,0", "1,1")
    page.locator("#graph").click(position={"x": 0, "y": 20})
    expect(page.locator("#place")).to_contain_text("Move 1 ")
    scrub = page.get_by_label("Place in the game")
    scrub.fill(scrub.get_attribute("max"))
    expect(page.get_by_role("table", name="Score sheet")).to_contain_text(MARKUP)
    assert page.locator("#got").count() == 0


def test_a_record_shows_its_review_in_a_notebook(page):
    page.set_content(played(tp.Options(2, rounds=[1]))._repr_html_())
    review = page.frame_locator("iframe")
    review.get_by_role("button", name="On one move").click()
    expect(review.locator("#place")).to_contain_text("Move 2 ")


def test_older_games_are_listed_with_their_dates(serve, page):
    served = serve()
    for _ in range(14):
        served.deal()
    page.goto(served.address)
    button(page, "Show older games").click()
    expect(page.locator("#saved li")).to_have_count(14)
    expect(page.locator("#saved li").last).to_contain_text(re.compile(r"\d{4}, \d+:\d\d"))
    expect(button(page, "Show older games")).to_be_hidden()
    page.evaluate("document.getElementById('deal').disabled = true")
    page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', { persisted: true }))")
    expect(button(page, "Deal")).to_be_enabled()


@pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_a_tournaments_report_has_nothing_to_scroll(page, tmp_path, size):
    page.set_viewport_size(size)
    report = tmp_path / "report.html"
    flags = ["greedy", "expert", "random", "--games", "4", "--rounds", "1", "--report", str(report)]
    assert main(["tournament", *flags]) == 0
    page.goto(report.as_uri())
    scrolls = page.locator(".scroll").evaluate_all(
        """all => all.map(box => box.scrollWidth > box.clientWidth
            || (box.scrollHeight > box.clientHeight
                && getComputedStyle(box).overflowY != "hidden"))"""
    )
    assert set(scrolls) == {False}
    expect(page.locator("main")).to_contain_text("is not significant")
