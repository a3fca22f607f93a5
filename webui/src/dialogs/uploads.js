/** Imports messages, and applies definitions. Each first tries the file as a dry run. */

import { useState } from "preact/hooks";
import { actions, perform } from "../lib/actions.js";
import { upload, withQuery } from "../lib/api.js";
import { attributeText } from "../lib/attributes.js";
import { count, messageCount } from "../lib/format.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { usePreview } from "../lib/requests.js";
import { Dialog } from "../parts/dialog.js";
import { Choice, FileField } from "../parts/fields.js";
import { Badge, Preview } from "../parts/notices.js";

/**
 * @param {File | undefined} file
 * @param {unknown} manner
 * @returns {unknown}
 */
function keyOf(file, manner) {
	return file ? [file.name, file.size, file.lastModified, manner] : null;
}

/**
 * @param {ImportReport} report
 * @returns {View}
 */
function importText({ imported, skipped, dry_run: dryRun, bad_lines: badLines }) {
	const messages = messageCount(imported);
	return html`
		<div class="notice ${skipped ? "warn" : dryRun ? "info" : "good"}">
			<strong>
				${dryRun
					? t("{messages} will be imported.", { messages })
					: t("Imported {messages}.", { messages })}
			</strong>
			${" "} ${skipped > 0 && t("Lines skipped: {n}.", { n: count(skipped) })}
			${badLines.map(
				({ line, detail }) => html`<p>${t("Line {line}: {detail}", { line, detail })}</p>`,
			)}
		</div>
	`;
}

/**
 * @param {{place: Place, onClose: () => void}} props
 * @returns {View}
 */
export function ImportDialog({ place, onClose }) {
	const [file, setFile] = useState(/** @type {File | undefined} */ (undefined));
	const [skipBad, setSkipBad] = useState(false);
	const [inBatches, setInBatches] = useState(false);
	const [sent, setSent] = useState(/** @type {number | null} */ (null));
	const action = file
		? actions.importMessages(place, file.name, { skip_bad: skipBad, in_batches: inBatches })
		: null;
	/** @type {(path: string, signal: AbortSignal) => Promise<ImportReport>} */
	const post = (path, signal) =>
		upload(path, /** @type {File} */ (file), signal, setSent).finally(() => setSent(null));
	const preview = usePreview(keyOf(file, skipBad), (signal) =>
		post(withQuery(action?.path ?? "", { dry_run: true }), signal),
	);
	/** @type {(action: Action, signal: AbortSignal) => Promise<unknown>} */
	const submit = ({ path }, signal) => post(path, signal);

	return html`
		<${Dialog}
			title=${t("Import messages into {place}", { place: place.name })}
			verb=${t("Import")}
			action=${() => action}
			submit=${submit}
			outcome=${importText}
			ready=${Boolean(preview.data?.imported)}
			onClose=${onClose}
		>
			<${FileField}
				label=${t("File")}
				hint=${t("JSON Lines, as an export gives it.")}
				set=${setFile}
			/>
			<${Choice}
				label=${t("Skip bad lines")}
				hint=${t("Otherwise one bad line means that nothing is imported.")}
				checked=${skipBad}
				set=${setSkipBad}
			/>
			<${Choice}
				label=${t("Import in batches")}
				hint=${t("For a very large file. If it is interrupted, what has come stays.")}
				checked=${inBatches}
				set=${setInBatches}
			/>
			${file && html`<${Preview} preview=${preview} show=${importText} />`}
			${sent !== null &&
			html`<progress aria-label=${t("Progress")} max=${file?.size} value=${sent} />`}
		<//>
	`;
}

const SHOWN_DIFFERENCES = 200;

/**
 * @param {AttributeValue | undefined} value
 * @returns {string}
 */
function sideText(value) {
	return value === undefined ? t("not set") : attributeText(value) || t("none");
}

/**
 * @param {{differences: Difference[], dry_run: boolean}} report
 * @returns {View}
 */
function differencesText({ differences, dry_run: dryRun }) {
	const n = count(differences.length);
	if (!differences.length) {
		return html`<p class="notice good">${t("The broker already matches the file.")}</p>`;
	}
	return html`
		<div class="stack">
			<p class="notice ${dryRun ? "info" : "good"}">
				<strong>
					${dryRun
						? t("Definitions to change: {n}.", { n })
						: t("Definitions changed: {n}.", { n })}
				</strong>
			</p>
			<ul class="differences" tabindex="0">
				${differences.slice(0, SHOWN_DIFFERENCES).map(
					({ kind, name, created, changes }) => html`
						<li>
							<${Badge}
								state=${created ? "create" : "configure"}
								tone=${created ? "good" : "warn"}
							/>
							${" "}${label(kind)}${" "}
							<strong>${name}</strong>
							${changes.map(
								(change) => html`
									<div>
										<code>${change.name}</code>
										: ${!created && `${sideText(change.before)} → `}${sideText(change.after)}
									</div>
								`,
							)}
						</li>
					`,
				)}
			</ul>
		</div>
	`;
}

/**
 * @param {{onClose: () => void}} props
 * @returns {View}
 */
export function ApplyDefinitionsDialog({ onClose }) {
	const [file, setFile] = useState(/** @type {File | undefined} */ (undefined));
	const [replace, setReplace] = useState(false);
	const action = file ? actions.applyDefinitions(file.name, replace) : null;
	/** @type {import("../lib/requests.js").Live<{differences: Difference[]}>} */
	const preview = usePreview(keyOf(file, replace), (signal) =>
		perform(/** @type {Action} */ (action), { body: file, query: { dry_run: true }, signal }),
	);
	const submit = (/** @type {Action} */ it) => perform(it, { body: file });

	return html`
		<${Dialog}
			title=${t("Apply definitions")}
			verb=${t("Apply")}
			action=${() => action}
			submit=${submit}
			outcome=${differencesText}
			ready=${Boolean(preview.data?.differences.length)}
			onClose=${onClose}
		>
			<${FileField}
				label=${t("File")}
				hint=${t("All of it is applied, or none. Nothing is deleted.")}
				set=${setFile}
			/>
			<${Choice}
				label=${t("Replace attributes")}
				hint=${t("Those that the file leaves out are no longer set.")}
				checked=${replace}
				set=${setReplace}
			/>
			${file && html`<${Preview} preview=${preview} show=${differencesText} />`}
		<//>
	`;
}
