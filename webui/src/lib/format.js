/** Formats numbers, sizes, times and names for display, in the user's language. */

import { language, t } from "./language.js";
import { visibleName } from "./names.js";

const integer = new Intl.NumberFormat(language);
const decimal = new Intl.NumberFormat(language, { maximumFractionDigits: 1 });
const locale = navigator.languages.find((tag) => tag.startsWith(language)) ?? language;
const dateTime = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "long" });
const clock = new Intl.DateTimeFormat(locale, { timeStyle: "short" });
const exactClock = new Intl.DateTimeFormat(locale, {
	hour: "2-digit",
	minute: "2-digit",
	second: "2-digit",
	fractionalSecondDigits: 3,
	hourCycle: "h23",
});
const day = new Intl.DateTimeFormat(locale, { month: "short", day: "numeric" });

/**
 * @param {number} number
 * @returns {string}
 */
export function count(number) {
	return integer.format(number);
}

/**
 * @param {number} number
 * @returns {string}
 */
export function messageCount(number) {
	return number === 1 ? t("1 message") : t("{n} messages", { n: count(number) });
}

/**
 * @param {number} perSecond
 * @returns {string}
 */
export function rate(perSecond) {
	if (perSecond > 0 && perSecond < 0.1) return t("{n}/s", { n: "<0.1" });
	return t("{n}/s", {
		n: (perSecond < 100 ? decimal : integer).format(
			perSecond < 100 ? perSecond : Math.round(perSecond),
		),
	});
}

/**
 * @param {number} bytes
 * @returns {string}
 */
export function size(bytes) {
	const units = ["B", "KiB", "MiB", "GiB", "TiB"];
	const step = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
	return `${decimal.format(bytes / 1024 ** step)} ${units[step]}`;
}

/**
 * @param {number | null} ms
 * @returns {string}
 */
export function duration(ms) {
	if (ms === null) return "–";
	const seconds = Math.max(Math.floor(ms / 1000), 0);
	if (seconds < 120) return t("{n} s", { n: seconds });
	if (seconds < 2 * 3600) return t("{n} min", { n: Math.floor(seconds / 60) });
	if (seconds < 48 * 3600) return t("{n} h", { n: Math.floor(seconds / 3600) });
	return t("{n} days", { n: count(Math.floor(seconds / 86400)) });
}

/**
 * @param {number} ms
 * @returns {string} finer than `duration`, for times that are often under a second
 */
export function fineDuration(ms) {
	/** @param {number} unitMs */
	const inUnits = (unitMs) => ({ n: decimal.format(ms / unitMs) });
	if (ms < 1000) return t("{n} ms", ms > 0 && ms < 0.1 ? { n: "<0.1" } : inUnits(1));
	if (ms < 60_000) return t("{n} s", inUnits(1000));
	if (ms < 3_600_000) return t("{n} min", inUnits(60_000));
	return ms < 48 * 3_600_000 ? t("{n} h", inUnits(3_600_000)) : t("{n} days", inUnits(86_400_000));
}

/**
 * @param {string} text a time in RFC 3339
 * @returns {string}
 */
export function age(text) {
	return duration(Date.now() - Date.parse(text));
}

/**
 * @param {string | number} when in RFC 3339, or milliseconds since 1970
 * @returns {string} in the browser's time zone
 */
export function time(when) {
	return dateTime.format(new Date(when));
}

/**
 * @param {number} ms since 1970
 * @returns {string}
 */
export function timeOfDay(ms) {
	return clock.format(ms);
}

/**
 * @param {string} when in RFC 3339
 * @returns {string} to the millisecond, with the day unless that is today
 */
export function exactTime(when) {
	const date = new Date(when);
	const isToday = date.toDateString() === new Date().toDateString();
	return isToday ? exactClock.format(date) : `${day.format(date)} ${exactClock.format(date)}`;
}

/**
 * @param {DestinationRef} destination
 * @returns {string}
 */
export function destinationName({ name, subscription }) {
	return (subscription ? [name, subscription] : [name]).map(visibleName).join(" / ");
}

/**
 * @param {string} text
 * @returns {string} the start of its first line, with an ellipsis if there is more
 */
export function firstLine(text) {
	const trimmed = text.trim();
	const [start = ""] = /^.{0,160}/u.exec(trimmed) ?? [];
	return start === trimmed ? trimmed : `${start}…`;
}

/**
 * @param {DestinationRef} destination
 * @returns {string} a key that is unique to the destination or subscription
 */
export function destinationKey({ type, name, subscription }) {
	return JSON.stringify([type, name, subscription]);
}
