// Steps and scrubs through a recorded game. The page holds all of its tables.

import {
  breakable,
  byId,
  drawContract,
  drawPiles,
  drawSeats,
  fill,
  make,
  newsItem,
  percent,
  phrase,
  points,
  scoreSheet,
} from "./drawing.js";

const NEWS_SHOWN = 4;
const DOUBTS_SHOWN = 10;
const STEP_MILLISECONDS = 700;
const COLOURS = [
  "#f3c95b",
  "#8fd3ff",
  "#ff9d9d",
  "#8fe0ae",
  "#d9b3ff",
  "#ffb870",
  "#f6f4ea",
  "#6fe3df",
];

async function unpacked(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")),
  ).json();
}

const game = await unpacked(byId("game").textContent);
const names = game.frames[0].seats.map((seat) => seat.name);
const isMasked = () => viewer !== null && game.seat === null;
const isViewed = (seat) => viewer === null || viewer === seat;
const firstViewer = game.judged.length === 1 ? game.judged[0] : null;
let viewer = firstViewer;
let place = 0;
let timer;

/** The table as the viewer saw it. */
function seen(frame) {
  if (!isMasked()) return frame;
  const closed = (seat) => ({
    ...seat,
    isOpen: false,
    cards: seat.seen,
    hidden: seat.cards.length - seat.seen.length,
    taken: [],
  });
  return {
    ...frame,
    seats: frame.seats.map((seat, number) => (number === viewer ? seat : closed(seat))),
    news: frame.newsBySeat[viewer] ?? frame.publicNews,
  };
}

function latestNews() {
  const news = [];
  const { round } = game.frames[place];
  for (let at = place; game.frames[at]?.round === round && news.length < NEWS_SHOWN; at--) {
    if (at === place || !game.frames[at].isPass) news.unshift(...seen(game.frames[at]).news);
  }
  return news.slice(-NEWS_SHOWN);
}

function opinionTable(rows) {
  const cell = (chance) => make("td.chance", { style: `--chance:${chance}` }, percent(chance));
  const row = ({ phrase: parts, chances, wasPlayed }) =>
    make(
      wasPlayed ? "tr.played" : "tr",
      {},
      make(
        "th",
        { scope: "row" },
        phrase(parts),
        wasPlayed && make("span.badge.winner", {}, "played"),
      ),
      chances.map(cell),
    );
  const heads = ["Move", ...game.agents].map((head) =>
    make("th", { scope: "col" }, breakable(head)),
  );
  return make(
    "table.opinions",
    {},
    make("thead", {}, make("tr", {}, heads)),
    make("tbody", {}, rows.map(row)),
  );
}

function verdictOf({ verdict, isUnasked }) {
  const passed = isUnasked && "The table passed for you. ";
  if (!verdict) return passed;
  const { best, cost, error, isMistake } = verdict;
  if (!isMistake) return make("p", {}, passed, "No clear cost beside the adviser's move.");
  const lost = make("b.cost", {}, `This cost ${points(cost)} ± ${points(error)}. `);
  return make("p", {}, passed, lost, "The adviser would ", phrase(best));
}

function chanceOf({ chance, cost, isMistake }) {
  const said = `From this seat, the adviser sees a ${percent(chance)} chance of winning`;
  return isMistake ? `${said} with its move, and ${percent(chance - cost)} with this.` : `${said}.`;
}

function drawMove(frame) {
  const heading = make("h2", {}, phrase(frame.status));
  if (frame.isScored) return fill(byId("move"), heading, scoreSheet(frame));
  if (!frame.played)
    return fill(byId("move"), heading, make("p.note", {}, "The record ends here."));
  if (!frame.opinion || !isViewed(frame.mover)) {
    return fill(byId("move"), heading, make("p", {}, "Played: ", phrase(frame.played)));
  }
  fill(
    byId("move"),
    heading,
    verdictOf(frame),
    opinionTable(frame.opinion),
    frame.verdict && make("p.note", {}, chanceOf(frame.verdict)),
  );
}

function show(to, isJump = false) {
  place = Math.max(0, Math.min(to, game.frames.length - 1));
  const table = seen(game.frames[place]);
  drawContract(table);
  drawPiles(table);
  drawSeats(table, viewer ?? 0);
  fill(byId("news"), latestNews().map(newsItem));
  byId("news").scrollTop = byId("news").scrollHeight;
  drawMove(table);
  byId("move").scrollTop = 0;
  byId("place").value = table.played
    ? `Move ${table.moves + 1} of ${game.moves}`
    : `After move ${table.moves}`;
  byId("scrub").value = place;
  byId("scrub").setAttribute("aria-valuetext", byId("place").value);
  byId("graph").style.setProperty("--place", across(place));
  keepInAddress(isJump);
}

const nameOf = (frame) => (frame.isScored ? `end${frame.round}` : `${frame.moves + 1}`);

/** Back undoes a jump, and not every step. */
function keepInAddress(isJump) {
  const address = `#move=${nameOf(game.frames[place])}&seat=${viewer ?? "all"}`;
  try {
    if (address !== location.hash)
      history[isJump ? "pushState" : "replaceState"](null, "", address);
  } catch {
    // A notebook's frame has no address.
  }
}

function followAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const seats = game.seat === null ? [null, ...names.keys()] : [];
  const seat = seats.findIndex((each) => `${each ?? "all"}` === asked.get("seat"));
  place = game.frames.findIndex((frame) => nameOf(frame) === asked.get("move"));
  changeViewer(seat < 0 ? firstViewer : seats[seat]);
}

/** From one seat, the others' passes are not worth a stop. */
function step(direction) {
  const isDull = (at) => game.frames[at + 1]?.isPass && !isViewed(game.frames[at]?.mover);
  let to = place + direction;
  while (to > 0 && isDull(to)) to += direction;
  show(to);
}

function run(isOn) {
  clearInterval(timer);
  const go = () => (place === game.frames.length - 1 ? run(false) : step(1));
  timer = isOn ? setInterval(go, STEP_MILLISECONDS) : undefined;
  fill(byId("run"), isOn ? "Pause" : "Play");
}

const across = (at) => at / Math.max(1, game.frames.length - 1);

/** Each of the viewer's decisions that was measured, with its place. */
function judged() {
  const all = game.frames.map((frame, at) => ({ ...frame.verdict, frame, at }));
  return all.filter(({ frame }) => frame.verdict && isViewed(frame.mover));
}

/** The costliest of the players' own moves, or of the passes that the table made. */
function doubts(areUnasked = false) {
  const isListed = ({ frame }) => frame.verdict?.isMistake && frame.isUnasked === areUnasked;
  const doubted = judged().filter(isListed);
  const cost = ({ frame }) => frame.verdict.cost;
  return doubted.sort((one, other) => cost(other) - cost(one)).slice(0, DOUBTS_SHOWN);
}

function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function drawGraph() {
  const seats = game.judged.filter(isViewed);
  const decisions = judged();
  const line = (seat) => {
    // The line falls by a mistake's cost as soon as it has been played.
    const beforeAndAfter = ({ at, chance, cost, isMistake }) =>
      isMistake
        ? [
            { at, chance },
            { at: at + 1, chance: chance - cost },
          ]
        : { at, chance };
    const own = decisions.filter(({ frame }) => frame.mover === seat).flatMap(beforeAndAfter);
    const { isOver, seats: all } = game.frames.at(-1);
    const winners = all.filter(({ badges }) => badges.includes("winner"));
    const chance = winners.includes(all[seat]) / winners.length;
    if (isOver) own.push({ at: game.frames.length - 1, chance });
    return shape("polyline", {
      stroke: COLOURS[seat],
      points: own.map(({ at, chance }) => `${across(at)},${1 - chance}`).join(" "),
    });
  };
  const rounds = game.frames.flatMap(({ round }, at) =>
    round === game.frames[at - 1]?.round
      ? []
      : make("span.era", { style: `--at:${across(at)}` }, `${round}`),
  );
  const marks = doubts().map(({ at, chance }) =>
    make("span.mark", { style: `--at:${across(at)};--chance:${chance}` }),
  );
  const plot = fill(
    shape("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }),
    seats.map(line),
  );
  fill(
    byId("graph"),
    rounds,
    plot,
    marks,
    make("span.scale", {}, "100%"),
    make("span.scale.middle", {}, "50%"),
  );
  const key = (seat) => make("span", { style: `--colour:${COLOURS[seat]}` }, names[seat]);
  fill(byId("legend"), "Chance of winning", seats.map(key));
}

function drawDoubts() {
  const item = ({ frame, at }) => {
    const click = () => {
      run(false);
      show(at, true);
      byId("move").scrollIntoView({ block: "nearest" });
    };
    const place = `Round ${frame.round}, move ${frame.moves + 1}. The adviser would `;
    const where = make("span.note", {}, place, phrase(frame.verdict.best));
    return make(
      "li",
      {},
      make(
        "button",
        { click },
        make("span", {}, `${names[frame.mover]}: `, phrase(frame.played)),
        make("b.cost", {}, `−${points(frame.verdict.cost)}`),
        where,
      ),
    );
  };
  const items = doubts().map(item);
  const none = game.judged.some(isViewed)
    ? "No move was clearly worse than the adviser's."
    : "This seat's moves were not measured.";
  fill(byId("doubts"), items.length ? items : make("li", {}, none));
  fill(byId("passes"), doubts(true).map(item));
  byId("passes-title").hidden = !byId("passes").children.length;
}

function changeViewer(seat) {
  viewer = seat;
  byId("viewer").value = seat ?? "";
  drawGraph();
  drawDoubts();
  show(place);
}

function scrubTo(event) {
  const { left, width } = byId("graph").getBoundingClientRect();
  if (event.buttons) show(Math.round(((event.clientX - left) / width) * (game.frames.length - 1)));
}

const choices = names.map((name, seat) => make("option", { value: seat }, `what ${name} saw`));
fill(
  byId("viewer"),
  game.seat === null ? [make("option", { value: "" }, "all hands"), choices] : choices[game.seat],
);
byId("viewer").addEventListener("change", ({ target }) => {
  changeViewer(target.value === "" ? null : Number(target.value));
  // Arrow keys would go on through its views, and could show hidden hands.
  byId("forward").focus({ preventScroll: true });
});
byId("review").style.setProperty("--agents", game.agents.length);
byId("scrub").max = game.frames.length - 1;
byId("scrub").addEventListener("input", ({ target }) => show(Number(target.value)));
byId("back").addEventListener("click", () => step(-1));
byId("forward").addEventListener("click", () => step(1));
byId("run").addEventListener("click", () => run(timer === undefined));
byId("graph").addEventListener("pointerdown", scrubTo);
byId("graph").addEventListener("pointermove", scrubTo);
document.addEventListener("keydown", (event) => {
  const moves = {
    ArrowLeft: () => step(-1),
    ArrowRight: () => step(1),
    Home: () => show(0),
    End: () => show(Infinity),
  };
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.target.matches("select") && /^(Arrow|Page|Home|End)/.test(event.key)) {
    event.preventDefault();
    byId("forward").focus({ preventScroll: true });
  }
  if (event.key in moves) {
    event.preventDefault();
    moves[event.key]();
  }
});
addEventListener("hashchange", followAddress);
followAddress();
