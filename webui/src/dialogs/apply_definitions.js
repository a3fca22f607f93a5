/**
 * The dialog that applies a file of definitions, or ActiveMQ's configuration, after a dry run that
 * shows the differences.
 */

import { useEffect, useState } from "preact/hooks";
import { Snippet } from "../components/copy_as.js";
import { Dialog } from "../components/dialog.js";
import { Choice, Field } from "../components/fields.js";
import { useFileField } from "../components/file_field.js";
import { Badge, Preview } from "../components/notices.js";
import { actions, perform } from "../lib/actions.js";
import { attributeText } from "../lib/attributes.js";
import { count } from "../lib/format.js";
import { usePreview } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { fileIdentity } from "../lib/idempotency.js";
import { label, t } from "../lib/language.js";
import { asCommand } from "../lib/shell_commands.js";
import { conversionReport, convert, useIsXml } from "./conversion_report.js";
import { recountIfChanged } from "./job.js";

const SHOWN_DIFFERENCES = 1000;
const CONVERTED_FILE = "definitions.json";

/**
 * @param {Grant[] | null} grants
 * @returns {string}
 */
function grantsText(grants) {
	if (!grants) return t("Every destination");
	const texts = grants.map(({ pattern, type, rights = [] }) => {
		const where = type && type !== "both" ? `${label(type)} ${pattern}` : pattern;
		return rights.length ? `${where} (${rights.map(label).join(", ")})` : where;
	});
	return texts.join("; ") || t("none");
}

/**
 * @param {string} name of what has changed
 * @param {any} value
 * @returns {string}
 */
function sideText(name, value) {
	if (value === undefined) return t("not set");
	return name === "grants" ? grantsText(value) : attributeText(value) || t("none");
}

/**
 * @param {Change} change
 * @param {boolean} created
 * @returns {string}
 */
function changeText({ name, before, after }, created) {
	// A former password is never known.
	const hasBefore = !created && name !== "password";
	return `${hasBefore ? `${sideText(name, before)} → ` : ""}${sideText(name, after)}`;
}

/**
 * @param {{differences: Difference[], dry_run: boolean}} report
 * @returns {View}
 */
function differencesText({ differences, dry_run: dryRun }) {
	const n = count(differences.length);
	const unlisted = differences.length - SHOWN_DIFFERENCES;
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
										: ${changeText(change, created)}
									</div>
								`,
							)}
						</li>
					`,
				)}
			</ul>
			${unlisted > 0 && html`<p>${t("{n} more are not listed.", { n: count(unlisted) })}</p>`}
		</div>
	`;
}

/**
 * Converts the file if it is ActiveMQ's XML.
 * @param {File | undefined} file
 * @returns {{document?: File | Definitions, name?: string, inputs: unknown[], view: View}}
 *     `document` is what to apply, once that is known, and `inputs` identifies it
 */
function useDocument(file) {
	const isXml = useIsXml(file);
	const [properties, setProperties] = useState(/** @type {File[]} */ ([]));
	const inputs = file ? [file, ...properties].map(fileIdentity) : [];
	const conversion = usePreview(isXml ? inputs : null, (signal) =>
		convert(/** @type {File} */ (file), properties, signal),
	);
	// The field is made anew for each file, and starts empty.
	useEffect(() => setProperties([]), [file]);
	if (!file || isXml === undefined) return { inputs, view: null };
	if (!isXml) return { document: file, name: file.name, inputs, view: null };

	const choose = (/** @type {{target: HTMLInputElement}} */ { target }) =>
		setProperties([...(target.files ?? [])]);
	const command = asCommand({
		method: "POST",
		path: "definitions/convert",
		command: "definitions convert",
		operands: [file.name],
		options: { properties: properties.map(({ name }) => name) },
		output: CONVERTED_FILE,
	});
	const view = html`
		<${Field}
			type="file"
			multiple
			label=${t("Property files")}
			hint=${t("Optional. Those with placeholders, users.properties and groups.properties.")}
			set=${() => {}}
			onChange=${choose}
		/>
		<${Preview} preview=${conversion} show=${conversionReport} />
		<details>
			<summary>${t("The conversion as a command")}</summary>
			<${Snippet} title=${t("Copy as a command")} text=${command} />
		</details>
	`;
	return { document: conversion.data?.definitions, name: CONVERTED_FILE, inputs, view };
}

/**
 * @param {{onClose: () => void}} props
 * @returns {View}
 */
export function ApplyDefinitionsDialog({ onClose }) {
	const { file, field, explain } = useFileField(
		t("Definitions, or an activemq.xml. All of it is applied, or none. Nothing is deleted."),
	);
	const { document, name, inputs, view } = useDocument(file);
	const [replace, setReplace] = useState(false);
	const [outdated, setOutdated] = useState(0);
	const action = name ? actions.applyDefinitions(name, replace) : null;
	/** @type {typeof perform} */
	const send = (it, more) => perform(it, { ...more, body: document }).catch(explain);
	/** @type {import("../lib/hooks.js").Live<{differences: Difference[], digest: string}>} */
	const preview = usePreview(document ? [inputs, replace, outdated] : null, (signal) =>
		send(/** @type {Action} */ (action), { query: { dry_run: true }, signal }),
	);
	const submit = (/** @type {Action} */ it) =>
		send(it, { query: { expect_digest: preview.data?.digest } }).catch(
			recountIfChanged(() => setOutdated(outdated + 1)),
		);

	return html`
		<${Dialog}
			title=${t("Apply definitions")}
			submitLabel=${t("Apply")}
			action=${() => action}
			submit=${submit}
			renderResult=${differencesText}
			ready=${Boolean(preview.data?.differences.length)}
			onClose=${onClose}
		>
			${field}
			${view}
			<${Choice}
				label=${t("Replace attributes")}
				hint=${t("Those that the file leaves out are no longer set.")}
				checked=${replace}
				set=${setReplace}
			/>
			${document && html`<${Preview} preview=${preview} show=${differencesText} />`}
		<//>
	`;
}
