/**
 * The dialog that imports messages after a dry run. An interrupted import resumes where it stopped.
 */

import { useRef, useState } from "preact/hooks";
import { Dialog } from "../components/dialog.js";
import { Choice } from "../components/fields.js";
import { useFileField } from "../components/file_field.js";
import { Preview } from "../components/notices.js";
import { actions } from "../lib/actions.js";
import {
	call,
	destinationPath,
	KEY_HEADER,
	Problem,
	UnansweredChange,
	upload,
	withQuery,
} from "../lib/api.js";
import { brokerText } from "../lib/broker_text.js";
import { count, messageCount } from "../lib/format.js";
import { useLive, usePreview } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { fileIdentity } from "../lib/idempotency.js";
import { importKey } from "../lib/import_keys.js";
import { t } from "../lib/language.js";

/** @type {ImportProgress} */
const NOT_BEGUN = { line: 0, imported: 0, finished: false };

/**
 * @param {Import} report
 * @returns {View}
 */
function skippedLines({ skipped, bad_lines: badLines }) {
	return html`
		${skipped > 0 && html`<p>${t("Lines skipped: {n}.", { n: count(skipped) })}</p>`}
		${badLines.map(
			({ line, detail }) =>
				html`<p>${t("Line {line}: {detail}", { line, detail: brokerText(detail) })}</p>`,
		)}
	`;
}

/**
 * @param {Import} report of a dry run
 * @param {ImportProgress} [earlier]
 * @returns {View}
 */
function dryRunSummary(report, earlier) {
	const messages = messageCount(Math.max(report.imported - (earlier?.imported ?? 0), 0));
	return html`
		<div class="notice ${report.skipped ? "warn" : "info"}">
			<strong>${t("{messages} will be imported.", { messages })}</strong>
			${earlier?.line
				? html`
						<p>
							${t("Lines 1 to {line} were imported earlier, and will be passed over.", {
								line: count(earlier.line),
							})}
						</p>
					`
				: null}
			${skippedLines(report)}
		</div>
	`;
}

/**
 * @param {Import} report
 * @returns {View}
 */
function outcome(report) {
	const { imported, kept = 0, unrouted = 0, evicted = 0, displaced = 0 } = report;
	const messages = messageCount(imported);
	const losses = [
		unrouted && t("Taken by no subscription: {n}.", { n: count(unrouted) }),
		evicted && t("Removed again to keep within a limit: {n}.", { n: count(evicted) }),
		displaced && t("Other messages removed to make room: {n}.", { n: count(displaced) }),
	].filter(Boolean);
	return html`
		<div class="notice ${report.skipped || losses.length ? "warn" : "good"}">
			<strong>
				${kept === imported
					? t("Imported {messages}.", { messages })
					: t("Kept {kept} of {messages}.", { kept: count(kept), messages })}
			</strong>
			${losses.map((loss) => html`<p>${loss}</p>`)} ${skippedLines(report)}
		</div>
	`;
}

/**
 * Asks how far an import got. The broker responds once the import has ended, so the counts are
 * final.
 * @param {DestinationRef} destination
 * @param {string} key
 * @returns {Promise<ImportProgress>}
 */
function readProgress(destination, key) {
	return call("GET", destinationPath(destination, "/import"), { headers: { [KEY_HEADER]: key } });
}

/**
 * @param {ImportProgress} progress
 * @returns {Problem}
 */
function cancellation({ line, imported }) {
	const values = { line: count(line), messages: messageCount(imported) };
	return new Problem(
		"cancelled",
		line
			? t("Cancelled after line {line}, with {messages} imported. Press Import to go on.", values)
			: t("Cancelled. Nothing was imported."),
	);
}

/**
 * @param {DestinationRef} destination
 * @param {File} file
 * @param {AbortSignal} cancel
 * @param {(key: string) => Promise<Import>} send
 * @returns {Promise<Import>}
 */
async function runImport(destination, file, cancel, send) {
	const key = importKey(destination, file);
	try {
		const report = await send(key.obtain());
		key.forget();
		return report;
	} catch (problem) {
		if (cancel.aborted) throw cancellation(await readProgress(destination, key.obtain()));
		const { code } = /** @type {Problem} */ (problem);
		if (code === "unreachable") throw new UnansweredChange();
		if (code !== "other_lines") throw problem;
		key.forget();
		throw new Problem(
			"other_file",
			t(
				"An interrupted import of this name had other lines, so nothing was imported. Press Import to import all of this file.",
			),
		);
	}
}

/**
 * Fetches the progress of an interrupted import of the file, and offers to start over.
 * @param {DestinationRef} destination
 * @param {File | null | undefined} file
 * @returns {import("../lib/hooks.js").Live<ImportProgress> & {choice: View, beforeAttempt: () =>
 *     void, afterAttempt: () => void}} `data` is the part that the next attempt will skip
 */
function useEarlierImport(destination, file) {
	const [attempts, setAttempts] = useState(0);
	const [startsOver, setStartsOver] = useState(false);
	const stored = file ? importKey(destination, file) : null;
	const { data, problem } = usePreview(file ? [file.name, attempts] : null, async () => {
		const key = stored?.find();
		return key ? readProgress(destination, key) : NOT_BEGUN;
	});
	const choice = html`
		<${Choice}
			label=${t("Start over")}
			hint=${t("Imports the earlier lines again, as is needed after their messages were deleted.")}
			checked=${startsOver}
			set=${setStartsOver}
		/>
	`;
	return {
		data: data && startsOver ? NOT_BEGUN : data,
		problem,
		choice: data?.line ? choice : null,
		beforeAttempt: () => {
			if (startsOver) stored?.forget();
		},
		afterAttempt: () => {
			setStartsOver(false);
			setAttempts((before) => before + 1);
		},
	};
}

/**
 * @param {{destination: DestinationRef, onClose: () => void}} props
 * @returns {View}
 */
export function ImportDialog({ destination, onClose }) {
	const { file, field, explain } = useFileField(t("JSON Lines, as an export gives it."));
	const [skipBad, setSkipBad] = useState(false);
	const [inBatches, setInBatches] = useState(false);
	const [sent, setSent] = useState(/** @type {number | null} */ (null));
	const earlier = useEarlierImport(destination, file);
	const cancel = useRef(new AbortController());
	/** @type {import("../lib/hooks.js").Live<DestinationStatus>} */
	const target = useLive(destinationPath(destination));
	const action = file
		? actions.importMessages(destination, file.name, { skip_bad: skipBad, in_batches: inBatches })
		: null;
	/** @type {(path: string, signal: AbortSignal, key?: string) => Promise<Import>} */
	const post = (path, signal, key) =>
		upload(path, /** @type {File} */ (file), { signal, key, onProgress: setSent })
			.catch(explain)
			.finally(() => setSent(null));
	const isPaused = ["paused", "producers_paused"].includes(target.data?.state ?? "");
	const preview = usePreview(file ? [fileIdentity(file), skipBad, isPaused] : null, (signal) =>
		post(withQuery(action?.path ?? "", { dry_run: true }), signal),
	);
	/** @type {(action: Action, closed: AbortSignal) => Promise<unknown>} */
	const submit = ({ path }, closed) => {
		const { signal } = (cancel.current = new AbortController());
		earlier.beforeAttempt();
		return runImport(destination, /** @type {File} */ (file), signal, (key) =>
			post(path, AbortSignal.any([signal, closed]), key),
		).finally(earlier.afterAttempt);
	};

	return html`
		<${Dialog}
			title=${t("Import messages into {destination}", { destination: destination.name })}
			submitLabel=${t("Import")}
			action=${() => action}
			submit=${submit}
			onInterrupt=${() => cancel.current.abort()}
			renderResult=${outcome}
			ready=${Boolean(preview.data?.imported && (earlier.data || earlier.problem))}
			onClose=${onClose}
		>
			${field}
			<${Choice}
				label=${t("Skip bad lines")}
				hint=${t("Otherwise one bad line means that nothing is imported.")}
				checked=${skipBad}
				set=${setSkipBad}
			/>
			<${Choice}
				label=${t("Import in batches")}
				hint=${t("For a very large file. If it is interrupted, it can go on from there.")}
				checked=${inBatches}
				set=${setInBatches}
			/>
			${earlier.choice}
			${file &&
			html`
				<${Preview}
					preview=${earlier.data || preview.problem ? preview : earlier}
					show=${(/** @type {Import} */ report) => dryRunSummary(report, earlier.data)}
				/>
			`}
			${sent !== null &&
			html`<progress aria-label=${t("Progress")} max=${file?.size} value=${sent} />`}
		<//>
	`;
}
