/** Badges, error notices, empty states and the broker's warnings. */

import { UnansweredChange } from "../lib/api.js";
import { brokerText, problemText } from "../lib/broker_text.js";
import { time } from "../lib/format.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";

/** @type {Record<string, string>} */
const TONES = {
	running: "good",
	paused: "warn",
	producers_paused: "warn",
	consumers_paused: "warn",
	in_flight: "info",
	retrying: "warn",
	held: "warn",
	prepared: "warn",
	done: "good",
	failed: "bad",
	undeliverable: "bad",
	expired: "bad",
	evicted: "bad",
	acknowledged: "good",
	dead_lettered: "bad",
	deleted: "warn",
};

/**
 * @param {{state: string, tone?: string}} props
 * @returns {View}
 */
export function Badge({ state, tone = TONES[state] ?? "" }) {
	return html`<span class="badge ${tone}">${label(state)}</span>`;
}

/**
 * Shows an error. An unreachable broker is reported once, at the top of the page, so that error is
 * hidden here unless `always` is set or a change is in doubt.
 * @param {{problem?: import("../lib/api.js").Problem, always?: boolean}} props
 * @returns {View}
 */
export function ProblemNotice({ problem, always }) {
	const isShownAtTop = problem?.code === "unreachable" && !(problem instanceof UnansweredChange);
	if (!problem || (isShownAtTop && !always)) return null;
	return html`<p class="notice bad" role="alert">${problemText(problem)}</p>`;
}

/**
 * @param {{title: string, children?: View}} props
 * @returns {View}
 */
export function EmptyState({ title, children }) {
	return html`
		<div class="empty">
			<strong>${title}</strong>
			<p>${children}</p>
		</div>
	`;
}

/**
 * Shows the result of a dialog's dry run, its error, or that it is still counting.
 * @template Data
 * @param {{preview: import("../lib/hooks.js").Live<Data>, show: (response: Data) => View,
 *     remedy?: View}} props
 * @returns {View}
 */
export function Preview({ preview: { data, problem }, show, remedy }) {
	const error =
		problem &&
		html`
			<div class="notice bad row">
				<p class="grow">${problemText(problem)}</p>
				${remedy}
			</div>
		`;
	return html`
		<div role="status">
			${error ||
			(data
				? show(data)
				: html`<p class="notice">${t("Counting…")}</p>`)}
		</div>
	`;
}

const OUTAGES = ["store_away", "store_slow"];

/**
 * Reports an unreachable or slow store. Every page shows this, since it blocks every change.
 * @param {{broker: Broker}} props
 * @returns {View}
 */
export function StoreOutage({ broker }) {
	const outage = broker.warnings.find(({ code }) => OUTAGES.includes(code));
	if (!outage) return null;
	const sentence =
		outage.code === "store_away"
			? t("The store is away. Sends and changes wait until it is back.")
			: t("The store is slow. Sends and changes wait until it answers.");
	return html`
		<div class="notice bad" role="alert">
			<p><strong>${sentence}</strong></p>
			<p>${brokerText(outage.detail)}</p>
		</div>
	`;
}

/**
 * The broker's warnings, except for the outages that `StoreOutage` shows.
 * @param {{broker?: Broker}} props
 * @returns {View}
 */
export function Warnings({ broker }) {
	const warnings = broker?.warnings.filter(({ code }) => !OUTAGES.includes(code));
	return warnings?.map(({ code, detail, subject, at }) => {
		const values = { subject: html`<code>${subject}</code>`, time: at && time(at) };
		const sentence = {
			open_without_tls: t(
				"{subject} is open to the network without TLS, so passwords and messages can be read on their way.",
				values,
			),
			certificate_expiry: t(
				"A certificate in {subject} is valid only until {time}. Replace it, and reload.",
				values,
			),
			bridge_down: t("The bridge {subject} carries nothing. See why under Bridges.", values),
			node_down: t("The node {subject} is down or cannot be reached. See Nodes.", values),
			figures_partial: t(
				"Some destinations are changing owner or out of reach, so the totals may leave them out.",
			),
		}[code];
		return html`<p class="notice warn">${sentence ?? brokerText(detail)}</p>`;
	});
}
