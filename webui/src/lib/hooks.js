/** The hooks through which components read from the broker and change it. */

import { useEffect, useRef, useState } from "preact/hooks";
import { call } from "./api.js";
import { dropSecondClick } from "./double_click.js";
import { emit, followEvents, listen } from "./events.js";
import { may } from "./rights.js";

/** @typedef {import("./api.js").Problem} Problem */
/** @typedef {import("./idempotency.js").Keys} Keys */
/**
 * @template Data
 * @typedef {{data?: Data, problem?: Problem, stale?: boolean}} Live
 */

/** How often a view polls without an event. Ages and rates change without events. */
const POLL_MS = 5000;
/**
 * The pause after a read, as a multiple of its duration, so that a slow query keeps the broker busy
 * for at most a fifth of the time.
 */
const COOLDOWN_FACTOR = 4;
export const DEBOUNCE_MS = 250;

/**
 * Makes every live view reload at once.
 * @returns {void}
 */
export function refresh() {
	emit("refresh");
}

/**
 * Calls `read` every POLL_MS while the tab is visible. `hurry()` brings the next read forward to
 * the end of the cooldown, and `now()` reads at once.
 * @param {(signal: AbortSignal) => Promise<void>} read
 * @returns {{now: () => void, hurry: () => void, stop: () => void}}
 */
function createPoller(read) {
	let reading = new AbortController();
	let [timer, cooldownEnd, hurried] = [0, Infinity, false];
	const stop = () => {
		reading.abort();
		clearTimeout(timer);
	};
	const schedule = () => {
		clearTimeout(timer);
		if (cooldownEnd === Infinity || document.hidden) return;
		timer = setTimeout(now, Math.max(cooldownEnd - performance.now(), hurried ? 0 : POLL_MS));
	};
	const now = async () => {
		stop();
		const { signal } = (reading = new AbortController());
		const started = performance.now();
		[cooldownEnd, hurried] = [Infinity, false];
		await read(signal);
		if (signal.aborted) return;
		cooldownEnd = performance.now() + (performance.now() - started) * COOLDOWN_FACTOR;
		schedule();
	};
	const hurry = () => {
		hurried = true;
		schedule();
	};
	return { now, hurry, stop };
}

/**
 * Fetches a path, and fetches it again when an event may have changed it. The last result is kept
 * until the next arrives, and while the broker is unreachable. `stale` is true while the result is
 * that of an earlier path.
 * @template Data
 * @param {string | null} path null fetches nothing
 * @param {DestinationRef | boolean} [follows] the destination whose traffic changes the result, or
 *     true for any destination
 * @returns {Live<Data>}
 */
export function useLive(path, follows = false) {
	const [state, setState] = useState(/** @type {Live<Data> & {path?: string}} */ ({}));
	useEffect(() => {
		if (path === null) return undefined;
		const poller = createPoller((signal) =>
			call("GET", path, { signal }).then(
				(data) => void (signal.aborted || setState({ path, data })),
				(problem) => {
					const isUnreachable = problem.code === "unreachable";
					if (!signal.aborted)
						setState(({ data }) => ({ path, problem, data: isUnreachable ? data : undefined }));
				},
			),
		);
		/** @param {{items: AttentionItem[], more: boolean}} traffic */
		const onTraffic = ({ items, more }) => {
			const followed = /** @type {DestinationRef} */ (follows);
			const isAffected = items.some((item) => item.place.name === followed.name);
			if (follows === true || (follows && (isAffected || more))) poller.hurry();
		};
		const stops = [
			poller.stop,
			listen("refresh", poller.now),
			listen("audit", poller.hurry),
			listen("job", poller.hurry),
			listen("destinations", onTraffic),
		];
		poller.now();
		return () => stops.forEach((stop) => stop());
	}, [path]);
	return { ...state, stale: state.path !== path };
}

/**
 * The broker's status, kept current by the event stream, which this hook opens.
 * @returns {Live<Broker>}
 */
export function useBroker() {
	const [state, setState] = useState(/** @type {Live<Broker>} */ ({}));
	useEffect(() => {
		if (!may("observe")) return undefined;
		/** @param {Broker} data */
		const onStatus = (data) => setState({ data });
		const stops = [
			listen("broker", onStatus),
			listen("disconnected", (problem) => setState(({ data }) => ({ data, problem }))),
			listen("refresh", () => call("GET", "broker").then(onStatus, () => {})),
			followEvents(),
		];
		return () => stops.forEach((stop) => stop());
	}, []);
	return state;
}

/**
 * A debounced request. Unlike `useLive`, it returns nothing until the result for the current key
 * has arrived.
 * @template Data
 * @param {unknown} key the request's inputs; null sends no request
 * @param {(signal: AbortSignal) => Promise<Data>} request
 * @returns {Live<Data>}
 */
export function usePreview(key, request) {
	const [state, setState] = useState(/** @type {Live<Data> & {identity?: string}} */ ({}));
	const identity = JSON.stringify(key);
	useEffect(() => {
		if (key === null) return undefined;
		const controller = new AbortController();
		const start = () =>
			request(controller.signal).then(
				(data) => setState({ identity, data }),
				(problem) => controller.signal.aborted || setState({ identity, problem }),
			);
		const timer = setTimeout(start, DEBOUNCE_MS);
		return () => {
			clearTimeout(timer);
			controller.abort();
		};
	}, [identity]);
	return state.identity === identity ? state : {};
}

/**
 * Runs changes one at a time, and keeps the last error for display. Requests made with `keys` reuse
 * their Idempotency-Keys after a failure, until a run succeeds or the component unmounts.
 * @returns {{run: (action: () => Promise<unknown>) => Promise<void>, keys: Keys, busy: boolean,
 *     problem?: Problem}}
 */
export function useAction() {
	const [state, setState] = useState(
		/** @type {{busy: boolean, problem?: Problem}} */ ({ busy: false }),
	);
	const [keys] = useState(() => /** @type {Keys} */ (new Map()));
	const running = useRef(false);
	/** @param {() => Promise<unknown>} action */
	const run = async (action) => {
		if (running.current) return;
		running.current = true;
		dropSecondClick();
		setState({ busy: true });
		try {
			await action();
			keys.clear();
			setState({ busy: false });
		} catch (error) {
			setState({ busy: false, problem: /** @type {Problem} */ (error) });
		}
		running.current = false;
		refresh();
	};
	return { run, keys, ...state };
}

document.addEventListener("visibilitychange", () => document.hidden || refresh());
