// Selecting cards in one's own hand, by pointer or keyboard.

import { byId, cardLabel, face, make } from "./drawing.js";

const slots = () => [...byId("own").querySelectorAll("button.slot")];
const isSelected = (slot) => slot.getAttribute("aria-pressed") === "true";
const cardOf = (slot) => slot.firstChild.dataset.card;
const tellOfChange = () => byId("own").dispatchEvent(new Event("change"));

export function selectableCard(card, index, table) {
  const click = () => {
    slot.setAttribute("aria-pressed", !isSelected(slot));
    tellOfChange();
  };
  const attributes = {
    "aria-label": cardLabel(card, table),
    "aria-pressed": "false",
    tabindex: index ? -1 : 0,
    click,
  };
  const slot = make("button.slot", attributes, face(card, table));
  return slot;
}

export const selectedCards = () => slots().filter(isSelected).map(cardOf);

export function clearSelection() {
  for (const slot of slots()) slot.setAttribute("aria-pressed", "false");
  tellOfChange();
}

export function moveFocus(step) {
  const all = slots();
  const now = all.indexOf(document.activeElement);
  all.at(now < 0 ? Math.min(step, 0) : (now + step) % all.length)?.focus();
}

/** Draws again, and keeps the selection and the keyboard's place if the hand is the same. */
export function keepingSelection(draw) {
  const before = slots();
  const focused = before.indexOf(document.activeElement);
  draw();
  const after = slots();
  if (`${before.map(cardOf)}` === `${after.map(cardOf)}`) {
    after.forEach((slot, index) => slot.setAttribute("aria-pressed", isSelected(before[index])));
  }
  if (focused >= 0) after[Math.min(focused, after.length - 1)]?.focus();
}
