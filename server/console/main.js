import { signedIn, signIn } from "./api.js";
import { fill, h } from "./dom.js";
import { connect } from "./live.js";
import { toast } from "./parts.js";
import { route } from "./router.js";
import { shell } from "./shell.js";

const hasCode = () => location.hash.startsWith("#code.");

function welcome(problem) {
  fill(
    document.body,
    h(
      "main.welcome",
      h("img", { src: "/console/icon.svg", alt: "", width: 56, height: 56 }),
      h("h1", "Sign in to Famulus"),
      problem && h("p.notice.bad", { role: "alert" }, problem),
      h("p", "Run this where Famulus is running, and open the link that it prints."),
      h("pre", "famulus console"),
      h("p.muted.small", "A link works once, for ten minutes."),
    ),
  );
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
  addEventListener("signedout", () => welcome("Your session has ended."));
  addEventListener("unhandledrejection", (event) => toast(event.reason.message, "bad"));
  const main = shell();
  addEventListener("hashchange", () => hasCode() || route(main));
  route(main);
  connect();
}

document.documentElement.dataset.theme = localStorage.getItem("famulus.theme") ?? "";
start();
