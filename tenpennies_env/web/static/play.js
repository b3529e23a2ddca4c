// The table: shows each move at the chosen pace, and sends the person's. The server judges them.

import { showPlan, showRules, showSheet } from "./dialogs.js";
import {
  bringIntoView,
  byId,
  capitalised,
  drawContract,
  drawPiles,
  drawSeats,
  fill,
  make,
  newsItem,
  percent,
  phrase,
  points,
  withCards,
} from "./drawing.js";
import { Feed, sleep } from "./feed.js";
import {
  selectedCards,
  clearSelection,
  keepingSelection,
  moveFocus,
  selectableCard,
} from "./hand.js";
import { isRepeat, once } from "./repeats.js";
import { ask, inAddress } from "./requests.js";
import { setting } from "./settings.js";

const NEWS_KEPT = 60;
const SLOW_SECONDS = 2;
const MOVED_ON = "that move was not played: the game had moved on, perhaps in another tab";
const NO_ANSWER = "no answer came for that move. If the table stays as it is, try again";

let game, feed, table;
// The decision that is on show, and the number of moves before it.
let decision = null;
let askedAt = -1;
// The last decision that has been answered. Its answer may still be on its way.
let sentFor = null;
let passesUntilOwnTurn = false;
// Why the last move was not played. It stays on show until the next one.
let lostMove = "";

const suggestions = () => decision?.lays.map((move) => moveButton(move)) ?? [];

function say(...words) {
  fill(byId("message"), words, suggestions());
  byId("message").scrollTo(0, 0);
}

const refusalOf = (reason) => make("span.refusal", {}, withCards(capitalised(reason)));
const refuse = (reason) => say(refusalOf(reason));

function drawTable(frame) {
  table = frame;
  drawContract(table);
  drawPiles(table);
  keepingSelection(() =>
    drawSeats(table, feed.state.seat, (card, index) => selectableCard(card, index, table)),
  );
  const news = byId("news");
  if (table.isJump) fill(news);
  if (table.isJump || !table.isPass) news.append(...table.news.map(newsItem));
  while (news.children.length > NEWS_KEPT) news.firstChild.remove();
  news.scrollTop = news.scrollHeight;
}

function moveButton(move, kind = "primary", verdict = false) {
  const click = once(() => attempt(() => (move.cards ? lay(move.cards, true) : send(move.move))));
  const [pointerenter, pointerleave] = [() => markSets([move]), () => markSets()];
  const listeners = { click, pointerenter, pointerleave, focus: pointerenter, blur: pointerleave };
  return make(`button.suggestion.${kind}`, listeners, phrase(move.phrase), verdict);
}

/** Outline the sets that some lay-offs would go to: by default, those of the selected cards. */
function markSets(moves = decision?.lays.filter(({ card }) => selectedCards().includes(card))) {
  for (const set of document.querySelectorAll(".set")) {
    const isTarget = moves?.some((move) => move.set === Number(set.dataset.set)) ?? false;
    set.classList.toggle("target", isTarget);
    if (isTarget && set.closest("#others")) bringIntoView(set);
  }
}

function drawControls(prompt) {
  const kind = decision?.kind;
  const shown = {
    buy: kind === "draw" || kind === "pass",
    draw: kind === "draw",
    pass: kind === "pass",
  };
  shown.skip = shown.pass;
  shown.meld = shown.lay = shown.discard = kind === "play";
  shown.hint = Boolean(decision);
  shown.result = table.isOver;
  const hadFocus = document.activeElement.closest(".controls");
  for (const [id, isShown] of Object.entries(shown)) byId(id).hidden = !isShown;
  byId("discard").classList.toggle("primary", !decision?.lays.length);
  fill(byId("prompt"), phrase(prompt));
  say(lostMove !== "" && refusalOf(lostMove));
  markSets();
  // Its button may have gone, and the keyboard's place with it.
  if (hadFocus) byId("prompt").focus();
  Object.assign(byId("play").dataset, { asks: kind ?? "", moves: table.moves });
}

/** The server gives the rules' reason against a move at the wrong moment. */
async function send(move) {
  if (!decision) return refuseOutOfTurn();
  if (sentFor === decision) return;
  const sent = decision;
  [sentFor, lostMove] = [sent, ""];
  try {
    await feed.send(askedAt, move);
  } catch (refusal) {
    passesUntilOwnTurn = false;
    if (sentFor === sent) sentFor = null;
    // A poll may have shown the move by now, though its own answer was lost.
    if (refusal.status || decision === sent) tellOf(refusal, NO_ANSWER);
  }
}

function tellOf({ status, message }, unanswered = message) {
  if (status !== 409) return refuse(status === 0 ? unanswered : message);
  refuse((lostMove = MOVED_ON));
  feed.refresh();
}

function refuseOutOfTurn() {
  refuse(table.isOver ? "the game is over" : "wait a moment: it is not your move yet");
}

/** The selected cards, if this is the moment to play them. */
function cardsTo(verb) {
  const cards = selectedCards();
  if (!decision) return refuseOutOfTurn();
  if (decision.kind === "draw") return refuse(`draw or buy before you ${verb}`);
  if (decision.kind === "pass") return refuse(`you can ${verb} only on your turn: buy or pass`);
  if (verb === "discard" && cards.length !== 1) return refuse("select one card to discard");
  return cards.length ? cards : refuse(`select the cards to ${verb} first`);
}

function discard() {
  const cards = cardsTo("discard");
  if (cards) send(`discard ${cards[0]}`);
}

/** Lay some cards. If that would do anything but the obvious, ask first. */
async function lay(cards, melds) {
  if (!cards || sentFor === decision) return;
  const asked = decision;
  const plan = await ask(`${feed.path}/plan`, { after: askedAt, cards, melds });
  if (asked !== decision) return sentFor === asked || tellOf({ status: 409 });
  if (plan.warnings.length) showPlan(plan, table, feed.state.seat, () => send(plan.moves));
  else await send(plan.moves);
}

async function hint() {
  const at = askedAt;
  if (!decision) return refuseOutOfTurn();
  const { moves, winChance } = await ask(`${feed.path}/hint`);
  if (!decision || at !== askedAt) return;
  const verdict = ({ cost }, place) =>
    cost ? `costs ${points(cost)}` : place ? "about as good" : "its choice";
  const button = (move, place) => moveButton(move, "hinted", make("b", {}, verdict(move, place)));
  const chance = `The adviser gives you ${percent(winChance)} to win.`;
  say(make("span.note", {}, chance), moves.map(button));
}

function isPassedUnasked(next) {
  if (next.kind !== "pass") passesUntilOwnTurn = false;
  // A tab that nobody is looking at must not decide for one that somebody is.
  if (next.kind !== "pass" || document.hidden) return false;
  return passesUntilOwnTurn || next.interest < setting("offers");
}

/** All moves have been shown: ask the person, or say what the game is waiting for. */
async function settle() {
  const { decision: next, problem, secondsWaited, moves, loading } = feed.state;
  const trouble = feed.trouble || problem || "";
  byId("trouble").hidden = !trouble;
  byId("retry").hidden = !problem || Boolean(feed.trouble);
  if (byId("trouble-text").textContent !== trouble) fill(byId("trouble-text"), trouble);
  if (next && askedAt !== moves) {
    askedAt = moves;
    // If that fails, the person is asked after all.
    if (isPassedUnasked(next))
      await feed.send(moves, "pass", true).catch(() => (passesUntilOwnTurn = false));
    if (feed.state.moves !== moves) return;
    decision = next;
    drawControls(decision.prompt);
  } else if (!next && !table.isOver && (problem || secondsWaited >= SLOW_SECONDS)) {
    const { name } = table.seats[loading] ?? table.seats.find((seat) => seat.isActive);
    const doing = `${name} is ${loading === null ? "thinking" : "loading"}… ${secondsWaited} s`;
    drawControls([problem ? "The game has stopped." : doing]);
  }
}

async function follow() {
  let shownAt = 0;
  for (;;) {
    const frame = feed.frames.shift();
    if (!frame) {
      const change = feed.change();
      await settle();
      await change;
      continue;
    }
    // The person's own move shows at once, and a pass has nothing to show.
    const isOwn = decision !== null;
    [decision, askedAt] = [null, -1];
    if (byId("plan").open) lostMove = MOVED_ON;
    byId("plan").close();
    if (!isOwn && !frame.isPass) await sleep(shownAt + setting("pace") - Date.now());
    if (!frame.isPass) shownAt = Date.now();
    drawTable(frame);
    drawControls(frame.isOver ? frame.status : ["…"]);
    // The server deals again at once, so a reload or a restart may have jumped over an ending.
    const isUnseen = frame.lastEnding && frame.lastEnding.moves !== history.state?.endingSeen;
    if (frame.isScored || isUnseen) {
      const ending = frame.isScored ? frame : frame.lastEnding;
      await sleep(frame.isJump ? 0 : setting("pace"));
      await showSheet(ending, feed.state.seat, game);
      history.replaceState({ endingSeen: ending.moves }, "");
      [shownAt, passesUntilOwnTurn] = [0, false];
    }
  }
}

const declining = () => send(decision?.kind === "draw" ? "draw" : "pass");
const ACTIONS = {
  buy: () => send("buy"),
  draw: declining,
  pass: declining,
  skip: () => {
    passesUntilOwnTurn = decision?.kind === "pass";
    if (passesUntilOwnTurn || !decision) send("pass");
    else refuse("it is your turn already");
  },
  meld: () => lay(cardsTo("meld"), true),
  lay: () => lay(cardsTo("lay off"), false),
  discard,
  hint,
  retry: () => {
    drawControls(["…"]);
    return feed.retry();
  },
  result: () => showSheet(table, feed.state.seat, game),
  scores: () => showSheet(table, feed.state.seat, game),
  help: () => showRules(feed.state.options),
  pacing: () => byId("settings").showModal(),
};
const KEYS = {
  b: ACTIONS.buy,
  p: declining,
  u: ACTIONS.skip,
  m: ACTIONS.meld,
  l: ACTIONS.lay,
  d: () => (decision?.kind === "draw" ? declining() : ACTIONS.discard()),
  h: hint,
  s: ACTIONS.scores,
  r: ACTIONS.help,
  escape: clearSelection,
  arrowleft: () => moveFocus(-1),
  arrowright: () => moveFocus(1),
};

async function attempt(action) {
  try {
    await action();
  } catch (refusal) {
    tellOf(refusal);
  }
}

function listen() {
  for (const [id, action] of Object.entries(ACTIONS)) {
    byId(id).addEventListener(
      "click",
      once(() => attempt(action)),
    );
  }
  const usePile = ({ target }) => {
    if (target.closest("#stock") && decision?.kind === "draw") declining();
    if (target.closest("#discards")) (decision?.kind === "play" ? discard : ACTIONS.buy)();
  };
  byId("piles").addEventListener("click", once(usePile));
  byId("own").addEventListener("change", () => markSets());
  document.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const isOurs = key in KEYS && !(event.ctrlKey || event.metaKey || event.altKey);
    if (!isOurs || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    if (!isRepeat(event) || key.startsWith("arrow")) attempt(KEYS[key]);
  });
}

export async function showTable(name) {
  game = inAddress(name);
  feed = new Feed(game);
  await feed.open();
  listen();
  byId("play").hidden = false;
  follow();
}
