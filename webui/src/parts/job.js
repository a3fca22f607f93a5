/** A job in words, and its progress. */

import { useEffect } from "preact/hooks";
import { call } from "../lib/api.js";
import { count, counted, placeName } from "../lib/format.js";
import { html } from "../lib/html.js";
import { refresh, useAction, useLive } from "../lib/requests.js";
import { ProblemNotice } from "./notices.js";

const PROGRESS_POLL_MS = 500;

/** @type {Record<string, string>} */
const SKIP_REASONS = {
	in_flight: "with a consumer",
	held: "held by a transaction",
	retrying: "waiting to be retried",
	consumed: "consumed meanwhile",
	no_subscriber: "wanted by no durable subscription",
	no_origin: "with no origin to return to",
};

/**
 * @param {Job} job
 * @returns {string} empty if nothing was skipped
 */
export function skippedText(job) {
	return Object.entries(job.skipped)
		.map(([reason, number]) => `${count(number)} ${SKIP_REASONS[reason] ?? reason}`)
		.join(", ");
}

/**
 * @param {Job} job
 * @returns {string}
 */
function outcomeText(job) {
	const running = job.state === "running";
	const share = job.done === job.matched ? "" : `${count(job.done)} of `;
	const messages = share + counted(job.matched, "message");
	if (job.to) return `${running ? "Moving" : "Moved"} ${messages} to ${placeName(job.to)}.`;
	if (job.action === "retry") {
		const they = job.matched === 1 ? "it" : "they";
		return `${running ? "Returning" : "Returned"} ${messages} to where ${they} failed.`;
	}
	if (job.action === "purge") return `${running ? "Deleting" : "Deleted"} ${messages}.`;
	return `${running ? "Giving" : "Gave"} ${messages} priority ${job.priority}.`;
}

/**
 * @param {{job: Job}} props
 * @returns {View}
 */
export function CancelButton({ job }) {
	const { run, busy, problem } = useAction();
	const cancel = () => run(() => call("POST", `jobs/${job.id}/cancel`));
	return html`<button type="button" disabled=${busy} onClick=${cancel}>Cancel job</button>
		<${ProblemNotice} problem=${problem} />`;
}

/**
 * @param {{id: string, onDismiss: () => void}} props
 * @returns {View}
 */
export function JobNotice({ id, onDismiss }) {
	/** @type {{data?: Job}} */
	const { data: job } = useLive(`jobs/${encodeURIComponent(id)}`, PROGRESS_POLL_MS);
	useEffect(refresh, [job?.state]);
	if (!job) return null;
	const running = job.state === "running";
	const tone = { running: "info", done: "good", failed: "bad" }[job.state] ?? "warn";
	const skipped = skippedText(job);
	return html`<div class="notice row ${tone}">
		<p class="grow" role="status">
			<strong>${job.state === "cancelled" && "Cancelled. "}${outcomeText(job)}</strong>
			${skipped && ` Skipped: ${skipped}.`} ${job.failure}
		</p>
		${running
			? html`<${CancelButton} job=${job} />
					<progress aria-label="Progress" max=${job.matched} value=${job.done} />`
			: html`<button type="button" onClick=${onDismiss}>Dismiss</button>`}
	</div>`;
}
