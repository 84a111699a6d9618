// Times, amounts and names, as the browser's locale writes them.

import { h } from "./dom.js";

const UNITS = Object.entries({ day: 86_400, hour: 3600, minute: 60 });
const RECENT_SECONDS = 7 * 86_400;

/** The first formatter is slow to make, so a page with no times makes none. */
function once(make) {
  let made;
  return () => (made ??= make());
}

const relative = once(() => new Intl.RelativeTimeFormat("en", { numeric: "auto" }));
const day = once(() => new Intl.DateTimeFormat(undefined, { dateStyle: "medium" }));
const exact = once(() => new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" }));

const dateOf = (value) => new Date(typeof value === "number" ? value * 1000 : value);

export const moment = (value) => exact().format(dateOf(value));

function fromNow(date) {
  const seconds = (date - Date.now()) / 1000;
  if (Math.abs(seconds) >= RECENT_SECONDS) return day().format(date);
  const [unit, size] = UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? [];
  return unit ? relative().format(Math.round(seconds / size), unit) : seconds > 5 ? "in a moment" : "just now";
}

/** Takes ISO 8601, or seconds since 1970. */
export function when(value) {
  const onpointerenter = ({ target }) => (target.title = moment(value));
  return h(
    "time",
    { datetime: dateOf(value).toISOString(), "aria-live": "off", onpointerenter },
    fromNow(dateOf(value)),
  );
}

export function keepTimesTrue() {
  setInterval(() => {
    for (const time of document.querySelectorAll("time")) time.firstChild.data = fromNow(new Date(time.dateTime));
  }, 60_000);
}

export const money = (dollars) => `$${dollars.toFixed(dollars && dollars < 0.01 ? 4 : 2)}`;
export const count = (number, one, many = `${one}s`) => `${number.toLocaleString()} ${number === 1 ? one : many}`;
export const words = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
export const link = (page, argument) => `#/${page}/${encodeURIComponent(argument)}`;
