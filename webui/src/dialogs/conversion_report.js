/** Converts ActiveMQ's configuration for the dialog of definitions, and shows the report. */

import { useEffect, useState } from "preact/hooks";
import { Snippet } from "../components/copy_as.js";
import { call, Problem } from "../lib/api.js";
import { brokerText, catalogues } from "../lib/broker_text.js";
import { count } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";

const SNIFFED_BYTES = 1024;
const SHOWN_NOTES = 500;

/**
 * Tells XML from JSON by the first bracket, which works in UTF-16 and after a byte order mark too.
 * @param {File | undefined} file
 * @returns {boolean | undefined} undefined without a file, and until the file has been read
 */
export function useIsXml(file) {
	const [known, setKnown] = useState(/** @type {{file?: File, isXml?: boolean}} */ ({}));
	useEffect(() => {
		let isCurrent = true;
		file
			?.slice(0, SNIFFED_BYTES)
			.text()
			.catch(() => "")
			.then((text) => isCurrent && setKnown({ file, isXml: /^[^{[]*</.test(text) }));
		return () => {
			isCurrent = false;
		};
	}, [file]);
	return known.file === file ? known.isXml : undefined;
}

/**
 * @param {File} file
 * @returns {Promise<string>}
 */
function base64Of(file) {
	return new Promise((resolve, reject) => {
		const reader = new FileReader();
		reader.onload = () => resolve(String(reader.result).split(";base64,")[1] ?? "");
		reader.onerror = () => {
			const text = t("The file has changed or gone since it was chosen. Choose it again.");
			reject(new Problem("file_changed", text));
		};
		reader.readAsDataURL(file);
	});
}

/**
 * @param {File} configuration
 * @param {File[]} propertyFiles
 * @param {AbortSignal} signal
 * @returns {Promise<Conversion>}
 */
export async function convert(configuration, propertyFiles, signal) {
	const properties = await Promise.all(
		propertyFiles.map(async (file) => ({ name: file.name, content: await base64Of(file) })),
	);
	const body = { configuration: await base64Of(configuration), properties };
	return call("POST", "definitions/convert", { body, signal });
}

/**
 * @param {{title: string, notes: Note[], open?: boolean}} props
 * @returns {View}
 */
function NoteList({ title, notes, open }) {
	const unlisted = notes.length - SHOWN_NOTES;
	if (!notes.length) return null;
	return html`
		<details open=${open}>
			<summary>${title} (${count(notes.length)})</summary>
			<ul class="differences" tabindex="0" aria-label=${title}>
				${notes.slice(0, SHOWN_NOTES).map(
					({ line, subject, detail, template, arguments: values }) => html`
						<li>
							<strong>${t("Line {n}", { n: line })}</strong>
							${" "}
							<code>${subject}</code>
							<div>${catalogues?.messages.translate(template, values) ?? brokerText(detail)}</div>
						</li>
					`,
				)}
			</ul>
			${unlisted > 0 && html`<p>${t("{n} more are not listed.", { n: count(unlisted) })}</p>`}
		</details>
	`;
}

/**
 * @param {Conversion} conversion
 * @returns {View}
 */
export function conversionReport({ settings, notes }) {
	const lines = Object.entries(settings).map(([key, value]) => `${key} = ${value}`);
	const ofKind = (/** @type {NoteKind} */ wanted) => notes.filter(({ kind }) => kind === wanted);
	return html`
		<div class="stack">
			${lines.length > 0 &&
			html`
				<p>${t("Applying changes no setting. These match the file, so set them yourself:")}</p>
				<${Snippet} title=${t("Copy the settings")} text=${lines.join("\n")} />
			`}
			<${NoteList} title=${t("Not carried over")} notes=${ofKind("omitted")} open />
			<${NoteList} title=${t("Carried over with a difference")} notes=${ofKind("changed")} open />
			<${NoteList} title=${t("Not needed")} notes=${ofKind("unneeded")} />
		</div>
	`;
}
