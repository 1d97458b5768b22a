// What shows in place of the console when nobody is signed in.
/** @import {Child} from "../dom.js" */
import { h } from "../dom.js";
import { code, failure, logo } from "../parts/layout.js";

/** @param {string} title @param {Child[]} content */
const alone = (title, ...content) => h("main", { class: "alone card stack" }, logo(), h("h1", {}, title), content);

/** @param {string | undefined} provider where the server's identity provider is reached, if it has one */
export function signedOut(provider) {
  if (!provider) {
    // The link opens in a tab of its own, which stores its proof.
    addEventListener("storage", ({ key, newValue }) => key === "proof" && newValue && location.reload());
    return alone("Sign in to caveat",
      h("p", {}, "Open the link that ", code("caveat serve"), " printed. Each link works once; press Enter in that terminal for another."),
      h("p", { class: "muted" }, "This tab then goes on to the page that you asked for."));
  }
  const remember = () => sessionStorage.setItem("wanted", location.hash);
  return alone("Sign in to caveat",
    h("p", {}, "Use your organisation's account. You will come back to the page that you asked for."),
    h("a", { id: "sign-in", class: "button primary", href: provider, onclick: remember }, "Sign in"));
}

/** Goes on to the page that was wanted before signing in, such as a webhook's request. */
export function resumeAfterSignIn() {
  const wanted = sessionStorage.getItem("wanted");
  sessionStorage.removeItem("wanted");
  if (wanted && !location.hash) history.replaceState(null, "", wanted);
}

/** @param {unknown} error */
export const cannotStart = (error) => alone("The console did not load", failure(error), h("button", { onclick: () => location.reload() }, "Try again"));
