// The table: shows each move at the chosen pace, and sends the person's. The server judges them.

import { showRules, showSheet } from "./dialogs.js";
import {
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
} from "./drawing.js";
import { Feed, sleep } from "./feed.js";
import {
  selectedCards,
  clearSelection,
  keepingSelection,
  moveFocus,
  selectableCard,
} from "./hand.js";
import { ask } from "./requests.js";

const NEWS_KEPT = 60;
const SLOW_SECONDS = 2;

let game, feed, table;
// The decision that is on show, and the number of moves before it.
let decision = null;
let askedAt = -1;
let isSending = false;
let passesUntilOwnTurn = false;

const say = (...words) => fill(byId("message"), words);
const suggestions = () => decision?.lays.map((move) => moveButton(move)) ?? [];
const refuse = (reason) => say(make("span.refusal", {}, capitalised(reason)), suggestions());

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

function moveButton({ move, phrase: parts }, ...more) {
  return make("button.suggestion.primary", { click: once(() => send(move)) }, phrase(parts), more);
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
  say(suggestions());
  // Its button may have gone, and the keyboard's place with it.
  if (hadFocus) byId("prompt").focus();
  Object.assign(byId("play").dataset, { asks: kind ?? "", moves: table.moves });
}

async function send(move) {
  if (!decision || isSending) return;
  isSending = true;
  try {
    await feed.send(move);
  } catch (refusal) {
    refuse(refusal.status ? refusal.message : "that did not reach the server: try again");
  } finally {
    isSending = false;
  }
}

function sendCards(verb) {
  const cards = selectedCards();
  if (decision?.kind !== "play") return;
  if (verb === "meld" && !cards.length) return refuse("select the cards of one set first");
  if (verb !== "meld" && cards.length !== 1) return refuse(`select one card to ${verb}`);
  send([verb, ...cards].join(" "));
}

async function hint() {
  const at = askedAt;
  if (!decision) return;
  const { moves, winChance } = await ask(`${feed.path}/hint`);
  if (decision && at === askedAt) {
    const buttons = moves.map((move) => moveButton(move, make("b", {}, percent(move.chance))));
    say(
      make("span.note", {}, `The master gives you ${percent(winChance)} to win, and would`),
      buttons,
    );
  }
}

function isPassedUnasked(next) {
  if (next.kind !== "pass") passesUntilOwnTurn = false;
  // A tab that nobody is looking at must not decide for one that somebody is.
  if (next.kind !== "pass" || document.hidden) return false;
  return passesUntilOwnTurn || next.interest < Number(byId("offers").value);
}

/** All moves have been shown: ask the person, or say what the game is waiting for. */
async function settle() {
  const { decision: next, problem, secondsWaited, moves } = feed.state;
  const trouble = feed.trouble || problem || "";
  byId("trouble").hidden = !trouble;
  byId("retry").hidden = !problem || Boolean(feed.trouble);
  if (byId("trouble-text").textContent !== trouble) fill(byId("trouble-text"), trouble);
  if (next && askedAt !== moves) {
    askedAt = moves;
    if (isPassedUnasked(next)) await feed.send("pass").catch(() => {});
    if (feed.state.moves !== moves) return;
    decision = next;
    drawControls(decision.prompt);
  } else if (!next && !table.isOver && (problem || secondsWaited >= SLOW_SECONDS)) {
    const { name } = table.seats.find((seat) => seat.isActive);
    drawControls([problem ? `${name} cannot move.` : `${name} is thinking… ${secondsWaited} s`]);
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
    if (!isOwn && !frame.isPass) await sleep(shownAt + Number(byId("pace").value) - Date.now());
    if (!frame.isPass) shownAt = Date.now();
    drawTable(frame);
    drawControls(frame.isOver ? frame.status : ["…"]);
    if (frame.isScored || (frame.isJump && history.state?.isAtSheet)) {
      await sleep(frame.isJump ? 0 : Number(byId("pace").value));
      // The server has dealt again by now, so only this shows the sheet again after a reload.
      history.replaceState({ isAtSheet: true }, "");
      await showSheet(frame, feed.state.seat, game);
      history.replaceState(null, "");
      [shownAt, passesUntilOwnTurn] = [0, false];
    }
  }
}

/** The second click of a double click would fall on the next decision. */
const once = (action) => (event) => event.detail > 1 || action();

const declining = () => ["draw", "pass"].includes(decision?.kind) && send(decision.kind);
const ACTIONS = {
  buy: () => decision?.kind !== "play" && send("buy"),
  draw: declining,
  pass: declining,
  skip: () => {
    passesUntilOwnTurn = decision?.kind === "pass";
    if (passesUntilOwnTurn) send("pass");
  },
  meld: () => sendCards("meld"),
  lay: () => sendCards("lay off"),
  discard: () => sendCards("discard"),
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
    refuse(refusal.message);
  }
}

function listen() {
  for (const [id, action] of Object.entries(ACTIONS)) {
    byId(id).addEventListener(
      "click",
      once(() => attempt(action)),
    );
  }
  byId("piles").addEventListener("click", (event) => {
    if (event.detail > 1) return;
    if (event.target.closest("#stock") && decision?.kind === "draw") declining();
    if (event.target.closest("#discards"))
      (decision?.kind === "play" ? ACTIONS.discard : ACTIONS.buy)();
  });
  document.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const isOurs = key in KEYS && !(event.ctrlKey || event.metaKey || event.altKey);
    if (!isOurs || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    if (!event.repeat || key.startsWith("arrow")) attempt(KEYS[key]);
  });
}

function rememberSettings() {
  for (const id of ["pace", "offers"]) {
    byId(id).value = localStorage.getItem(id) ?? byId(id).value;
    byId(id).addEventListener("change", () => localStorage.setItem(id, byId(id).value));
  }
}

export async function showTable(name) {
  game = encodeURIComponent(name);
  feed = new Feed(game);
  await feed.open();
  listen();
  try {
    rememberSettings();
  } catch {
    // The browser keeps no data for this site, so they last until the page is left.
  }
  byId("play").hidden = false;
  follow();
}
