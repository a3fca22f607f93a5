/** A job in words, its progress, and what can be done about it. */

import { useEffect } from "preact/hooks";
import { UndoDialog } from "../dialogs/repairs.js";
import { actions } from "../lib/actions.js";
import { count, messageCount, placeName } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { refresh, useLive } from "../lib/requests.js";
import { changeQuery, placeLink } from "../lib/route.js";
import { ActionButton, Opener } from "./dialog.js";

/** @type {Record<string, (n: string) => string>} */
const SKIP_REASONS = {
	in_flight: (n) => t("{n} with a consumer", { n }),
	held: (n) => t("{n} held by a transaction", { n }),
	retrying: (n) => t("{n} waiting to be retried", { n }),
	ready: (n) => t("{n} ready already", { n }),
	expired: (n) => t("{n} expired", { n }),
	damaged: (n) => t("{n} damaged", { n }),
	consumed: (n) => t("{n} consumed meanwhile", { n }),
	no_subscriber: (n) => t("{n} wanted by no durable subscription", { n }),
	no_origin: (n) => t("{n} with no origin to return to", { n }),
};

/**
 * @param {Job} job
 * @returns {string} empty if nothing was skipped
 */
export function skippedText(job) {
	const parts = Object.entries(job.skipped).map(
		([reason, n]) => SKIP_REASONS[reason]?.(count(n)) ?? `${count(n)} ${reason}`,
	);
	return parts.length ? t("Skipped: {list}.", { list: parts.join(t(", ")) }) : "";
}

/**
 * @param {Job} job
 * @returns {string}
 */
function outcomeText(job) {
	const all = messageCount(job.matched);
	const messages =
		job.done === job.matched ? all : t("{done} of {all}", { done: count(job.done), all });
	const values = { messages, to: job.to && placeName(job.to), priority: job.priority };
	/** @type {Record<string, string[]>} */
	const sentences = {
		move: [t("Moving {messages} to {to}.", values), t("Moved {messages} to {to}.", values)],
		copy: [t("Copying {messages} to {to}.", values), t("Copied {messages} to {to}.", values)],
		retry: [t("Retrying {messages}.", values), t("Retried {messages}.", values)],
		deliver: [t("Making {messages} ready.", values), t("Made {messages} ready.", values)],
		purge: [t("Deleting {messages}.", values), t("Deleted {messages}.", values)],
		reprioritize: [
			t("Giving {messages} priority {priority}.", values),
			t("Gave {messages} priority {priority}.", values),
		],
	};
	return sentences[job.action][job.state === "running" ? 0 : 1];
}

/**
 * Goes to the place, unless it is on show, and has the job's notice shown there.
 * @param {Place} place
 * @param {Job} job
 * @returns {void}
 */
export function showJob(place, job) {
	if (location.hash.split("?")[0] === placeLink(place)) changeQuery({ job: job.id });
	else location.hash = `${placeLink(place)}?job=${job.id}`;
}

/**
 * @param {{job: Job, onUndo?: (job: Job) => void}} props
 * @returns {View}
 */
export function JobButtons({ job, onUndo }) {
	if (job.state === "running") {
		return html`<${ActionButton} action=${actions.onJob(job.id, "cancel")}>${t("Cancel job")}<//>`;
	}
	const reversible = job.action === "move" && (job.to?.type === "queue" || job.to?.subscription);
	return (
		reversible &&
		job.done > 0 &&
		html`<${Opener} dialog=${UndoDialog} job=${job} onStart=${onUndo}>${t("Undo…")}<//>`
	);
}

/**
 * @param {{job: Job}} props
 * @returns {View}
 */
export function JobProgress({ job }) {
	const dealtWith = Object.values(job.skipped).reduce((sum, n) => sum + n, job.done);
	return (
		job.state === "running" &&
		html`<progress aria-label=${t("Progress")} max=${job.matched} value=${dealtWith} />`
	);
}

/**
 * @param {{id: string}} props
 * @returns {View}
 */
export function JobNotice({ id }) {
	/** @type {{data?: Job}} */
	const { data: job } = useLive(`jobs/${encodeURIComponent(id)}`);
	useEffect(refresh, [job?.state]);
	if (!job) return null;
	const tone = { running: "info", done: "good", failed: "bad" }[job.state] ?? "warn";
	return html`
		<div class="notice row ${tone}">
			<p class="grow" role="status">
				<strong>${job.state === "cancelled" && `${t("Cancelled.")} `}${outcomeText(job)}</strong>
				${" "}${skippedText(job)} ${job.failure}
			</p>
			<${JobButtons}
				job=${job}
				onUndo=${(/** @type {Job} */ undo) => changeQuery({ job: undo.id })}
			/>
			${job.state !== "running" &&
			html`
				<button type="button" onClick=${() => changeQuery({ job: null })}>${t("Dismiss")}</button>
			`}
			<${JobProgress} job=${job} />
		</div>
	`;
}
