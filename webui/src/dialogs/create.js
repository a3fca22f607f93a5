/** Creates a destination. */

import { useState } from "preact/hooks";
import { call, placePath } from "../lib/api.js";
import { html } from "../lib/html.js";
import { placeLink } from "../lib/route.js";
import { Dialog } from "../parts/dialog.js";
import { DESTINATION_TYPES, Field } from "../parts/fields.js";

/**
 * Leaves one that exists as it is, since a PUT would reset its attributes.
 * @param {Place} place
 * @returns {Promise<unknown>}
 */
export function ensureDestination(place) {
	return call("GET", placePath(place)).catch((problem) => {
		if (problem.code !== "not_found") throw problem;
		return call("PUT", placePath(place));
	});
}

/**
 * @param {{onClose: () => void}} props
 * @returns {View}
 */
export function CreateDialog({ onClose }) {
	const [type, setType] = useState("queue");
	const [name, setName] = useState("");
	const submit = async () => {
		await ensureDestination({ type, name });
		location.hash = placeLink({ type, name });
	};
	return html`<${Dialog} title="New destination" verb="Create" submit=${submit} onClose=${onClose}>
		<${Field} label="Name" required value=${name} set=${setName} />
		<${Field}
			label="Type"
			hint="A queue gives each message to one consumer. A topic gives a copy to each subscription."
			options=${DESTINATION_TYPES}
			value=${type}
			set=${setType}
		/>
	<//>`;
}
