/** What the dialogs of bulk operations share: which messages, a preview of the count, the start. */

import { useEffect, useMemo, useState } from "preact/hooks";
import { call, placePath } from "../lib/api.js";
import { counted, label } from "../lib/format.js";
import { html } from "../lib/html.js";
import { Dialog } from "../parts/dialog.js";
import { Choice, Field, TYPING_PAUSE_MS } from "../parts/fields.js";
import { skippedText } from "../parts/job.js";

/**
 * @typedef {object} JobProps
 * @property {Place} place
 * @property {Filter} filter
 * @property {(job: Job) => void} onStart
 * @property {() => void} onClose
 *
 * @typedef {{job?: Job, problem?: import("../lib/api.js").Problem}} Preview
 */

const PREVIEW_WAIT_SECONDS = 600;

/**
 * The dry run of exactly this request, or nothing while that is still being counted.
 * @param {string} path
 * @param {object | null} request
 * @param {number} revision a new one counts again
 * @returns {Preview}
 */
function usePreview(path, request, revision) {
	const [preview, setPreview] = useState(/** @type {Preview & {key?: string}} */ ({}));
	const key = JSON.stringify([path, request, revision]);
	useEffect(() => {
		if (!request) return undefined;
		const asking = new AbortController();
		const { signal } = asking;
		const ask = () =>
			call("POST", path, { body: { ...request, dry_run: true }, signal }).then(
				(job) => setPreview({ key, job }),
				(problem) => signal.aborted || setPreview({ key, problem }),
			);
		const timer = setTimeout(ask, TYPING_PAUSE_MS);
		return () => {
			clearTimeout(timer);
			asking.abort();
		};
	}, [key]);
	return preview.key === key ? preview : {};
}

/**
 * @param {{preview: Preview, outcome: string, remedy?: View}} props
 * @returns {View}
 */
function PreviewText({ preview: { job, problem }, outcome, remedy }) {
	if (problem) {
		return html`<div class="notice bad row"><p class="grow">${problem.message}</p>${remedy}</div>`;
	}
	if (!job) return html`<p class="notice">Counting…</p>`;
	if (!job.matched) return html`<p class="notice warn">No message matches.</p>`;
	const skipped = skippedText(job);
	const closed = job.connections?.length;
	return html`<p class="notice info">
		<strong>${counted(job.done, "message")} will ${outcome}.</strong>
		${skipped && ` Skipped: ${skipped}.`}
		${closed ? ` ${counted(closed, "connection")} will be closed.` : ""}
	</p>`;
}

/**
 * @param {{filter: Filter, set: (filter: Filter) => void}} props
 * @returns {View}
 */
function Selection({ filter, set }) {
	if (filter.ids) return html`<p>${counted(filter.ids.length, "message")} selected.</p>`;
	const parts = [
		filter.text && `the body contains “${filter.text}”`,
		filter.states && `the state is ${filter.states.map(label).join(" or ").toLowerCase()}`,
		filter.kinds && `the kind is ${filter.kinds.join(" or ")}`,
	].filter(Boolean);
	return html`<${Field}
		label="Selector"
		class="mono"
		placeholder="All messages"
		hint=${parts.length ? `Only where ${parts.join(" and ")}.` : "Such as region = 'east'"}
		value=${filter.selector ?? ""}
		set=${(/** @type {string} */ selector) => set({ ...filter, selector })}
	/>`;
}

/** @returns {string} */
function randomKey() {
	return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/**
 * The button works only once the preview has shown what it will do.
 * @param {JobProps & {action: string, title: string, verb: string, outcome: string,
 *     danger?: boolean, fields: object | null, unready?: string, revision?: number,
 *     remedy?: (code: string) => View, children?: View}} props `fields` are the action's own;
 *     while they are null, `unready` says what is missing
 * @returns {View}
 */
export function JobDialog(props) {
	const { place, action, fields, outcome, children, onStart } = props;
	const [filter, setFilter] = useState(props.filter);
	const [release, setRelease] = useState(false);
	const [rate, setRate] = useState("");
	const request = fields && { ...fields, filter, release };
	const previewPath = placePath(place, `/${action}`, { wait: PREVIEW_WAIT_SECONDS });
	const preview = usePreview(previewPath, request, props.revision ?? 0);
	// Pressing again after a lost answer must not start a second job.
	const key = useMemo(randomKey, [JSON.stringify(request), rate]);
	const submit = () =>
		call("POST", placePath(place, `/${action}`, { wait: 0.3 }), {
			body: { ...request, rate: rate ? Number(rate) : null },
			headers: { "Idempotency-Key": key },
		}).then(onStart);
	const remedy = preview.problem && props.remedy?.(preview.problem.code);

	return html`<${Dialog} ...${props} ready=${Boolean(preview.job?.done)} submit=${submit}>
		${children}
		<${Selection} filter=${filter} set=${setFilter} />
		<details>
			<summary>More options</summary>
			<div class="stack">
				<${Choice}
					label="Take messages back from consumers"
					hint="Closes the connections that hold any of these messages."
					checked=${release}
					set=${setRelease}
				/>
				<${Field}
					label="Messages a second"
					type="number"
					min="1"
					placeholder="As fast as possible"
					value=${rate}
					set=${setRate}
				/>
			</div>
		</details>
		<div role="status">
			${fields
				? html`<${PreviewText} preview=${preview} outcome=${outcome} remedy=${remedy} />`
				: html`<p class="notice">${props.unready}</p>`}
		</div>
	<//>`;
}
