/** The actions that send and edit a message, each as a REST request and as a command. */

import { destinationPath } from "./api.js";

/**
 * @param {MessageDraft} draft
 * @returns {string[]} the values of --property
 */
function propertyOptions({ properties = {}, property_types: types = {} }) {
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
		property: propertyOptions(draft),
		priority: draft.priority,
		correlation_id: draft.correlation_id,
		content_type: draft.content_type,
	};
}

export const messageActions = {
	/**
	 * @param {DestinationRef} destination
	 * @param {MessageDraft} draft
	 * @returns {Action}
	 */
	send: (destination, draft) => ({
		method: "POST",
		path: destinationPath(destination, "/messages"),
		body: draft,
		command: "message send",
		operands: [destination.name, draft.body_text ?? ""],
		options: {
			...draftOptions(draft),
			topic: destination.type === "topic",
			non_persistent: !draft.persistent,
		},
	}),

	/**
	 * @param {DestinationRef} destination
	 * @param {string} id
	 * @param {MessageDraft} draft
	 * @returns {Action}
	 */
	edit: (destination, id, draft) => ({
		method: "PATCH",
		path: destinationPath(destination, `/messages/${id}`),
		body: draft,
		command: "message edit",
		operands: [destination.name, id, ...(draft.body_text === undefined ? [] : [draft.body_text])],
		options: { ...draftOptions(draft), subscription: destination.subscription, retry: draft.retry },
	}),
};
