/** Hooks that keep a component in step with the broker. */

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

/** Ages and rates change with no event to tell of it. */
const QUIET_MS = 5000;
/** A costly search is repeated so seldom that it takes at most a fifth of the time. */
const REST_PER_WORK = 4;
export const TYPING_PAUSE_MS = 250;

/**
 * Has every live view read again at once.
 * @returns {void}
 */
export function refresh() {
	announce("refresh");
}

/**
 * Reads again and again: soon after `hurry()`, and otherwise now and then.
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
 * Reads a route, and again when an event may have changed it. The last answer stays on show until
 * the next has come, and while the broker is away.
 * @template Answer
 * @param {string} path
 * @param {DestinationRef | boolean} [follows] the destination whose traffic changes it, or true for
 *     any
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
 * The broker's own figures, as the events bring them.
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
 * The answer to exactly this question, asked once typing pauses; nothing until it has come.
 * @template Answer
 * @param {unknown} key what the question depends on; null asks nothing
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
 * Runs something that changes the broker, one run at a time, and keeps its refusal to show. A run
 * after a failure repeats the same requests, if they are made with `keys`. Those last until a run
 * succeeds, or the component goes.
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
