// A double click, a double tap or a doubled key would fall on the next decision.

const ECHO_MILLISECONDS = 350;
const FINGER_PIXELS = 30;

let last = { timeStamp: -Infinity };
let isTouch = false;
// Not every browser says in a click what made it.
addEventListener("pointerdown", (event) => (isTouch = event.pointerType === "touch"), true);

export function isEcho(event) {
  const isSoon = event.timeStamp - last.timeStamp < ECHO_MILLISECONDS;
  const distance = Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY);
  const isSame = event.key ? event.key === last.key : isTouch && distance < FINGER_PIXELS;
  last = event;
  return event.repeat || event.detail > 1 || (isSoon && isSame);
}

/** A listener that is deaf to them. */
export const once = (action) => (event) => isEcho(event) || action(event);
