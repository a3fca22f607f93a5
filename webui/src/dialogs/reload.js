/** The dialog that makes the broker reload its settings and certificates. */

import { Dialog, DialogButton } from "../components/dialog.js";
import { actions } from "../lib/actions.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";

/**
 * @param {{keys: string}} props
 * @returns {View}
 */
export function OverriddenNotice({ keys }) {
	return html`
		<p class="notice warn">
			${t("The configured values of these are not used, since others are stored: {keys}", { keys })}
		</p>
	`;
}

/**
 * @param {{keys: string}} props
 * @returns {View}
 */
export function RestartNotice({ keys }) {
	return html`<p class="notice warn">${t("These change only at a restart: {keys}", { keys })}</p>`;
}

/**
 * @param {{changed: string[], needs_restart: string[], overridden: string[]}} report
 * @returns {View}
 */
function outcomeOf({ changed, needs_restart: waiting, overridden }) {
	return html`
		<div class="stack">
			<p class="notice info">
				${changed.length
					? t("Reloaded. These have changed: {keys}", { keys: changed.join(", ") })
					: t("Reloaded.")}
			</p>
			${waiting.length > 0 && html`<${RestartNotice} keys=${waiting.join(", ")} />`}
			${overridden.length > 0 && html`<${OverriddenNotice} keys=${overridden.join(", ")} />`}
		</div>
	`;
}

/**
 * @param {{onClose: () => void}} props
 * @returns {View}
 */
function ReloadDialog({ onClose }) {
	return html`
		<${Dialog}
			title=${t("Reload settings and certificates")}
			submitLabel=${t("Reload")}
			action=${actions.reload}
			renderResult=${outcomeOf}
			onClose=${onClose}
		>
			<p>${t("No connection is dropped. Settings that are stored stay as they are.")}</p>
		<//>
	`;
}

/** @returns {View} */
export function ReloadButton() {
	return html`<${DialogButton} dialog=${ReloadDialog} needs="administer">${t("Reload…")}<//>`;
}
