// Starts the console.
/** @import {Me} from "./types.js" */
import { account, get, keepProof } from "./api.js";
import { fill } from "./dom.js";
import { tick } from "./format.js";
import { frame } from "./frame.js";
import { listen } from "./live.js";
import { cannotStart, resumeAfterSignIn, signedOut } from "./pages/signin.js";
import { route } from "./router.js";
import { startTheme } from "./theme.js";

const signedIn = new AbortController();

/** @param {Me} me */
function start(me) {
  resumeAfterSignIn();
  const { content, main, onShown } = frame(me, signedIn.signal);
  fill(document.body, content);
  route(main, me, signedIn.signal, onShown);
  listen(signedIn.signal);
  setInterval(tick, 10_000);
}

account.addEventListener("signedout", (event) => {
  signedIn.abort();
  document.title = "Sign in · caveat";
  fill(document.body, signedOut(/** @type {CustomEvent} */ (event).detail));
}, { once: true });

startTheme();
keepProof();
get("/me").then(start, (error) => signedIn.signal.aborted || fill(document.body, cannotStart(error)));
