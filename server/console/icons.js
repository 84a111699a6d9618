import { svg } from "./dom.js";

const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const PATHS = {
  chat: "M7 4h10a3 3 0 0 1 3 3v6a3 3 0 0 1-3 3h-6l-4 4v-4a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3z",
  approvals: "M12 3l7 3v6c0 4-3 7-7 9-4-2-7-5-7-9V6zM9 12l2 2 4-4",
  memory: `${circle(6, 8, 2.5)}${circle(18, 6, 2.5)}${circle(13, 18, 2.5)}M8.5 7.6l7-1.2M7.5 10l4 6M17 8.5l-3 7`,
  work: `${circle(12, 12, 8.5)}M12 7.5V12l3 2`,
  spending: "M5 20v-7M12 20V5M19 20V9",
  health: "M3 12h4l3-7 4 14 3-7h4",
  theme: `${circle(12, 12, 8)}M12 4v16M12 9l4-3.5M12 14l7-6M12 19l8-7`,
  leave: "M10 4H5v16h5M15 8l4 4-4 4M19 12H9",
  search: `${circle(10.5, 10.5, 6.5)}M15.5 15.5L20 20`,
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  close: "M6 6l12 12M18 6L6 18",
  send: "M12 19V5M6 11l6-6 6 6",
  stop: "M5.5 5.5h13v13h-13z",
  file: "M6 3h8l4 4v14H6zM14 3v4h4",
  clip: "M17 8v8a5 5 0 0 1-10 0V6.5a3.25 3.25 0 0 1 6.5 0V16a1.5 1.5 0 0 1-3 0V8",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  list: "M4 7h16M4 12h16M4 17h10",
  check: "M5 13l4 4 10-10",
  upload: "M12 15V4M7 9l5-5 5 5M4 15v5h16v-5",
};

export const LOGO = import.meta.resolve("./icon.svg");

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
