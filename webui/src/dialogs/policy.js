/** Creates and deletes a policy. */

import { useState } from "preact/hooks";
import { call, policyPath } from "../lib/api.js";
import { html } from "../lib/html.js";
import { Dialog } from "../parts/dialog.js";
import { Field } from "../parts/fields.js";

/** @type {Record<string, string>} */
export const POLICY_SCOPES = { both: "Queues and topics", queue: "Queues", topic: "Topics" };

/**
 * @param {{onClose: () => void}} props
 * @returns {View}
 */
export function CreatePolicyDialog({ onClose }) {
	const [pattern, setPattern] = useState("");
	const [type, setType] = useState("both");
	// A PUT would reset the attributes of one that exists.
	const submit = () =>
		call("PATCH", policyPath(pattern), { body: { type } }).catch((problem) => {
			if (problem.code !== "not_found") throw problem;
			return call("PUT", policyPath(pattern), { body: { type } });
		});
	return html`<${Dialog} title="New policy" verb="Create" submit=${submit} onClose=${onClose}>
		<${Field}
			label="Pattern"
			class="mono"
			hint="* stands for one dot-separated part of a name, and > for the rest: orders.>"
			required
			value=${pattern}
			set=${setPattern}
		/>
		<${Field} label="For" options=${Object.entries(POLICY_SCOPES)} value=${type} set=${setType} />
	<//>`;
}

/**
 * @param {{pattern: string, onClose: () => void}} props
 * @returns {View}
 */
export function DeletePolicyDialog({ pattern, onClose }) {
	return html`<${Dialog}
		title="Delete the policy ${pattern}"
		verb="Delete"
		danger
		submit=${() => call("DELETE", policyPath(pattern))}
		onClose=${onClose}
	>
		<p>Its destinations fall back on other policies and the defaults. No message is removed.</p>
	<//>`;
}
