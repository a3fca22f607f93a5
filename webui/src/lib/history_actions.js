/** The actions on the trash and on retained messages, each as a REST request and as a command. */

import { filterOptions, filterQuery, messageArgs } from "./actions.js";
import { destinationPath } from "./api.js";

export const historyActions = {
	/**
	 * @param {string} id of an item in the trash
	 * @param {Omit<JobFields, "to" | "filter">} body
	 * @returns {Action}
	 */
	restore: (id, body) => ({
		method: "POST",
		path: `trash/${id}/restore`,
		body,
		command: "trash restore",
		operands: [id],
		options: { ...body },
	}),

	/**
	 * @param {string} id
	 * @returns {Action}
	 */
	deleteFromTrash: (id) => ({
		method: "DELETE",
		path: `trash/${id}`,
		command: "trash delete",
		operands: [id],
	}),

	/** @returns {Action} */
	emptyTrash: () => ({ method: "DELETE", path: "trash", command: "trash empty" }),

	/**
	 * @param {DestinationRef} destination
	 * @param {Filter} filter
	 * @returns {Action}
	 */
	exportRetained(destination, filter) {
		const { operands, options } = messageArgs(destination);
		return {
			method: "GET",
			path: destinationPath(destination, "/retained/export", filterQuery(filter)),
			command: "message export",
			operands,
			options: { ...options, retained: true, ...filterOptions(filter) },
			output: "retained.jsonl",
		};
	},

	/**
	 * @param {DestinationRef} destination
	 * @returns {Action}
	 */
	emptyRetained: (destination) => ({
		method: "DELETE",
		path: destinationPath(destination, "/retained"),
		command: "message empty-retained",
		...messageArgs(destination),
	}),
};
