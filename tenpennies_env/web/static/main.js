import { byId, capitalised } from "./drawing.js";
import { showTable } from "./play.js";
import { showStart } from "./start.js";

byId("not-loaded").remove();
const address = new URL(location.search, document.baseURI);
// The server has set a cookie for it, and an address is easily passed on.
address.searchParams.delete("token");
history.replaceState(history.state, "", address);

const game = address.searchParams.get("game");
if (game) showTable(game).catch((refusal) => showStart(capitalised(refusal.message)));
else showStart();
