/** The actions that send and edit a message, each as a REST request and as a command. */

import { placePath } from "./api.js";

/**
 * @param {MessageDraft} draft
 * @returns {string[]} the values of --property
 */
function propertyWords({ properties = {}, property_types: types = {} }) {
	return Object.entries(properties).map(([name, value]) => {
		if (Object.hasOwn(types, name)) return `${name}:=${types[name]}:${value}`;
		const isPlain = typeof value === "string" && !name.endsWith(":");
		return isPlain ? `${name}=${value}` : `${name}:=${JSON.stringify(value)}`;
	});
}

/**
 * @param {MessageDraft} draft
 * @returns {Action["options"]}
 */
function draftOptions(draft) {
	return {
		property: propertyWords(draft),
		priority: draft.priority,
		correlation_id: draft.correlation_id,
		content_type: draft.content_type,
	};
}

export const messageActions = {
	/**
	 * @param {DestinationRef} place
	 * @param {MessageDraft} draft
	 * @returns {Action}
	 */
	send: (place, draft) => ({
		method: "POST",
		path: placePath(place, "/messages"),
		body: draft,
		command: "message send",
		operands: [place.name, draft.body_text ?? ""],
		options: {
			...draftOptions(draft),
			topic: place.type === "topic",
			non_persistent: !draft.persistent,
		},
	}),

	/**
	 * @param {DestinationRef} place
	 * @param {string} id
	 * @param {MessageDraft} draft
	 * @returns {Action}
	 */
	edit: (place, id, draft) => ({
		method: "PATCH",
		path: placePath(place, `/messages/${id}`),
		body: draft,
		command: "message edit",
		operands: [place.name, id, ...(draft.body_text === undefined ? [] : [draft.body_text])],
		options: { ...draftOptions(draft), subscription: place.subscription, retry: draft.retry },
	}),
};
