/** The broker's events, read with fetch(): EventSource cannot mark a request as ours. */

import { openAnswer, readParts } from "./api.js";

const RECONNECT_MS = 1000;

/** Fires each of the broker's events with its data as `detail`, and `away` when they stop. */
const events = new EventTarget();

/**
 * @param {string} name
 * @param {(data: any) => void} listener
 * @returns {() => void} what stops it
 */
export function listen(name, listener) {
	/** @param {Event} event */
	const pass = (event) => listener(/** @type {CustomEvent} */ (event).detail);
	events.addEventListener(name, pass);
	return () => events.removeEventListener(name, pass);
}

/**
 * @param {string} name
 * @param {unknown} [detail]
 * @returns {void}
 */
export function announce(name, detail) {
	events.dispatchEvent(new CustomEvent(name, { detail }));
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
async function readStream(signal) {
	const decoder = new TextDecoder();
	const response = await openAnswer("GET", "events", { signal });
	let rest = "";
	await readParts(response, (part) => {
		const blocks = (rest + decoder.decode(part, { stream: true })).split("\n\n");
		rest = blocks.pop() ?? "";
		for (const block of blocks) {
			const [name, data] = block.split("\n").map((line) => line.slice(line.indexOf(" ") + 1));
			announce(name, JSON.parse(data));
		}
	});
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
async function keepReading(signal) {
	while (!signal.aborted) {
		await readStream(signal).catch((problem) => signal.aborted || announce("away", problem));
		await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
	}
}

/**
 * Follows the events while the tab is visible. A browser allows only six connections to a host, so
 * hidden tabs must give theirs up.
 * @returns {() => void} what stops it
 */
export function followEvents() {
	let reading = new AbortController();
	const review = () => {
		reading.abort();
		if (!document.hidden) keepReading((reading = new AbortController()).signal);
	};
	review();
	document.addEventListener("visibilitychange", review);
	return () => {
		reading.abort();
		document.removeEventListener("visibilitychange", review);
	};
}
