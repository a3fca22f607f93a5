/** The hooks through which components read from the broker and change it. */

import { useEffect, useRef, useState } from "preact/hooks";
import { call } from "./api.js";
import { dropSecondClick } from "./double_click.js";
import { announce, followEvents, listen } from "./events.js";
import { may } from "./rights.js";

/** @typedef {import("./api.js").Problem} Problem */
/** @typedef {import("./request_keys.js").Keys} Keys */
/**
 * @template Answer
 * @typedef {{data?: Answer, problem?: Problem, stale?: boolean}} Live
 */

/** How often a view polls without an event. Ages and rates change without events. */
const QUIET_MS = 5000;
/**
 * The pause after a read, as a multiple of its duration, so that a slow query keeps the broker busy
 * for at most a fifth of the time.
 */
const REST_PER_WORK = 4;
export const TYPING_PAUSE_MS = 250;

/**
 * Makes every live view reload at once.
 * @returns {void}
 */
export function refresh() {
	announce("refresh");
}

/**
 * Calls `read` every POLL_MS while the tab is visible. `hurry()` brings the next read forward to
 * the end of the cooldown, and `now()` reads at once.
 * @param {(signal: AbortSignal) => Promise<void>} read
 * @returns {{now: () => void, hurry: () => void, stop: () => void}}
 */
function repeat(read) {
	let reading = new AbortController();
	let [timer, restedAt, hurried] = [0, Infinity, false];
	const stop = () => {
		reading.abort();
		clearTimeout(timer);
	};
	const plan = () => {
		clearTimeout(timer);
		if (restedAt === Infinity || document.hidden) return;
		timer = setTimeout(now, Math.max(restedAt - performance.now(), hurried ? 0 : QUIET_MS));
	};
	const now = async () => {
		stop();
		const { signal } = (reading = new AbortController());
		const started = performance.now();
		[restedAt, hurried] = [Infinity, false];
		await read(signal);
		if (signal.aborted) return;
		restedAt = performance.now() + (performance.now() - started) * REST_PER_WORK;
		plan();
	};
	const hurry = () => {
		hurried = true;
		plan();
	};
	return { now, hurry, stop };
}

/**
 * Fetches a path, and fetches it again when an event may have changed it. The last result is kept
 * until the next arrives, and while the broker is unreachable. `stale` is true while the result is
 * that of an earlier path.
 * @template Answer
 * @param {string} path
 * @param {DestinationRef | boolean} [follows] the destination whose traffic changes the result, or
 *     true for any destination
 * @returns {Live<Answer>}
 */
export function useLive(path, follows = false) {
	const [state, setState] = useState(/** @type {Live<Answer> & {path?: string}} */ ({}));
	useEffect(() => {
		const reader = repeat((signal) =>
			call("GET", path, { signal }).then(
				(data) => void (signal.aborted || setState({ path, data })),
				(problem) => {
					const away = problem.code === "unreachable";
					if (!signal.aborted)
						setState(({ data }) => ({ path, problem, data: away ? data : undefined }));
				},
			),
		);
		/** @param {{items: AttentionItem[], more: boolean}} used */
		const onTraffic = ({ items, more }) => {
			const followed = /** @type {DestinationRef} */ (follows);
			const mine = items.some(({ place }) => place.name === followed.name);
			if (follows === true || (follows && (mine || more))) reader.hurry();
		};
		const stops = [
			reader.stop,
			listen("refresh", reader.now),
			listen("audit", reader.hurry),
			listen("job", reader.hurry),
			listen("destinations", onTraffic),
		];
		reader.now();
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
		const arrive = (data) => setState({ data });
		const stops = [
			listen("broker", arrive),
			listen("away", (problem) => setState(({ data }) => ({ data, problem }))),
			listen("refresh", () => call("GET", "broker").then(arrive, () => {})),
			followEvents(),
		];
		return () => stops.forEach((stop) => stop());
	}, []);
	return state;
}

/**
 * A debounced request. Unlike `useLive`, it returns nothing until the result for the current key
 * has arrived.
 * @template Answer
 * @param {unknown} key the request's inputs; null sends no request
 * @param {(signal: AbortSignal) => Promise<Answer>} ask
 * @returns {Live<Answer>}
 */
export function usePreview(key, ask) {
	const [state, setState] = useState(/** @type {Live<Answer> & {asked?: string}} */ ({}));
	const asked = JSON.stringify(key);
	useEffect(() => {
		if (key === null) return undefined;
		const asking = new AbortController();
		const start = () =>
			ask(asking.signal).then(
				(data) => setState({ asked, data }),
				(problem) => asking.signal.aborted || setState({ asked, problem }),
			);
		const timer = setTimeout(start, TYPING_PAUSE_MS);
		return () => {
			clearTimeout(timer);
			asking.abort();
		};
	}, [asked]);
	return state.asked === asked ? state : {};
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
