/** The dialog that applies a file of definitions, after a dry run that shows the differences. */

import { useState } from "preact/hooks";
import { Dialog } from "../components/dialog.js";
import { Choice } from "../components/fields.js";
import { useFileField } from "../components/file_field.js";
import { Badge, Preview } from "../components/notices.js";
import { actions, perform } from "../lib/actions.js";
import { attributeText } from "../lib/attributes.js";
import { count } from "../lib/format.js";
import { usePreview } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { fileIdentity } from "../lib/idempotency.js";
import { label, t } from "../lib/language.js";
import { recountIfChanged } from "./job.js";

const SHOWN_DIFFERENCES = 1000;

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
										: ${!created && `${sideText(change.before)} → `}${sideText(change.after)}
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
 * @param {{onClose: () => void}} props
 * @returns {View}
 */
export function ApplyDefinitionsDialog({ onClose }) {
	const { file, field, explain } = useFileField(
		t("All of it is applied, or none. Nothing is deleted."),
	);
	const [replace, setReplace] = useState(false);
	const [outdated, setOutdated] = useState(0);
	const action = file ? actions.applyDefinitions(file.name, replace) : null;
	/** @type {typeof perform} */
	const send = (it, more) => perform(it, { ...more, body: file }).catch(explain);
	/** @type {import("../lib/hooks.js").Live<{differences: Difference[], digest: string}>} */
	const preview = usePreview(file ? [fileIdentity(file), replace, outdated] : null, (signal) =>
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
