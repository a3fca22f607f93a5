/** Shows a job's progress and result, with the buttons that cancel or undo it. */

import { useEffect, useState } from "preact/hooks";
import { UndoDialog } from "../dialogs/undo.js";
import { actions } from "../lib/actions.js";
import { brokerText } from "../lib/broker_text.js";
import { listen } from "../lib/events.js";
import { count, destinationName, messageCount, time } from "../lib/format.js";
import { refresh, useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { isRetainedQueue } from "../lib/mqtt.js";
import { changeQuery, destinationUrl } from "../lib/route.js";
import { useUndoCheck } from "../lib/undo.js";
import { ActionButton, DialogButton } from "./dialog.js";

/**
 * A running job handles at least one message a second, so this long without progress is a stall.
 */
const STALLED_AFTER_MS = 3000;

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
	changed: (n) => t("{n} changed again since", { n }),
	repeat: (n) => t("{n} repeating another of them", { n }),
	dropped: (n) => t("{n} no longer kept", { n }),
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
	if (job.counting) return t("Counting…");
	const all = messageCount(job.matched);
	const messages =
		job.done === job.matched ? all : t("{done} of {all}", { done: count(job.done), all });
	const values = { messages, to: destinationName(job.to ?? job.from), priority: job.priority };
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
		restore: [t("Restoring {messages}.", values), t("Restored {messages}.", values)],
		restore_priorities: [
			t("Giving {messages} the old priority.", values),
			t("Gave {messages} the old priority.", values),
		],
		replay: [
			t("Replaying {messages} to {to}.", values),
			t("Replayed {messages} to {to}.", values),
		],
	};
	return sentences[job.action][job.state === "running" ? 0 : 1];
}

/**
 * Navigates to a destination's page, unless it is open, and shows the job's notice there.
 * @param {DestinationRef} destination
 * @param {Job} job
 * @returns {void}
 */
export function showJob(destination, job) {
	if (location.hash.split("?")[0] === destinationUrl(destination)) changeQuery({ job: job.id });
	else location.hash = `${destinationUrl(destination)}?job=${job.id}`;
}

/**
 * @param {{job: Job, isUndoable: boolean, onUndo?: (job: Job) => void}} props
 * @returns {View}
 */
export function JobButtons({ job, isUndoable, onUndo }) {
	if (job.state === "running") {
		return html`<${ActionButton} action=${actions.onJob(job.id, "cancel")}>${t("Cancel job")}<//>`;
	}
	if (!isUndoable) return null;
	// A purge of retained messages needs rights on its topics, which the dry run checks.
	const subject = isRetainedQueue(job.from) && job.filter.topics ? null : job.from;
	return html`
		<${DialogButton} dialog=${UndoDialog} destination=${subject} job=${job} onStart=${onUndo}>
			${t("Undo…")}
		<//>
	`;
}

/**
 * @param {Job} job
 * @returns {number} the number of messages that the job has processed or skipped
 */
function progressOf(job) {
	return Object.values(job.skipped).reduce((sum, n) => sum + n, job.done);
}

/**
 * A job's latest state, from a fetch or from an event, whichever is further on. Events keep
 * arriving while a fetch waits for a failed node.
 * @param {string} id
 * @returns {Job | undefined}
 */
function useJob(id) {
	/** @type {{data?: Job}} */
	const { data: fetched } = useLive(`jobs/${encodeURIComponent(id)}`);
	const [pushed, setPushed] = useState(/** @type {Job | undefined} */ (undefined));
	useEffect(() => listen("job", (/** @type {Job} */ job) => job.id === id && setPushed(job)), [id]);
	if (!fetched || !pushed) return fetched ?? pushed;
	const isAhead = pushed.state !== "running" || progressOf(pushed) > progressOf(fetched);
	return fetched.state === "running" && isAhead ? pushed : fetched;
}

/**
 * A progress bar, or a warning if the job has stalled, as when its node has failed.
 * @param {{job: Job}} props
 * @returns {View}
 */
export function JobProgress({ job }) {
	const progress = progressOf(job);
	const isActive = job.state === "running" && !job.counting;
	const [stall, setStall] = useState(/** @type {{at: number, since: string} | null} */ (null));
	useEffect(() => {
		const since = new Date().toJSON();
		if (!isActive) return undefined;
		const timer = setTimeout(() => setStall({ at: progress, since }), STALLED_AFTER_MS);
		return () => clearTimeout(timer);
	}, [isActive, progress]);
	if (!isActive) return null;
	if (stall?.at !== progress) {
		return html`<progress aria-label=${t("Progress")} max=${job.matched} value=${progress} />`;
	}
	return html`
		<p class="notice warn full-width" role="status">
			${t(
				"No progress has been reported since {time}. A job goes on by itself after a restart or a takeover.",
				{ time: time(stall.since) },
			)}
		</p>
	`;
}

/**
 * @param {{id: string, describe?: (job: Job) => View, onDismiss?: () => void}} props `describe`
 *     gives a line below the result
 * @returns {View}
 */
export function JobNotice({ id, describe, onDismiss }) {
	const job = useJob(id);
	const canUndo = useUndoCheck(job?.trash && job.state !== "running" ? [job.action] : []);
	useEffect(refresh, [job?.state]);
	if (!job) return null;
	const dismiss = () => {
		onDismiss?.();
		changeQuery({ job: null });
	};
	const tone = { running: "info", done: "good", failed: "bad", cancelled: "warn" }[job.state];
	return html`
		<div class="notice row ${tone}">
			<p class="grow" role="status">
				<strong>${job.state === "cancelled" && `${t("Cancelled.")} `}${outcomeText(job)}</strong>
				${" "}${skippedText(job)} ${brokerText(job.failure)}
				${job.permanent && ` ${t("This cannot be undone.")}`}
				${describe && html`<br />${describe(job)}`}
			</p>
			<${JobButtons}
				job=${job}
				isUndoable=${canUndo(job)}
				onUndo=${(/** @type {Job} */ undo) => changeQuery({ job: undo.id })}
			/>
			${job.state !== "running" &&
			html`<button type="button" onClick=${dismiss}>${t("Dismiss")}</button>`}
			<${JobProgress} job=${job} />
		</div>
	`;
}

/**
 * Shows the job that is running on a destination, or else the job in the URL. A job that was shown
 * running stays when it ends, so that its result can be read.
 * @param {{running: string | null, inUrl?: string}} props
 * @returns {View}
 */
export function DestinationJobNotice({ running, inUrl }) {
	const [id, setId] = useState(running ?? inUrl);
	useEffect(() => setId(inUrl ?? running ?? undefined), [inUrl]);
	useEffect(() => setId((last) => running ?? last), [running]);
	return id && html`<${JobNotice} key=${id} id=${id} onDismiss=${() => setId(undefined)} />`;
}
