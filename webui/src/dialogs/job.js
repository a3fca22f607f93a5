/** The base of the dialogs that start a job: the filter, a dry run as a preview, and the start. */

import { useState } from "preact/hooks";
import { Dialog } from "../components/dialog.js";
import { Choice, Field, SelectorInput } from "../components/fields.js";
import { skippedText } from "../components/job.js";
import { Preview } from "../components/notices.js";
import { perform } from "../lib/actions.js";
import { count, destinationName, firstLine, messageCount, time } from "../lib/format.js";
import { usePreview } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";

/**
 * @typedef {object} JobProps
 * @property {DestinationRef} destination
 * @property {Filter} filter
 * @property {(job: Job) => void} [onStart]
 * @property {() => void} onClose
 */

const PREVIEW_WAIT_SECONDS = 600;
const START_WAIT_SECONDS = 0.3;

/**
 * @param {Filter} filter
 * @returns {string[]} a phrase for each condition of the filter except its selector
 */
export function filterPhrases({ text, states, kinds, origin, cause, before, after, ...left }) {
	/** @param {string[]} words */
	const listOf = (words) => words.map((it) => label(it).toLowerCase()).join(t(", "));
	return [
		text && t("the body contains “{text}”", { text }),
		left.topics && t("the topic matches {topics}", { topics: left.topics }),
		states && t("the state is {state}", { state: listOf(states) }),
		kinds && t("the kind is {kind}", { kind: listOf(kinds) }),
		origin && t("it came from {origin}", { origin: destinationName(origin) }),
		cause && t("the cause is “{cause}”", { cause: firstLine(cause) }),
		after && t("it arrived after {time}", { time: time(after) }),
		before && t("it arrived before {time}", { time: time(before) }),
		left.left_after && t("it left after {time}", { time: time(left.left_after) }),
		left.left_before && t("it left before {time}", { time: time(left.left_before) }),
		left.left_by && t("it left as {way}", { way: listOf(left.left_by) }),
		left.consumer && t("{consumer} consumed it", { consumer: left.consumer }),
	].filter(Boolean);
}

/**
 * @param {{filter: Filter, problem?: Error, set: (filter: Filter) => void}} props
 * @returns {View}
 */
export function FilterField({ filter, problem, set }) {
	if (filter.ids) {
		return html`<p>${t("{messages} selected.", { messages: messageCount(filter.ids.length) })}</p>`;
	}
	const phrases = filterPhrases(filter);
	return html`
		<${Field}
			label=${t("Selector")}
			tag=${SelectorInput}
			problem=${problem}
			placeholder=${t("All messages")}
			hint=${phrases.length
				? t("Only where {conditions}.", { conditions: phrases.join(t(" and ")) })
				: t("Such as region = 'east'")}
			value=${filter.selector ?? ""}
			set=${(/** @type {string} */ selector) => set({ ...filter, selector: selector || undefined })}
		/>
	`;
}

/**
 * @param {() => void} recount
 * @returns {(problem: import("../lib/api.js").Problem) => never} an error handler that calls
 *     `recount` if the preview is out of date, and rethrows
 */
export function recountIfChanged(recount) {
	return (problem) => {
		if (problem.code === "changed") recount();
		throw problem;
	};
}

/**
 * @param {Job} job a dry run
 * @param {(messages: string) => string} previewText
 * @param {{noMatch?: string, runsIfEmpty?: boolean}} props
 * @returns {View}
 */
function dryRunSummary(job, previewText, { noMatch = t("No message matches."), runsIfEmpty }) {
	if (!job.matched) return html`<p class="notice ${runsIfEmpty ? "info" : "warn"}">${noMatch}</p>`;
	const closed = job.connections?.length;
	return html`
		<p class="notice info">
			<strong>${previewText(messageCount(job.done))}</strong>
			${" "}${skippedText(job)} ${closed
				? t("Connections to close: {n}.", { n: count(closed) })
				: ""}
		</p>
	`;
}

/**
 * The submit button is enabled once a dry run has shown what the job will do. The job is started
 * with the dry run's mark, so it spares messages that arrive later.
 * @param {{title: string, submitLabel: string, danger?: boolean, filter?: Filter, ignoresInFlight?:
 *     boolean, request: (fields: JobFields) => Action | null, previewText: (messages: string) =>
 *     string, unready?: string, noMatch?: string, runsIfEmpty?: boolean, revision?: number,
 *     remedy?: (code: string) => View, afterPreview?: View, onStart?: (job: Job) => void, onClose:
 *     () => void, children?: View}} props `unready` is shown while `request` returns null, and
 *     `noMatch` if the job has no message, when it can start only with `runsIfEmpty`;
 *     `ignoresInFlight` hides the option to take messages back from consumers; a new `revision`
 *     repeats the dry run
 * @returns {View}
 */
export function JobDialog({
	title,
	submitLabel,
	danger,
	request,
	previewText,
	onStart,
	onClose,
	...props
}) {
	const [filter, setFilter] = useState(props.filter);
	const [release, setRelease] = useState(false);
	const [rate, setRate] = useState("");
	const [recounts, setRecounts] = useState(0);
	const fields = { ...(filter && { filter }), ...(release && { release }) };
	const dryRun = request({ ...fields, dry_run: true });
	/** @type {import("../lib/hooks.js").Live<Job>} */
	const preview = usePreview(dryRun && [dryRun, props.revision, recounts], (signal) =>
		perform(/** @type {Action} */ (dryRun), { query: { wait: PREVIEW_WAIT_SECONDS }, signal }),
	);
	const mark = preview.data?.mark;
	const action = mark ? request({ ...fields, mark, ...(rate && { rate: Number(rate) }) }) : null;
	const submit = (/** @type {Action} */ it) =>
		perform(it, { query: { wait: START_WAIT_SECONDS } }).then(
			onStart,
			recountIfChanged(() => setRecounts(recounts + 1)),
		);

	return html`
		<${Dialog}
			...${{ title, submitLabel, danger, submit, onClose }}
			action=${() => action}
			ready=${Boolean(props.runsIfEmpty ? preview.data : preview.data?.done)}
		>
			${props.children}
			${filter &&
			html`<${FilterField} filter=${filter} problem=${preview.problem} set=${setFilter} />`}
			<details>
				<summary>${t("More options")}</summary>
				<div class="stack">
					${!props.ignoresInFlight &&
					html`
						<${Choice}
							label=${t("Take messages back from consumers")}
							hint=${t("Closes the connections that hold any of these messages.")}
							checked=${release}
							set=${setRelease}
						/>
					`}
					<${Field}
						label=${t("Messages a second")}
						type="number"
						min="1"
						placeholder=${t("As fast as possible")}
						value=${rate}
						set=${setRate}
					/>
				</div>
			</details>
			${dryRun
				? html`
						<${Preview}
							preview=${preview}
							show=${(/** @type {Job} */ job) => dryRunSummary(job, previewText, props)}
							remedy=${preview.problem && props.remedy?.(preview.problem.code)}
						/>
					`
				: html`<p class="notice">${props.unready}</p>`}
			${props.afterPreview}
		<//>
	`;
}
