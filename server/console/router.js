// An address is #/PAGE/ARGUMENT. A page is a module whose default export takes { argument, signal } and gives nodes.

import { fill, h } from "./dom.js";
import { listen } from "./live.js";
import { empty } from "./parts.js";

export const SECTIONS = {
  Chat: { chat: "Chat" },
  Approvals: { approvals: "Approvals" },
  Memory: { search: "Search", graph: "Graph", tree: "Summaries", core: "Core", import: "Import", forget: "Forget" },
  Work: { schedules: "Schedules", objectives: "Objectives" },
  Spending: { spending: "Spending" },
  Health: { health: "Health" },
};

let visit;

function heading(section, page) {
  const pages = Object.entries(SECTIONS[section]);
  const tab = ([name, title]) => h("a", { href: `#/${name}`, "aria-current": name === page && "page" }, title);
  return h(
    "header.heading",
    h("h1", section),
    pages.length > 1 && h("nav.tabs", { "aria-label": section }, pages.map(tab)),
  );
}

const moduleOf = (page) => import(`./pages/${page}.js`);

/** A browser never asks again for a module that it failed to get, and an upgrade moves them all. */
export const fetchPages = () => Promise.allSettled(Object.values(SECTIONS).flatMap(Object.keys).map(moduleOf));

export const leave = () => visit?.abort();

export async function route(main) {
  const moved = Boolean(visit);
  leave();
  const { signal } = (visit = new AbortController());
  const [, wanted, argument = ""] = location.hash.split("/");
  const known = Object.keys(SECTIONS).find((name) => Object.hasOwn(SECTIONS[name], wanted));
  const [section, page] = known ? [known, wanted] : ["Chat", "chat"];
  for (const item of document.querySelectorAll("[data-section]")) {
    item.ariaCurrent = item.dataset.section === section ? "page" : null;
  }
  main.ariaBusy = "true";
  let content;
  try {
    content = await (await moduleOf(page)).default({ argument: decodeURIComponent(argument), signal });
  } catch (error) {
    content = empty("health", "This page could not be loaded", error.message);
    listen(["open"], () => route(main), signal);
  }
  if (signal.aborted) return;
  document.title = `${SECTIONS[section][page]} · Famulus`;
  fill(main, page === "chat" ? content : h(".page", heading(section, page), content));
  main.dataset.page = page;
  main.ariaBusy = "false";
  main.scrollTop = 0;
  // On a phone, focus in a field would cover half of the page with the keyboard.
  const field = matchMedia("(hover: hover)").matches && main.querySelector("[data-focus]");
  if (field || moved) (field || main.querySelector(".tabs [aria-current]") || main).focus({ preventScroll: true });
}
