/** Pause and resume. */

import { useState } from "preact/hooks";
import { call, placePath } from "../lib/api.js";
import { placeName } from "../lib/format.js";
import { html } from "../lib/html.js";
import { useAction } from "../lib/requests.js";
import { Dialog } from "../parts/dialog.js";
import { Choice, Field } from "../parts/fields.js";
import { ProblemNotice } from "../parts/notices.js";

const SCOPES = [
	["all", "Everything", "Nothing comes in, and nothing goes out."],
	["consumers", "Consumers only", "Messages still arrive, and wait."],
	["producers", "Producers only", "Consumers drain it, while sends wait."],
];

/**
 * @param {{place: Place, onClose: () => void}} props
 * @returns {View}
 */
export function PauseDialog({ place, onClose }) {
	const [scope, setScope] = useState("all");
	const [reason, setReason] = useState("");
	const submit = () => call("POST", placePath(place, "/pause"), { body: { scope, reason } });
	const choices = SCOPES.map(
		([value, label, hint]) =>
			html`<${Choice}
				group="scope"
				label=${label}
				hint=${hint}
				checked=${scope === value}
				set=${() => setScope(value)}
			/>`,
	);
	return html`<${Dialog}
		title="Pause ${placeName(place)}"
		verb="Pause"
		submit=${submit}
		onClose=${onClose}
	>
		${place.subscription
			? html`<p>Its consumers get nothing more. Messages still arrive, and wait.</p>`
			: html`<fieldset class="stack" aria-label="What to pause">${choices}</fieldset>`}
		<${Field}
			label="Reason"
			hint="Optional. Whoever finds it paused will read this."
			value=${reason}
			set=${setReason}
		/>
	<//>`;
}

/**
 * @param {{path: string}} props the route that resumes it
 * @returns {View}
 */
export function ResumeButton({ path }) {
	const { run, busy, problem } = useAction();
	return html`<button type="button" disabled=${busy} onClick=${() => run(() => call("POST", path))}>
			Resume
		</button>
		<${ProblemNotice} problem=${problem} />`;
}
