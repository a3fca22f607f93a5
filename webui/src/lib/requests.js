/** Hooks that keep a component in step with the broker. */

import { useEffect, useState } from "preact/hooks";
import { call } from "./api.js";

/** @typedef {import("./api.js").Problem} Problem */

const POLL_MS = 2000;
/** A costly search is repeated so seldom that it takes at most a fifth of the time. */
const REST_PER_WORK = 4;
const refreshes = new EventTarget();

/**
 * Has every live view read again at once.
 * @returns {void}
 */
export function refresh() {
	refreshes.dispatchEvent(new Event("refresh"));
}

/**
 * Reads a route, and again every few seconds while the tab is visible. The last answer stays on
 * show until the next has come, and while the broker is away.
 * @template Answer
 * @param {string} path
 * @param {number} [pollMs]
 * @returns {{data?: Answer, problem?: Problem}}
 */
export function useLive(path, pollMs = POLL_MS) {
	const [state, setState] = useState(/** @type {{data?: Answer, problem?: Problem}} */ ({}));
	useEffect(() => {
		let reading = new AbortController();
		let timer = 0;
		const stop = () => {
			reading.abort();
			clearTimeout(timer);
		};
		const read = async () => {
			stop();
			const { signal } = (reading = new AbortController());
			const started = performance.now();
			try {
				const data = await call("GET", path, { signal });
				if (!signal.aborted) setState({ data });
			} catch (error) {
				const problem = /** @type {Problem} */ (error);
				const away = problem.code === "unreachable";
				if (!signal.aborted) setState(({ data }) => (away ? { data, problem } : { problem }));
			}
			if (signal.aborted || document.hidden) return;
			timer = setTimeout(read, Math.max(pollMs, (performance.now() - started) * REST_PER_WORK));
		};
		read();
		refreshes.addEventListener("refresh", read);
		return () => {
			stop();
			refreshes.removeEventListener("refresh", read);
		};
	}, [path, pollMs]);
	return state;
}

/**
 * Runs something that changes the broker, and keeps its refusal to show.
 * @returns {{run: (action: () => Promise<unknown>) => Promise<void>, busy: boolean,
 *     problem?: Problem}}
 */
export function useAction() {
	const [state, setState] = useState(
		/** @type {{busy: boolean, problem?: Problem}} */ ({ busy: false }),
	);
	/** @param {() => Promise<unknown>} action */
	const run = async (action) => {
		setState({ busy: true });
		try {
			await action();
			setState({ busy: false });
		} catch (error) {
			setState({ busy: false, problem: /** @type {Problem} */ (error) });
		}
		refresh();
	};
	return { run, ...state };
}

document.addEventListener("visibilitychange", () => document.hidden || refresh());
