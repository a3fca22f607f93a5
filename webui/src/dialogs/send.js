/** Sends a test message. */

import { useState } from "preact/hooks";
import { call, placePath, Problem } from "../lib/api.js";
import { html } from "../lib/html.js";
import { Dialog } from "../parts/dialog.js";
import { Choice, Field, PRIORITIES } from "../parts/fields.js";

/**
 * A value is a number or a boolean only if it reads back as typed, so 007 stays text.
 * @param {string} text
 * @returns {Scalar}
 */
function typedValue(text) {
	const number = Number(text);
	if (text === "true" || text === "false") return text === "true";
	if (Math.abs(number) <= Number.MAX_SAFE_INTEGER && String(number) === text) return number;
	return /^(["'])(.*)\1$/.exec(text)?.[2] ?? text;
}

/**
 * @param {string} text lines of `name = value`
 * @returns {Record<string, Scalar>}
 */
function readProperties(text) {
	const properties = new Map();
	for (const [index, line] of text.split("\n").entries()) {
		if (!line.trim()) continue;
		const equals = line.indexOf("=");
		const name = line.slice(0, Math.max(equals, 0)).trim();
		const where = `Line ${index + 1} of the properties`;
		if (!name) throw new Problem("invalid", `${where} has no name; write name = value.`);
		if (properties.has(name)) throw new Problem("invalid", `${where} repeats ${name}; drop it.`);
		properties.set(name, typedValue(line.slice(equals + 1).trim()));
	}
	return Object.fromEntries(properties);
}

/**
 * @param {{place: Place, onClose: () => void}} props
 * @returns {View}
 */
export function SendDialog({ place, onClose }) {
	const [body, setBody] = useState("");
	const [properties, setProperties] = useState("");
	const [priority, setPriority] = useState("4");
	const [persistent, setPersistent] = useState(true);
	const message = { body, persistent, priority: Number(priority) };
	const submit = async () =>
		call("POST", placePath(place, "/messages"), {
			body: { ...message, properties: readProperties(properties) },
		});
	return html`<${Dialog}
		title="Send a message to ${place.name}"
		verb="Send"
		submit=${submit}
		onClose=${onClose}
	>
		<${Field} label="Body" tag="textarea" class="mono" rows="6" value=${body} set=${setBody} />
		<${Field}
			label="Properties"
			tag="textarea"
			class="mono"
			rows="3"
			placeholder="region = east"
			hint="One on each line. Numbers, true and false keep their type, unless they are in quotes."
			value=${properties}
			set=${setProperties}
		/>
		<${Field} label="Priority" options=${PRIORITIES} value=${priority} set=${setPriority} />
		<${Choice}
			label="Persistent"
			hint="It survives a restart of the broker."
			checked=${persistent}
			set=${setPersistent}
		/>
	<//>`;
}
