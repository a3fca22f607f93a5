/**
 * The console's event bus, and the reader of the broker's event stream that feeds it. The stream is
 * read with fetch(), because EventSource cannot send the console's request header.
 */

import { fetchResponse, readChunks } from "./api.js";

const RECONNECT_MS = 1000;

/**
 * Carries the broker's events, with their data as `detail`, and the console's own: `disconnected`
 * (the stream broke), `refresh`, `dialog` and `theme`.
 */
const events = new EventTarget();

/**
 * @param {string} name
 * @param {(data: any) => void} listener
 * @returns {() => void} removes the listener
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
export function emit(name, detail) {
	events.dispatchEvent(new CustomEvent(name, { detail }));
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
async function readStream(signal) {
	const decoder = new TextDecoder();
	const response = await fetchResponse("GET", "events", { signal });
	let rest = "";
	await readChunks(response, (chunk) => {
		const blocks = (rest + decoder.decode(chunk, { stream: true })).split("\n\n");
		rest = blocks.pop() ?? "";
		for (const block of blocks) {
			const [name, data] = block.split("\n").map((line) => line.slice(line.indexOf(" ") + 1));
			emit(name, JSON.parse(data));
		}
	});
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
async function readWithReconnect(signal) {
	while (!signal.aborted) {
		await readStream(signal).catch((problem) => signal.aborted || emit("disconnected", problem));
		await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
	}
}

/**
 * Reads the event stream while the tab is visible. A browser allows only six connections to a host,
 * so a hidden tab closes its stream.
 * @returns {() => void} stops reading
 */
export function followEvents() {
	let reading = new AbortController();
	const restart = () => {
		reading.abort();
		if (!document.hidden) readWithReconnect((reading = new AbortController()).signal);
	};
	restart();
	document.addEventListener("visibilitychange", restart);
	return () => {
		reading.abort();
		document.removeEventListener("visibilitychange", restart);
	};
}
