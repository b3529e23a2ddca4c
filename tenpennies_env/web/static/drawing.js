// Draws a table that the server has worked out. Text only ever enters the page as text nodes.

const RANKS = { T: "10", J: "jack", Q: "queen", K: "king", A: "ace" };
const SUITS = {
  C: ["♣", "clubs"],
  D: ["♦", "diamonds"],
  H: ["♥", "hearts"],
  S: ["♠", "spades"],
};
// Keeps a suit from becoming an emoji.
const AS_TEXT = "\ufe0e";
const ROOM_FOR_A_SEAT = 320;

export const byId = (id) => document.getElementById(id);

/** A new element, from "tag.class.class". An attribute or child that is false is left out. */
export function make(kind, attributes = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false) element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(3).filter((child) => child !== false));
  return element;
}

export const counted = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;
export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

export function percent(chance) {
  if (chance > 0 && chance < 0.005) return "<1%";
  return `${Math.round(100 * chance)}%`;
}

function spoken(card) {
  return card === "JK" ? "joker" : `${RANKS[card[0]] ?? card[0]} of ${SUITS[card[1]][1]}`;
}

/** A long name may go on in the next line after a slash or a like mark, but not within a word. */
export const breakable = (name) =>
  name.split(/(?<=[/\\_:])/).flatMap((part) => [part, make("wbr")]);

const picture = (label) => ({ role: "img", "aria-label": label });

function chip(card) {
  const text = card === "JK" ? "JK★" : card[0].replace("T", "10") + SUITS[card[1]][0] + AS_TEXT;
  return make("span.chip", { ...picture(spoken(card)), "data-card": card }, text);
}

/** Words, with a small card wherever one is named. */
export function phrase(parts) {
  return parts.map((part) => [part.card ? chip(part.card) : part, " "]);
}

/** The same for a sentence of the server's, which names cards as in "TH". */
export function withCards(text) {
  return text.split(/\b([2-9TJQKA][CDHS]|JK)\b/).map((part, at) => (at % 2 ? chip(part) : part));
}

export const points = (chance) => `${(100 * chance).toFixed(1)}%`;

export function cardLabel(card, table) {
  return spoken(card) + (table.wilds.includes(card) ? ", wild" : "");
}

export function face(card, table) {
  const kind = table.wilds.includes(card) ? "span.card.wild" : "span.card";
  return make(kind, { ...picture(cardLabel(card, table)), "data-card": card });
}

const coin = () => make("span.coin", { "aria-hidden": true });

export function drawContract(table) {
  fill(
    byId("contract"),
    make("span.round", {}, `Round ${table.round}`),
    make("h1", {}, capitalised(table.contract)),
    make("span.note", {}, capitalised(table.wildsRule)),
  );
}

export function drawPiles(table) {
  const pile = (id, top, ...caption) =>
    make("div.pile", { id }, top, make("span.note", {}, caption));
  const empty = () => make("span.gap", picture("empty"));
  fill(
    byId("piles"),
    pile(
      "stock",
      table.stock ? make("span.card.back") : empty(),
      `stock ${table.stock}`,
      make("small", {}, counted(table.reshuffles, "reshuffle")),
    ),
    pile(
      "discards",
      table.top ? face(table.top, table) : empty(),
      table.isOffer ? "on offer" : "discard",
    ),
    pile(
      "pot",
      make("span.bowl", {}, Array.from({ length: Math.min(table.pot, 7) }, coin)),
      `pot ${table.pot}`,
    ),
  );
  byId("discards").classList.toggle("offered", table.isOffer);
}

function laidSet(set, table, index) {
  const suits = set.takes.map((card) => SUITS[card[1]][0] + AS_TEXT).join("");
  const places = suits + "★".repeat(set.takesWilds);
  const wilds = set.takesWilds ? [counted(set.takesWilds, "wild")] : [];
  const label = places ? `takes ${[...set.takes.map(spoken), ...wilds].join(", ")}` : "full";
  return make(
    "span.set",
    { role: "group", "aria-label": "set", "data-set": index },
    make(
      "span.fan",
      {},
      set.cards.map((card) => face(card, table)),
    ),
    make(
      places ? "span.places" : "span.places.full",
      { ...picture(label), title: label },
      places || "full",
    ),
  );
}

function progress(seat, table) {
  const missing = seat.progress.reduce((sum, set) => sum + set.missing, 0);
  const outline = (set) =>
    make(
      "span.fan.outline",
      { "aria-hidden": true },
      set.cards.map((card) => face(card, table)),
      Array.from({ length: set.missing }, () => make("span.gap")),
    );
  const words = missing
    ? `${counted(missing, "card")} short of the contract`
    : "The contract is in hand";
  return [seat.progress.map(outline), make(missing ? "span.note" : "span.note.ready", {}, words)];
}

function heading(seat, fullName) {
  const hasLimit = seat.pennies !== null;
  const purse = hasLimit ? counted(seat.pennies, "penny", "pennies") : "unlimited pennies";
  return make(
    "div.heading",
    {},
    make("h2", { title: fullName }, breakable(seat.name)),
    seat.badges.map((badge) => make(`span.badge.${badge}`, {}, badge)),
    make(
      "span.figures",
      {},
      make("span", {}, counted(seat.cards.length + seat.hidden, "card")),
      make(
        "span",
        { ...picture(purse), title: purse },
        coin(),
        make("b", {}, hasLimit ? `${seat.pennies}` : "∞"),
      ),
      make("span", {}, "score ", make("b", {}, `${seat.score}`)),
    ),
  );
}

function hand(seat, table, handle) {
  const taken = [...seat.taken];
  const slots = seat.cards.map((card, index) => {
    const slot = handle ? handle(card, index) : make("span.slot", {}, face(card, table));
    if (taken.includes(card)) {
      taken.splice(taken.indexOf(card), 1);
      slot.classList.add("taken");
    }
    return slot;
  });
  const backs = Array.from({ length: seat.hidden }, () =>
    make("span.slot.hidden", {}, make("span.card.back")),
  );
  const label = seat.isOpen ? "hand" : "cards seen bought";
  const element = make(
    seat.isOpen ? "div.hand" : "div.hand.closed",
    { role: "group", "aria-label": label },
    backs,
    slots,
  );
  element.style.setProperty("--count", Math.max(1, slots.length + backs.length));
  return element;
}

function seatPanel(seat, table, isOwn, handle) {
  const number = table.seats.indexOf(seat);
  const indices = table.setOwners.flatMap((owner, index) => (owner === number ? index : []));
  const sets = seat.sets.map((set, at) => laidSet(set, table, indices[at]));
  const showsProgress = isOwn && seat.progress.length > 0 && !table.isScored;
  return make(
    seat.isActive ? "section.seat.active" : "section.seat",
    { "aria-label": seat.name, "aria-current": seat.isActive },
    heading(seat, table.fullNames[number]),
    make("div.sets", {}, sets, showsProgress && progress(seat, table)),
    hand(seat, table, handle),
  );
}

function fitSeats() {
  const area = byId("others");
  const isNarrow = area.clientWidth < ROOM_FOR_A_SEAT * area.children.length;
  const isSmall = area.clientWidth < 2 * ROOM_FOR_A_SEAT && area.clientHeight < ROOM_FOR_A_SEAT / 2;
  area.classList.toggle("crowded", isNarrow || isSmall);
  area.classList.toggle("has-more", area.scrollTop + area.clientHeight < area.scrollHeight - 4);
}
new ResizeObserver(fitSeats).observe(byId("others"), { box: "border-box" });
byId("others").addEventListener("scroll", fitSeats);

/** Seat `own` is at the bottom, and the others follow in their order of play. */
export function drawSeats(table, own, handle) {
  const others = [...table.seats.slice(own + 1), ...table.seats.slice(0, own)];
  const area = byId("others");
  fill(
    area,
    others.map((seat) => seatPanel(seat, table, false)),
  );
  fill(byId("own"), seatPanel(table.seats[own], table, true, handle));
  fitSeats();
  const active = area.querySelector(".active");
  // In play, an offer goes round too quickly to follow.
  if (active && !(handle && table.isOffer)) bringIntoView(active);
}

/** Scrolls the other seats alone. `scrollIntoView` would also move what is under a finger. */
export function bringIntoView(element) {
  const area = byId("others");
  const [outer, inner] = [area.getBoundingClientRect(), element.getBoundingClientRect()];
  area.scrollTop += Math.min(inner.top - outer.top, Math.max(0, inner.bottom - outer.bottom));
}

export const newsItem = (parts) => make("li", {}, phrase(parts));

export function scoreSheet(table) {
  const best = Math.min(...table.seats.map((seat) => seat.score));
  const heads = ["Points in round", ...table.sheet.map(([round]) => `${round}`), "Total"];
  const row = (seat, number) =>
    make(
      seat.score === best ? "tr.leading" : "tr",
      {},
      make("th", { scope: "row" }, breakable(seat.name)),
      table.sheet.map(([, points]) => make("td", {}, `${points[number]}`)),
      make("td.total", {}, `${seat.score}`),
    );
  return make(
    "table.sheet",
    { "aria-label": "Score sheet" },
    make(
      "thead",
      {},
      make(
        "tr",
        {},
        heads.map((head) => make("th", { scope: "col" }, head)),
      ),
    ),
    make("tbody", {}, table.seats.map(row)),
  );
}
