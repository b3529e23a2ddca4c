import { capitalised } from "./drawing.js";
import { showTable } from "./play.js";
import { showStart } from "./start.js";

const game = new URLSearchParams(location.search).get("game");
if (game) showTable(game).catch((refusal) => showStart(capitalised(refusal.message)));
else showStart();
