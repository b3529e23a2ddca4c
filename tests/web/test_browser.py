"""The pages in a real browser."""

import dataclasses
import re
import threading
from collections import Counter

import pytest
from played_games import played
from playwright.sync_api import expect
from web_pages import button, select, sit, split_words, staged, wait_until_asked

import tenpennies_env as tp
from tenpennies_env.agents.search.advice import Cost
from tenpennies_env.cli import main
from tenpennies_env.evaluation import move_costs
from tenpennies_env.evaluation.reports.html_report import as_html

LAPTOP, PHONE = {"width": 1280, "height": 720}, {"width": 360, "height": 700}
MARKUP = "<img src=x id=got>"


def click_move(page, game, agent):
    """Click the agent's move, or both sets of its contract. Returns the move's verb."""
    game.end_with_this_round()
    hand, action = Counter(game.position()["hands"][0]), agent.act(game.observe())
    verb, *cards = tp.action_name(action).replace("lay off", "lay").split()
    game.step(action)
    if verb == "meld":  # with the wilds that the rules add
        if game.legal_actions() and tp.action_name(game.legal_actions()[-1]).startswith("meld"):
            game.step(agent.act(game.observe()))
        cards = (hand - Counter(game.position()["hands"][0])).elements()
    select(page, " ".join(cards))
    with page.expect_response("**/moves") as answer:
        button(page, {"lay": "Lay off"}.get(verb, verb.capitalize())).click()
    shown = answer.value.json()["frames"][verb == "meld" and -1]["seats"][0]["cards"]
    assert sorted(shown) == sorted(game.position()["hands"][0])
    return verb


def test_a_whole_game_by_clicks_from_the_start_screen_to_its_review(serve, page):
    served, greedy = serve(seed=97), tp.load_agent("greedy")
    sit(page, served, "")
    button(page, "How to play").click()
    expect(page.get_by_role("dialog")).to_contain_text("There are no runs")
    page.get_by_role("heading", name="Keys").scroll_into_view_if_needed()
    expect(button(page, "Close")).to_be_in_viewport()
    page.keyboard.press("Escape")
    page.get_by_role("combobox", name="Seats").select_option("3")
    page.get_by_label("Opponent 2").select_option("expert")
    for number in "23467":
        page.get_by_label(number, exact=True).uncheck()
    expect(page.locator(".welcome")).to_contain_text("10 pennies for 2 rounds")
    page.get_by_text("More options").click()
    page.get_by_label("Reshuffles").fill("")
    page.get_by_text("More options").click()
    button(page, "Deal").click()
    expect(page.get_by_label("Reshuffles")).to_be_focused()
    page.get_by_label("Reshuffles").fill("3")
    button(page, "Deal").dblclick()
    page.wait_for_url("**/?game=game-*")
    (name,) = [file.stem for file in served.folder.glob("*.json")]

    verbs = set()
    while not page.get_by_role("link", name="Review this game").is_visible():
        wait_until_asked(page, served, name)
        if page.locator("#sheet[open]").count():
            expect(page.get_by_role("table", name="Score sheet")).to_contain_text("expert")
            if button(page, "Next round").is_visible():
                page.reload()
                expect(page.locator("#sheet-ending")).to_contain_text("went out of round 1")
                page.keyboard.press("Escape")
        else:
            verbs.add(click_move(page, served.record(name).game(), greedy))

    record = served.record(name)
    assert verbs == {"draw", "pass", "buy", "meld", "lay", "discard"}
    assert (record.names, record.options.rounds) == (("you", "greedy", "expert"), (1, 5))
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
        re.compile(r"adviser gives you \d+%.*its choice")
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


def test_the_table_passes_dull_offers_but_not_one_that_completes_the_contract(serve, page):
    served = serve()
    served.save(staged("7C 7H 7S 7C 7H 4C KD", phase="offer", turn=1, top="7S"))
    page.goto(f"{served.address}/?game=game&token={served.gate.token}")
    expect(button(page, "Pass")).to_be_visible()
    assert served.record().moves == ()

    second = page.context.new_page()
    second.goto(page.url)
    button(second, "Pace").click()
    second.get_by_label("ask me about").select_option("2")
    expect(page.locator("#offers")).to_have_value("2")
    second.close()
    page.goto(f"{served.address}/?game={served.deal()}")
    expect(button(page, "Draw")).to_be_visible()
    record = served.record("game-2")
    assert [record.game(move).actor for move in record.unasked] == [0]


def is_last_round(game):
    return game.position()["round"] == 7 and game.actor == 1


def test_long_names_are_whole_and_the_agent_that_is_loading_is_named(serve, page):
    may_load = threading.Event()
    names = [f"runs/{kind}-lr3e-4-entropy0.01-seed1" for kind in ("ppo-selfplay", "dqn-league")]

    def slowly():
        may_load.wait()
        return tp.load_agent("greedy")

    served = serve({names[0]: "greedy", names[1]: slowly})
    record = played(tp.Options(3), names=["you", names[0], f"./{names[1]}"], until=is_last_round)
    sit(page, served.save(record))
    expect(page.locator("#sheet-title")).to_have_text("Round 6 is over")
    for size in (PHONE, LAPTOP):
        page.set_viewport_size(size)
        assert split_words(page.locator("#sheet th")) == []
    button(page, "Next round").click()
    expect(page.locator("#prompt")).to_contain_text(f"{names[1]} is loading")
    may_load.set()
    expect(page.locator("#others h2")).to_have_text([names[0], f"./{names[1]}"])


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


@pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_thirty_cards_at_eight_seats_fit_and_have_names(serve, page, size):
    def is_hoard(game):
        position = game.position()
        return game.actor == 0 and position["phase"] == "play" and len(position["hands"][0]) >= 30

    options = tp.Options(8, rounds=[4, 7], pennies=None)
    record = played(options, until=is_hoard, own_move=lambda game: game.legal_actions()[-1])
    served = serve().save(record)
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
    expect(page.locator("#move .cost")).to_be_in_viewport()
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
    (served.folder / "game-14.json").rename(served.folder / "my best #1.json")
    sit(page, served, "")
    expect(page.locator("#saved li")).to_have_count(12)
    served.settled("game")  # the oldest moves, and is now the newest
    button(page, "Show older games").click()
    expect(page.locator("#saved li")).to_have_count(14)
    listed = [text.partition(",")[0] for text in page.locator("#saved b").all_inner_texts()]
    assert sorted(listed) == sorted(file.stem for file in served.folder.glob("*.json"))
    expect(page.locator("#saved li").last).to_contain_text(re.compile(r"\d{4}, \d+:\d\d"))
    expect(button(page, "Show older games")).to_be_hidden()
    page.evaluate("document.getElementById('deal').disabled = true")
    page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', { persisted: true }))")
    expect(button(page, "Deal")).to_be_enabled()
    page.get_by_role("link", name="Continue my best #1").click()
    expect(page.locator("#own")).to_contain_text("11 cards")


def test_a_review_names_cards_and_lists_the_tables_passes_apart(page, monkeypatch):
    monkeypatch.setattr(move_costs, "cost_between", lambda *_: Cost(0.12346, 0.001))
    record = staged("7C 7H 7S 9C 9D 4C 5D 6H 8S KD QC", then=(), phase="offer", turn=1, top="JK")
    record = dataclasses.replace(record, moves=["pass"], unasked=[0])
    page.set_viewport_size(PHONE)
    page.set_content(record.html())
    expect(page.locator("#doubts")).to_contain_text("No move was clearly worse")
    expect(page.locator("#passes")).to_contain_text(re.compile(r"pass on JK★ .12\.3%"))
    page.locator("#passes button").click()
    expect(page.locator("#move p", has_text="would buy JK★")).to_be_in_viewport(ratio=0.99)


def test_a_tournaments_report_keeps_words_whole_and_needs_no_scrolling_on_a_laptop(page):
    names = ["greedy", "expert", "random", "champion", "master", "novice"]
    page.set_content(as_html(tp.tournament(names, games=2, rounds=[1])))
    for size in (PHONE, LAPTOP):
        page.set_viewport_size(size)
        assert split_words(page.locator("th")) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
    widths = "all => all.map(box => box.scrollWidth > box.clientWidth)"
    assert set(page.locator(".scroll").evaluate_all(widths)) == {False}
    expect(page.locator("header")).not_to_contain_text("=")
