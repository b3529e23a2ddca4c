// The pace and the offers to be asked about. All windows share them.

import { byId } from "./drawing.js";

function stored(use) {
  try {
    return use(localStorage);
  } catch {
    // The browser keeps no data for this site, so they last until the page is left.
  }
}

export function setting(id) {
  byId(id).value = stored((storage) => storage.getItem(id)) ?? byId(id).value;
  return Number(byId(id).value);
}

for (const id of ["pace", "offers"]) {
  setting(id);
  byId(id).addEventListener("change", () => stored((all) => all.setItem(id, byId(id).value)));
  addEventListener("storage", () => setting(id));
}
