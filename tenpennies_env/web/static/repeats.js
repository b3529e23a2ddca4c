// One press counts once, and only for what was under it when it began.

const REPEAT_MILLISECONDS = 350;
const FINGER_PIXELS = 30;

let last = { timeStamp: -Infinity };
let press = {};
// Not every browser says in a click what made it.
addEventListener("pointerdown", (event) => (press = event), true);
// A held Enter would press each button that gets the focus.
addEventListener("keydown", (e) => e.repeat && e.key === "Enter" && e.preventDefault(), true);

/** A double click, a double tap or a doubled key would fall on the next decision. */
export function isRepeat(event) {
  const isSoon = event.timeStamp - last.timeStamp < REPEAT_MILLISECONDS;
  const distance = Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY);
  const isSameTap = press.pointerType === "touch" && distance < FINGER_PIXELS;
  const isSame = event.key ? event.key === last.key : isSameTap;
  last = event;
  return event.repeat || event.detail > 1 || (isSoon && isSame);
}

/** A click listener that ignores repeats, and a finger that came down on something else. */
export const once = (action) => (event) => {
  const hasMoved = event.pointerType === "touch" && !event.currentTarget.contains(press.target);
  if (!isRepeat(event) && !hasMoved) action(event);
};
