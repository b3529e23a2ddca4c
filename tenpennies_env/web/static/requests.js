// Talking to the server.

class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

const UNREACHABLE = "The server does not answer. Your game is saved, and goes on when it is back.";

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

/** The server's answer. With a body it is a POST. A refusal with status 0 never reached it. */
export async function ask(path, body) {
  const post = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  let response, text;
  try {
    response = await fetch(`api/${path}`, body ? post : {});
    text = await response.text();
  } catch {
    throw new Refusal(UNREACHABLE, 0);
  }
  if (response.ok) return JSON.parse(text);
  const isJson = response.headers.get("Content-Type") === "application/json";
  throw new Refusal(
    isJson ? JSON.parse(text).error : "The server failed: see its terminal.",
    response.status,
  );
}
