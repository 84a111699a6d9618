// What surrounds every page: navigation, the count of approvals, the theme and signing out.

import { get, signOut } from "./api.js";
import { fill, h } from "./dom.js";
import { icon, LOGO } from "./icons.js";
import { listen } from "./live.js";
import { SECTIONS } from "./router.js";

function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.setItem("famulus.theme", (dataset.theme = next === system ? "" : next));
}

/** Returns the element that pages go into. */
export function shell() {
  const main = h("main", { tabindex: -1 });
  const waiting = h("span.count");
  const offline = h(".offline", { role: "status", hidden: true }, "Famulus cannot be reached. Trying again…");
  const item = ([name, pages]) =>
    h(
      "a",
      { href: `#/${Object.keys(pages)[0]}`, "data-section": name },
      icon(name.toLowerCase()),
      h("span", name),
      name === "Approvals" && waiting,
    );
  const control = (name, label, onclick) => h("button.quiet", { onclick, title: label }, icon(name), h("span", label));

  listen(["open", "lost"], (_, kind) => (offline.hidden = kind === "open"));
  listen(["open", "reply", "decided"], async () => fill(waiting, (await get("/approvals")).length || ""));
  fill(
    document.body,
    h("button.skip", { onclick: () => main.focus() }, "Skip to the page"),
    h(
      ".shell",
      h("a.brand", { href: "#/chat" }, h("img", { src: LOGO, alt: "" }), "Famulus"),
      h("nav.sections", { "aria-label": "Sections" }, Object.entries(SECTIONS).map(item)),
      h(".controls", control("theme", "Light or dark", switchTheme), control("leave", "Sign out", signOut)),
      main,
    ),
    offline,
    h(".toasts", { role: "status" }),
  );
  return main;
}
