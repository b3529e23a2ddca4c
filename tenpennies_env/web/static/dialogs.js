// The rules and the score sheet, over the table.

import { byId, capitalised, fill, make, phrase, scoreSheet } from "./drawing.js";

export function showRules(sections) {
  const section = ([heading, paragraphs]) => [
    make("h3", {}, heading),
    paragraphs.map((text) => make("p", {}, text)),
  ];
  fill(byId("rules-text"), sections.map(section));
  byId("rules").showModal();
  byId("rules").scrollTop = 0;
}

/** Resolves when the sheet is closed. */
export function showSheet(table, game) {
  const dialog = byId("sheet");
  const words = table.isScored ? capitalised(table.status.join(" ")) : "Scores";
  const ending = table.isScored ? table.news.at(-1) : undefined;
  fill(byId("sheet-title"), table.isOver ? table.status.join(" ").replace(/^you /, "You ") : words);
  fill(byId("sheet-ending"), ending ? phrase(ending) : "The lowest total wins.");
  fill(byId("sheet-table"), scoreSheet(table));
  fill(byId("sheet-close"), table.isScored && !table.isOver ? "Next round" : "Back to the table");
  byId("sheet-close").classList.toggle("primary", !table.isOver);
  byId("sheet-links").hidden = !table.isOver;
  byId("sheet-review").href = `/review/${game}`;
  if (!dialog.open) dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
}
