// The rules, the score sheet and a plan that needs consent, over the table.

import { byId, capitalised, fill, make, phrase, scoreSheet } from "./drawing.js";
import { once } from "./repeats.js";
import { ask, reviewing } from "./requests.js";

export async function showRules(options) {
  const { sections } = await ask("rules", options);
  const section = ([heading, paragraphs]) => [
    make("h3", {}, heading),
    paragraphs.map((text) => make("p", {}, text)),
  ];
  fill(byId("rules-text"), sections.map(section));
  byId("rules").showModal();
  byId("rules").scrollTop = 0;
}

/** Shows where each card would go. Only its Confirm button calls `confirm`. */
export function showPlan({ sets, warnings }, table, seat, confirm) {
  const chips = (cards) => phrase(cards.map((card) => ({ card })));
  const whose = (owner) => (owner === seat ? "your" : `${table.seats[owner].name}'s`);
  const row = ({ owner, old, added }) =>
    old.length
      ? make("li", {}, "Add ", chips(added), `to ${whose(owner)} `, chips(old))
      : make("li", {}, "New set ", chips(added));
  fill(
    byId("plan-warnings"),
    warnings.map((words) => make("p.note", {}, phrase(words))),
  );
  fill(byId("plan-sets"), sets.map(row));
  byId("plan-cancel").onclick = once(() => byId("plan").close());
  byId("plan-confirm").onclick = once(() => {
    byId("plan").close();
    confirm();
  });
  // Its title takes the focus, so that a doubled Enter presses neither button.
  if (!byId("plan").open) byId("plan").showModal();
}

/** How the round ended, and what the person's own cards have cost. */
function ending(table, seat) {
  if (!table.isScored) return ["The lowest total wins."];
  const kept = table.seats[seat].cards.map((card) => ({ card }));
  const points = table.sheet.at(-1)[1][seat];
  const lines = [table.news.at(-1)];
  if (kept.length) lines.push(["You kept", ...kept, `for ${points} points.`]);
  if (table.isOver) lines.push([`The winner takes the pot of ${table.pot}.`]);
  return lines.map((line) => make("p", {}, phrase(line)));
}

/** Resolves when the sheet is closed. */
export function showSheet(table, seat, game) {
  const dialog = byId("sheet");
  const title = table.isScored ? table.status.join(" ") : "Scores";
  // An agent's name keeps its own spelling.
  fill(byId("sheet-title"), title.replace(/^(you|round) /, capitalised));
  fill(byId("sheet-ending"), ending(table, seat));
  fill(byId("sheet-table"), scoreSheet(table));
  fill(byId("sheet-close"), table.isScored && !table.isOver ? "Next round" : "Back to the table");
  byId("sheet-close").classList.toggle("primary", !table.isOver);
  byId("sheet-links").hidden = !table.isOver;
  Object.assign(byId("sheet-review"), { href: `review/${game}`, onclick: reviewing(game) });
  if (!dialog.open) dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
}
