// Talking to the server.

import { byId } from "./drawing.js";

class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

const UNREACHABLE = "The server does not answer. Your game is saved, and goes on when it is back.";
const BLOCKED = "A proxy answered in the table's place. Reload the page, and sign in if it asks.";
const OVERDUE_MILLISECONDS = 4000;

// When each request that is still open was sent.
const open = new Map();
setInterval(() => {
  const isOverdue = (sentAt) => Date.now() - sentAt > OVERDUE_MILLISECONDS;
  byId("slow").hidden = ![...open.values()].some(isOverdue);
}, 250);

/** A game's name as part of an address. A file's name may hold anything. */
export const inAddress = (name) => encodeURIComponent(name.toWellFormed());

/** A link to a review, which shows how far the server is with it before it goes there. */
export function reviewing(game) {
  return async (event) => {
    const link = event.currentTarget;
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (link.ariaBusy) return;
    const words = link.textContent;
    link.ariaBusy = "true";
    try {
      for (let done = 0; done < 1; { done } = await ask(`games/${game}/review`, {}))
        link.textContent = `Reviewing… ${Math.round(100 * done)}%`;
    } catch {
      // The review's own page gives the reason.
    }
    [link.textContent, link.ariaBusy] = [words, null];
    location.assign(link.href);
  };
}

/** The server's answer. With a body it is a POST. A refusal with status 0 is not the server's. */
export async function ask(path, body, signal) {
  const request = { redirect: "manual", signal };
  if (body) {
    const headers = { "Content-Type": "application/json" };
    Object.assign(request, { method: "POST", headers, body: JSON.stringify(body) });
  }
  open.set(request, Date.now());
  const response = await fetch(`api/${path}`, request).catch(() => null);
  const answer = await response?.json().catch(() => null);
  open.delete(request);
  if (answer && response.ok) return answer;
  // A proxy answers 502 and up for a server that it cannot reach.
  if (!response || response.status > 501 || signal?.aborted) throw new Refusal(UNREACHABLE, 0);
  if (typeof answer?.error === "string") throw new Refusal(answer.error, response.status);
  throw new Refusal(response.status === 500 ? "The server failed: see its terminal." : BLOCKED, 0);
}
