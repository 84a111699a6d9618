import { signedIn, signIn } from "./api.js";
import { fill, h } from "./dom.js";
import { keepTimesTrue } from "./format.js";
import { LOGO } from "./icons.js";
import { connect } from "./live.js";
import { toast } from "./parts.js";
import { fetchPages, leave, route } from "./router.js";
import { shell } from "./shell.js";

const hasCode = () => location.hash.startsWith("#code.");

function welcome(problem) {
  fill(
    document.body,
    h(
      "main.welcome",
      h("img", { src: LOGO, alt: "", width: 56, height: 56 }),
      h("h1", "Sign in to Famulus"),
      problem && h("p.notice.bad", { role: "alert" }, problem),
      h("p", "Run this where Famulus is running, and open the link that it prints."),
      h("pre", "famulus console"),
      h("p.muted.small", "A link works once, for ten minutes."),
    ),
  );
}

function ended() {
  leave();
  welcome("Your session has ended.");
}

async function start() {
  let problem;
  if (hasCode()) {
    const code = location.hash.slice(1);
    history.replaceState(null, "", "/");
    await signIn(code).catch((error) => (problem = error.message));
  }
  addEventListener("hashchange", () => hasCode() && location.reload());
  if (!signedIn()) return welcome(problem);
  addEventListener("signedout", ended);
  addEventListener("storage", () => signedIn() || ended()); // in another tab
  addEventListener("unhandledrejection", (event) => toast(event.reason.message, "bad"));
  const main = shell();
  addEventListener("hashchange", () => hasCode() || !signedIn() || route(main));
  await route(main); // first, since connecting has every view load itself again
  connect();
  keepTimesTrue();
  fetchPages();
}

document.documentElement.dataset.theme = localStorage.getItem("famulus.theme") ?? "";
start();
