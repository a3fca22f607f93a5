/** Ways to say how things stand. */

import { label, time } from "../lib/format.js";
import { html } from "../lib/html.js";

/** @type {Record<string, string>} */
const TONES = {
	running: "good",
	paused: "warn",
	producers_paused: "warn",
	consumers_paused: "warn",
	in_flight: "info",
	retrying: "warn",
	held: "warn",
	done: "good",
	failed: "bad",
	undeliverable: "bad",
	expired: "bad",
	evicted: "bad",
};

/**
 * @param {{state: string, tone?: string}} props
 * @returns {View}
 */
export function Badge({ state, tone = TONES[state] ?? "" }) {
	return html`<span class="badge ${tone}">${label(state)}</span>`;
}

/**
 * That the broker is away is said once, at the top of the page; `always` says it here too.
 * @param {{problem?: import("../lib/api.js").Problem, always?: boolean}} props
 * @returns {View}
 */
export function ProblemNotice({ problem, always }) {
	if (!problem || (problem.code === "unreachable" && !always)) return null;
	return html`<p class="notice bad" role="alert">${problem.message}</p>`;
}

/**
 * @param {{title: string, children?: View}} props
 * @returns {View}
 */
export function Empty({ title, children }) {
	return html`<div class="empty"><strong>${title}</strong><p>${children}</p></div>`;
}

/**
 * @param {{pause: Pause, subject?: string, children?: View}} props
 * @returns {View}
 */
export function PauseNotice({ pause, subject = "", children }) {
	return html`<div class="notice warn row">
		<p class="grow">
			<strong>${subject}${label(pause.state)}</strong> by ${pause.by} on ${time(pause.at)}
			${pause.reason ? `: ${pause.reason}` : "."}
		</p>
		${children}
	</div>`;
}
