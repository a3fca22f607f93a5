/** The dialogs that test and silence an alert. */

import { useState } from "preact/hooks";
import { Dialog } from "../components/dialog.js";
import { Field } from "../components/fields.js";
import { perform } from "../lib/actions.js";
import { alertActions } from "../lib/alert_actions.js";
import { Problem } from "../lib/api.js";
import { brokerText } from "../lib/broker_text.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";

/** Each length of a silence, in minutes. */
const SILENCES = [
	["15", t("15 minutes")],
	["60", t("1 hour")],
	["240", t("4 hours")],
	["1440", t("1 day")],
	["10080", t("7 days")],
];

/**
 * @param {Action} test
 * @returns {Promise<AlertTest>} rejects if the test fails, so that the dialog shows the error
 */
export async function requireDelivery(test) {
	/** @type {AlertTest} */
	const result = await perform(test);
	if (!result.delivered) throw new Problem("form", brokerText(result.error));
	return result;
}

/**
 * @param {{name: string, onClose: () => void}} props
 * @returns {View}
 */
export function TestAlertDialog({ name, onClose }) {
	return html`
		<${Dialog}
			title=${t("Test {name}", { name })}
			submitLabel=${t("Test")}
			action=${() => alertActions.test(name)}
			submit=${requireDelivery}
			renderResult=${() => html`<p class="notice good">${t("The receiver took the test.")}</p>`}
			reasonHint=${false}
			onClose=${onClose}
		>
			<p>${t("It sends a test notification, even during a silence.")}</p>
		<//>
	`;
}

/**
 * @param {{name: string, onClose: () => void}} props
 * @returns {View}
 */
export function SilenceAlertDialog({ name, onClose }) {
	const [minutes, setMinutes] = useState("60");
	return html`
		<${Dialog}
			title=${t("Silence {name}", { name })}
			submitLabel=${t("Silence")}
			action=${() => alertActions.silence(name, Number(minutes))}
			onClose=${onClose}
		>
			<p>${t("It sends nothing meanwhile. What is still firing at the end is sent then.")}</p>
			<${Field} label=${t("Length")} options=${SILENCES} value=${minutes} set=${setMinutes} />
		<//>
	`;
}
