// Follows a game on the server. Agents play ahead there, and their moves queue up here.

import { ask } from "./requests.js";

const POLL_WHILE_AGENTS_PLAY = 120;
// Another tab may be playing, or the server restarting.
const POLL_OTHERWISE = 1000;
// A connection can die without a word.
const giveUp = () => AbortSignal.timeout(30_000);

export const sleep = (milliseconds) =>
  new Promise((resolve) => setTimeout(resolve, Math.max(0, milliseconds)));

export class Feed {
  /** Tables that have arrived and have not been shown. */
  frames = [];
  /** The server's latest answer. */
  state;
  /** Why the last request failed, if it did. */
  trouble = "";
  #wake = () => {};

  constructor(game) {
    this.path = `games/${game}`;
  }

  async open() {
    this.#take(await ask(this.path));
    this.#poll();
  }

  /** Resolves when there is something new. */
  change() {
    return new Promise((resolve) => (this.#wake = resolve));
  }

  /** The server refuses a move that is meant for an earlier position, so none is played twice. */
  async send(after, move, isUnasked = false) {
    const state = await ask(`${this.path}/moves`, { after, move, isUnasked }, giveUp());
    // A poll may have overtaken this answer.
    if (this.state.moves === after) this.#take(state);
  }

  async retry() {
    await ask(`${this.path}/retry`, {});
    await this.refresh();
  }

  #take(state) {
    const { isJump, lastEnding } = state;
    if (isJump) this.frames = state.frames.map((frame) => ({ ...frame, isJump, lastEnding }));
    else this.frames.push(...state.frames);
    this.state = state;
    this.trouble = "";
    this.#wake();
  }

  async refresh() {
    const since = this.state.moves;
    try {
      const state = await ask(`${this.path}?since=${since}`, null, giveUp());
      // A move's answer may have overtaken this one.
      if (this.state.moves === since) this.#take(state);
    } catch (refusal) {
      this.trouble = refusal.message;
      this.#wake();
    }
  }

  async #poll() {
    for (let asked = Date.now(); !this.state.isOver;) {
      await sleep(POLL_WHILE_AGENTS_PLAY);
      const isIdle = this.state.decision || this.state.problem || this.trouble;
      if (!isIdle || Date.now() - asked >= POLL_OTHERWISE) {
        await this.refresh();
        asked = Date.now();
      }
    }
  }
}
