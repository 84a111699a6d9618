// Times, amounts and names, as the browser's locale writes them.

import { h } from "./dom.js";

const UNITS = [["day", 86_400], ["hour", 3600], ["minute", 60]];
const RECENT_SECONDS = 7 * 86_400;
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const day = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

const dateOf = (value) => new Date(typeof value === "number" ? value * 1000 : value);

export const moment = (value) => exact.format(dateOf(value));

/** Takes ISO 8601, or seconds since 1970. */
export function when(value) {
  const date = dateOf(value);
  const seconds = (date - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? [];
  const near = unit ? relative.format(Math.round(seconds / size), unit) : seconds > 5 ? "in a moment" : "just now";
  return h("time", { datetime: date.toISOString(), title: moment(value) }, Math.abs(seconds) < RECENT_SECONDS ? near : day.format(date));
}

export const money = (dollars) => `$${dollars.toFixed(dollars && dollars < 0.01 ? 4 : 2)}`;
export const count = (number, one, many = `${one}s`) => `${number.toLocaleString()} ${number === 1 ? one : many}`;
export const words = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
export const link = (page, argument) => `#/${page}/${encodeURIComponent(argument)}`;
