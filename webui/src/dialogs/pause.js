/** The dialog that pauses a destination, a subscription or the whole broker. */

import { useState } from "preact/hooks";
import { Dialog } from "../components/dialog.js";
import { Choice } from "../components/fields.js";
import { actions } from "../lib/actions.js";
import { destinationName } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";

const SCOPES = [
	["all", t("Everything"), t("Nothing comes in, and nothing goes out.")],
	["consumers", t("Consumers only"), t("Messages still arrive, and wait.")],
	["producers", t("Producers only"), t("Consumers drain it, while sends wait.")],
];

/**
 * @param {{destination: DestinationRef | null, onClose: () => void}} props
 * @returns {View}
 */
export function PauseDialog({ destination, onClose }) {
	const [scope, setScope] = useState("all");
	const choices = SCOPES.map(
		([value, title, hint]) => html`
			<${Choice}
				group="scope"
				label=${title}
				hint=${hint}
				checked=${scope === value}
				set=${() => setScope(value)}
			/>
		`,
	);
	return html`
		<${Dialog}
			title=${destination
				? t("Pause {destination}", { destination: destinationName(destination) })
				: t("Pause the whole broker")}
			submitLabel=${t("Pause")}
			reasonHint=${t("Optional. Whoever finds it paused will read this.")}
			action=${() => actions.pause(destination, scope)}
			onClose=${onClose}
		>
			${destination?.subscription
				? html`<p>${t("Its consumers get nothing more. Messages still arrive, and wait.")}</p>`
				: html`
						<fieldset class="stack" aria-label=${t("What to pause")}>${choices}</fieldset>
					`}
		<//>
	`;
}
