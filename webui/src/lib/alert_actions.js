/** The actions that only alerts have, each as a REST request and as a command. */

import { actions } from "./actions.js";
import { resourcePath } from "./api.js";

const MINUTE_MS = 60_000;

/**
 * @param {string} name
 * @param {string} verb
 * @returns {Pick<Action, "method" | "path" | "command">}
 */
function on(name, verb) {
	const path = resourcePath({ type: "alert", name }, `/${verb}`);
	return { method: "POST", path, command: `alert ${verb}` };
}

export const alertActions = {
	/**
	 * @param {string} name
	 * @param {Record<string, unknown>} [attributes] to apply for this test only
	 * @returns {Action}
	 */
	test: (name, attributes) => ({
		...actions.configure({ type: "alert", name }, "set", attributes),
		...on(name, "test"),
	}),

	/**
	 * @param {string} name
	 * @param {number} minutes
	 * @returns {Action}
	 */
	silence: (name, minutes) => ({
		...on(name, "silence"),
		body: { duration_ms: minutes * MINUTE_MS },
		operands: [name, `${minutes}m`],
	}),

	/**
	 * @param {string} name
	 * @returns {Action}
	 */
	unsilence: (name) => ({ ...on(name, "unsilence"), operands: [name] }),
};
