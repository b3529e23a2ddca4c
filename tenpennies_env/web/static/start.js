// The start screen.

import { showRules } from "./dialogs.js";
import { byId, capitalised, counted, fill, make } from "./drawing.js";
import { ask, inAddress, reviewing } from "./requests.js";

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const GAMES_AT_A_TIME = 12;
const form = byId("new-game");
const opponents = () => [...byId("opponents").querySelectorAll("select")].map((each) => each.value);
const numberOrNull = (input) => (input.value === "" ? null : Number(input.value));

function drawOpponents(agents, names) {
  const about = new Map(agents);
  const row = (name, index) => {
    const note = make("span.note", {}, about.get(name));
    const change = () => fill(note, about.get(select.value));
    const options = agents.map(([each]) =>
      make("option", { value: each, selected: each === name }, each),
    );
    const select = make("select", { change }, options);
    return make("div.opponent", {}, make("label", {}, `Opponent ${index + 1} `, select), note);
  };
  fill(byId("opponents"), names.map(row));
}

function savedGame(game) {
  if (game.problem) return make("li", {}, make("span.note", {}, game.problem));
  const scores = game.seats.map(([name, score]) => `${name}: ${score}`).join(" · ");
  const id = inAddress(game.name);
  const [words, href] = game.isOver ? ["Review", `review/${id}`] : ["Continue", `./?game=${id}`];
  return make(
    "li",
    {},
    make(
      "span",
      {},
      make("b", {}, `${game.name}, ${game.isOver ? "finished" : `round ${game.round}`}`),
      make("span.note", {}, scores),
      make("span.note", {}, WHEN.format(1000 * game.savedAt)),
    ),
    make(
      "a.button",
      { href, click: game.isOver && reviewing(id), "aria-label": `${words} ${game.name}` },
      words,
    ),
  );
}

/** The names are those at the page's loading, so a move in another tab cannot shift them. */
async function listMore(names) {
  const list = byId("saved-games");
  const next = names.slice(list.children.length, list.children.length + GAMES_AT_A_TIME);
  byId("older").disabled = true;
  const add = (games) => list.append(...games.map(savedGame));
  await Promise.all(next.map((name) => ask("saved", { name }))).then(add, refuse);
  byId("saved").hidden = names.length === 0;
  byId("older").hidden = list.children.length >= names.length;
  byId("older").disabled = false;
}

function chosenOptions() {
  const fields = form.elements;
  return {
    players: Number(fields.players.value),
    rounds: [...fields.rounds].filter((box) => box.checked).map((box) => Number(box.value)),
    pennies: numberOrNull(fields.pennies),
    reshuffles: Number(fields.reshuffles.value),
    decks: numberOrNull(fields.decks),
    buy_own_discard: fields.buy_own_discard.checked,
  };
}

function drawWelcome() {
  const { pennies, rounds } = chosenOptions();
  const purse = pennies === null ? "unlimited pennies" : counted(pennies, "penny", "pennies");
  fill(byId("purse"), `${purse} for ${counted(rounds.length, "round")}`);
}

const refuse = (refusal) => fill(byId("start-refusal"), capitalised(refusal.message));

async function deal(event) {
  event.preventDefault();
  const options = chosenOptions();
  if (!options.rounds.length) return refuse({ message: "choose at least one round" });
  byId("deal").disabled = true;
  try {
    const { name } = await ask("games", { options, against: opponents() });
    location.assign(`./?game=${name}`);
  } catch (refusal) {
    refuse(refusal);
    byId("deal").disabled = false;
  }
}

export async function showStart(problem = "") {
  byId("start").hidden = false;
  fill(byId("start-refusal"), problem);
  await ask("lobby").then(drawLobby, refuse);
}

function drawLobby({ agents, against, options, games }) {
  const fields = form.elements;
  for (const name of ["players", "pennies", "reshuffles", "decks"])
    fields[name].value = options[name] ?? "";
  for (const box of fields.rounds) box.checked = options.rounds.includes(Number(box.value));
  fields.buy_own_discard.checked = options.buy_own_discard;
  drawOpponents(agents, against);
  fields.players.addEventListener("change", () => {
    const chosen = opponents();
    const names = Array.from(
      { length: fields.players.value - 1 },
      (_, seat) => chosen[seat] ?? chosen.at(-1),
    );
    drawOpponents(agents, names);
  });
  form.addEventListener("submit", deal);
  byId("deal").disabled = byId("learn").disabled = false;
  byId("learn").addEventListener("click", () => showRules(chosenOptions()).catch(refuse));
  form.addEventListener("input", drawWelcome);
  drawWelcome();
  // The browser cannot point at a bad field that is folded away.
  const more = form.querySelector("details");
  more.addEventListener("invalid", () => (more.open = true), true);
  byId("older").addEventListener("click", () => listMore(games));
  listMore(games);
  // Back may bring the page back as it was left: dealing, and without the newest game.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
}
