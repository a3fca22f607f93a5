/** Sends a message, and edits one that waits. */

import { useState } from "preact/hooks";
import { actions, perform } from "../lib/actions.js";
import { placeName } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { changedProperties, propertyLines, readProperties } from "../lib/properties.js";
import { placeLink } from "../lib/route.js";
import { Dialog } from "../parts/dialog.js";
import { Choice, Field, PRIORITIES } from "../parts/fields.js";

/**
 * @param {{value: string, set: (value: string) => void}} props
 * @returns {View}
 */
function PropertiesField(props) {
	return html`
		<${Field}
			label=${t("Properties")}
			tag="textarea"
			class="mono"
			rows="3"
			placeholder="region = east"
			hint=${t(
				"One on each line. Numbers, true and false keep their type, unless they are in quotes.",
			)}
			...${props}
		/>
	`;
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
	const action = () =>
		actions.send(place, {
			body,
			persistent,
			priority: Number(priority),
			properties: readProperties(properties),
		});
	return html`
		<${Dialog}
			title=${t("Send a message to {place}", { place: place.name })}
			verb=${t("Send")}
			action=${action}
			onClose=${onClose}
		>
			<${Field}
				label=${t("Body")}
				tag="textarea"
				class="mono"
				rows="5"
				value=${body}
				set=${setBody}
			/>
			<${PropertiesField} value=${properties} set=${setProperties} />
			<${Field} label=${t("Priority")} options=${PRIORITIES} value=${priority} set=${setPriority} />
			<${Choice}
				label=${t("Persistent")}
				hint=${t("It survives a restart of the broker.")}
				checked=${persistent}
				set=${setPersistent}
			/>
		<//>
	`;
}

/**
 * A number that is changed stays a long or a float, if it was one and can be.
 * @param {Record<string, Scalar>} changes
 * @param {Record<string, string>} types
 * @returns {Record<string, string>}
 */
function keptTypes(changes, types) {
	const fits = (/** @type {string} */ name) =>
		/^(float|double)$/.test(types[name])
			? typeof changes[name] === "number"
			: /^(byte|short|long)$/.test(types[name]) && /^-?\d+$/.test(`${changes[name]}`);
	return Object.fromEntries(
		Object.keys(changes)
			.filter(fits)
			.map((name) => [name, types[name]]),
	);
}

/**
 * Only what was changed is sent, so all else stays exactly as it is.
 * @param {{place: Place, message: Message, onClose: () => void}} props
 * @returns {View}
 */
export function EditDialog({ place, message, onClose }) {
	const editable =
		message.body !== undefined &&
		!message.body_truncated &&
		/^(text|bytes|none)$/.test(message.body_type ?? "");
	// A text area turns every line break into a line feed.
	const lineBreak = message.body?.includes("\r\n") ? "\r\n" : "\n";
	const oldBody = message.body?.replace(/\r\n?/g, "\n") ?? "";
	const oldLines = propertyLines(message.properties ?? {});
	const [body, setBody] = useState(oldBody);
	const [lines, setLines] = useState(oldLines);
	const [priority, setPriority] = useState(String(message.priority));
	const [correlationId, setCorrelationId] = useState(message.correlation_id ?? "");
	const [retry, setRetry] = useState(Boolean(message.origin));
	const action = () => {
		const properties = changedProperties(oldLines, lines);
		return actions.edit(place, message.id, {
			...(body !== oldBody && { body: body.replaceAll("\n", lineBreak) }),
			...(lines !== oldLines && {
				properties,
				property_types: keptTypes(properties, message.property_types ?? {}),
			}),
			...(correlationId !== (message.correlation_id ?? "") && { correlation_id: correlationId }),
			priority: Number(priority),
			retry,
		});
	};
	const submit = async (/** @type {Action} */ it) => {
		await perform(it);
		if (retry && message.origin) location.hash = placeLink(message.origin);
	};
	return html`
		<${Dialog}
			title=${t("Edit and resend message {id}", { id: message.id })}
			verb=${t("Replace it")}
			action=${action}
			submit=${submit}
			onClose=${onClose}
		>
			<p>${t("It keeps its id, and the original stays in its history.")}</p>
			${editable
				? html`
						<${Field}
							label=${t("Body")}
							tag="textarea"
							class="mono"
							rows="7"
							value=${body}
							set=${setBody}
						/>
					`
				: html`
						<p class="notice">${t("This body cannot be edited as text, so it stays as it is.")}</p>
					`}
			<${PropertiesField} value=${lines} set=${setLines} />
			<div class="row">
				<${Field}
					label=${t("Priority")}
					options=${PRIORITIES}
					value=${priority}
					set=${setPriority}
				/>
				<${Field} label=${t("Correlation id")} value=${correlationId} set=${setCorrelationId} />
			</div>
			${message.origin &&
			html`
				<${Choice}
					label=${t("Return it to {place}", { place: placeName(message.origin) })}
					checked=${retry}
					set=${setRetry}
				/>
			`}
		<//>
	`;
}
