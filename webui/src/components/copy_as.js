/** Shows an action as a curl line and as a command, each with a button that copies it. */

import { useRef, useState } from "preact/hooks";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { currentSession } from "../lib/rights.js";
import { asCommand, asCurl } from "../lib/shell_commands.js";

/**
 * @param {{title: string, text: string}} props
 * @returns {View}
 */
export function Snippet({ title, text }) {
	const [copied, setCopied] = useState("");
	const shown = useRef(/** @type {HTMLElement | null} */ (null));
	// navigator.clipboard exists only over HTTPS and on loopback, so execCommand() is tried first.
	const copy = async () => {
		if (shown.current) getSelection()?.selectAllChildren(shown.current);
		if (!document.execCommand("copy")) await navigator.clipboard.writeText(text);
		setCopied(text);
	};
	return html`
		<div class="snippet">
			<pre ref=${shown} tabindex="0" role="group" aria-label=${title}>${text}</pre>
			<button type="button" onClick=${copy}>${copied === text ? t("Copied") : title}</button>
		</div>
	`;
}

/**
 * @param {{action: Action}} props
 * @returns {View}
 */
export function CopyAs({ action }) {
	return html`
		<div class="stack">
			${action.command &&
			html`<${Snippet} title=${t("Copy as a command")} text=${asCommand(action)} />`}
			<${Snippet}
				title=${t("Copy as curl")}
				text=${asCurl(action, currentSession().user)}
			/>
		</div>
	`;
}
