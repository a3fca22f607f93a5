/** The console's actions, each as a REST request and as the equivalent command. */

import { call, destinationPath, resourcePath, withQuery } from "./api.js";
import { secretNames } from "./secrets.js";

/**
 * @param {DestinationRef} destination
 * @returns {{operands: string[], options: Options}} the arguments that name the destination in a
 *     `penstock message` command
 */
export function messageArgs({ name, subscription }) {
	return { operands: [name], options: { subscription } };
}

/**
 * @param {DestinationRef | null} destination null for the whole broker
 * @param {string} verb
 * @returns {{command: string, operands: string[]}}
 */
function commandFor(destination, verb) {
	if (!destination) return { command: `broker ${verb}`, operands: [] };
	const { type, name, subscription } = destination;
	if (subscription) return { command: `subscription ${verb}`, operands: [name, subscription] };
	return { command: `${type} ${verb}`, operands: [name] };
}

/**
 * @param {Filter} filter
 * @returns {Options}
 */
export function filterOptions({ ids, origin, states, kinds, left_by: leftBy, ...rest }) {
	return {
		...rest,
		id: ids,
		states: states?.join(),
		kinds: kinds?.join(),
		left_by: leftBy?.join(),
		origin: origin?.name,
		origin_subscription: origin?.subscription,
	};
}

/**
 * @param {Filter} filter
 * @returns {Query}
 */
export function filterQuery({ ids, origin, states, kinds, left_by: leftBy, ...rest }) {
	return {
		...rest,
		ids: ids?.join(),
		states: states?.join(),
		kinds: kinds?.join(),
		left_by: leftBy?.join(),
		origin: origin?.name,
		origin_type: origin?.type,
		origin_subscription: origin?.subscription,
	};
}

/**
 * @param {Record<string, unknown>} values
 * @param {string} [type] of the resource
 * @returns {string[]} NAME=VALUE operands
 */
function assignments(values, type) {
	// "-" makes the command prompt for a secret, which keeps it out of the shell's history.
	const asked = secretNames(type).flatMap((name) => (values[name] ? [[name, "-"]] : []));
	return Object.entries({ ...values, ...Object.fromEntries(asked) }).map(
		([name, value]) => `${name}=${typeof value === "string" ? value : JSON.stringify(value)}`,
	);
}

/** @typedef {Action["options"] & {}} Options */

export const actions = {
	/**
	 * @param {DestinationRef | null} destination
	 * @param {string} scope
	 * @returns {Action}
	 */
	pause: (destination, scope) => ({
		method: "POST",
		path: destinationPath(destination, "/pause"),
		body: { scope },
		...commandFor(destination, "pause"),
		options: { scope },
	}),

	/**
	 * @param {DestinationRef | null} destination
	 * @returns {Action}
	 */
	resume: (destination) => ({
		method: "POST",
		path: destinationPath(destination, "/resume"),
		...commandFor(destination, "resume"),
	}),

	/**
	 * @param {DestinationRef} destination
	 * @param {string} [selector] of a subscription
	 * @returns {Action}
	 */
	create: (destination, selector) => ({
		method: "PUT",
		path: destinationPath(destination),
		body: selector ? { selector } : undefined,
		...commandFor(destination, "create"),
		options: { selector: selector || undefined },
	}),

	/**
	 * @param {DestinationRef} destination
	 * @param {DeletionPreview} [expected] the broker refuses to delete more than this
	 * @param {boolean} [permanent] skips the trash
	 * @returns {Action}
	 */
	remove(destination, expected, permanent) {
		const isTopic = destination.type === "topic" && !destination.subscription;
		const options = {
			force: true,
			expect_messages: expected?.messages,
			expect_subscriptions: isTopic ? expected?.subscriptions : undefined,
			permanent,
		};
		return {
			method: "DELETE",
			path: destinationPath(destination, "", options),
			...commandFor(destination, "delete"),
			options,
		};
	},

	/**
	 * @param {ResourceRef} resource
	 * @param {"create" | "set" | "delete"} verb
	 * @param {Record<string, unknown>} [body]
	 * @returns {Action}
	 */
	configure: (resource, verb, body) => ({
		method: { create: "PUT", set: "PATCH", delete: "DELETE" }[verb],
		path: resourcePath(resource),
		body,
		command: `${resource.type} ${verb}`,
		operands: [resource.name, ...assignments(body ?? {}, resource.type)],
	}),

	/**
	 * @param {string} name
	 * @param {"pause" | "resume" | "test"} verb
	 * @param {Record<string, unknown>} [body]
	 * @returns {Action}
	 */
	onBridge: (name, verb, body) => ({
		method: "POST",
		path: resourcePath({ type: "bridge", name }, `/${verb}`),
		body,
		command: `bridge ${verb}`,
		operands: [name, ...assignments(body ?? {})],
	}),

	/**
	 * @param {string} name
	 * @param {string} verb
	 * @returns {Action}
	 */
	onNode: (name, verb) => ({
		method: verb === "forget" ? "DELETE" : "POST",
		path: resourcePath({ type: "node", name }, verb === "forget" ? "" : `/${verb}`),
		command: `node ${verb}`,
		operands: [name],
	}),

	/**
	 * @param {DestinationRef} destination
	 * @param {string} verb
	 * @param {JobFields} body
	 * @returns {Action}
	 */
	job(destination, verb, body) {
		const { to, filter = {}, ...rest } = body;
		const target = {
			to: to?.name,
			to_topic: to?.type === "topic",
			to_subscription: to?.subscription,
		};
		const options = {
			subscription: destination.subscription,
			...target,
			...filterOptions(filter),
			...rest,
		};
		return {
			method: "POST",
			path: destinationPath(destination, `/${verb}`),
			body,
			command: `message ${verb}`,
			operands: [destination.name],
			options,
		};
	},

	/**
	 * @param {string} id
	 * @param {"cancel" | "undo"} verb
	 * @param {Omit<JobFields, "to" | "filter">} [body]
	 * @returns {Action}
	 */
	onJob: (id, verb, body) => ({
		method: "POST",
		path: `jobs/${id}/${verb}`,
		body,
		command: `job ${verb}`,
		operands: [id],
		options: { ...body },
	}),

	/**
	 * @param {string} id
	 * @returns {Action}
	 */
	closeConnection: (id) => ({
		method: "DELETE",
		path: `connections/${id}`,
		command: "connection close",
		operands: [id],
	}),

	/**
	 * @param {string} id
	 * @param {string} verb commit, rollback or forget
	 * @returns {Action}
	 */
	decide: (id, verb) => ({
		method: verb === "forget" ? "DELETE" : "POST",
		path: `transactions/${id}${verb === "forget" ? "" : `/${verb}`}`,
		command: `transaction ${verb}`,
		operands: [id],
	}),

	/**
	 * @param {Record<string, string>} body
	 * @returns {Action}
	 */
	changeSettings: (body) => ({
		method: "PATCH",
		path: "settings",
		body,
		command: "config set",
		operands: assignments(body),
	}),

	/**
	 * @param {string} key
	 * @returns {Action}
	 */
	resetSetting: (key) => ({
		method: "PATCH",
		path: "settings",
		body: { [key]: null },
		command: "config reset",
		operands: [key],
	}),

	/**
	 * @param {DestinationRef} destination
	 * @param {Filter} filter
	 * @returns {Action}
	 */
	exportMessages(destination, filter) {
		const { operands, options } = messageArgs(destination);
		return {
			method: "GET",
			path: destinationPath(destination, "/export", filterQuery(filter)),
			command: "message export",
			operands,
			options: { ...options, ...filterOptions(filter) },
			output: "messages.jsonl",
		};
	},

	/**
	 * @param {DestinationRef} destination
	 * @param {string} file
	 * @param {{skip_bad: boolean, in_batches: boolean}} flags
	 * @returns {Action}
	 */
	importMessages: (destination, file, flags) => ({
		method: "POST",
		path: destinationPath(destination, "/import", flags),
		file,
		command: "message import",
		operands: [destination.name, file],
		options: { topic: destination.type === "topic", ...flags },
	}),

	/** @returns {Action} */
	reload: () => ({ method: "POST", path: "broker/reload", command: "broker reload" }),

	/** @returns {Action} */
	backUp() {
		const output = `penstock-${new Date().toJSON().slice(0, 10)}.backup`;
		return { method: "GET", path: "backup", command: "store backup", operands: [output], output };
	},

	/** @returns {Action} */
	exportDefinitions: () => ({
		method: "GET",
		path: "definitions",
		command: "definitions export",
		output: "definitions.json",
	}),

	/**
	 * @param {string} file
	 * @param {boolean} replace
	 * @returns {Action}
	 */
	applyDefinitions: (file, replace) => ({
		method: "POST",
		path: withQuery("definitions", { replace }),
		file,
		command: "definitions apply",
		operands: [file],
		options: { replace },
	}),

	/**
	 * @param {string} path of a list, with its filters
	 * @param {string} command
	 * @param {{operands?: string[], options?: Options}} [args]
	 * @returns {Action}
	 */
	csv: (path, command, { operands, options } = {}) => ({
		method: "GET",
		path: withQuery(path, { format: "csv" }),
		command,
		operands,
		options: { ...options, csv: true },
		output: `${command.split(" ")[0]}.csv`,
	}),

	/**
	 * @param {DestinationRef} destination
	 * @param {Filter} filter
	 * @returns {Action}
	 */
	messagesCsv(destination, filter) {
		const { operands, options } = messageArgs(destination);
		return actions.csv(
			destinationPath(destination, "/messages", { ...filterQuery(filter), limit: 1000 }),
			"message list",
			{ operands, options: { ...options, ...filterOptions(filter) } },
		);
	},
};

/**
 * Adds the reason for the audit trail to an action.
 * @param {Action} action
 * @param {string} reason
 * @returns {Action}
 */
export function withReason(action, reason) {
	if (!reason) return action;
	return {
		...action,
		path: withQuery(action.path, { reason }),
		options: { ...action.options, reason },
	};
}

/**
 * Sends an action's request.
 * @param {Action} action
 * @param {{query?: Query} & import("./api.js").Options} [more]
 * @returns {Promise<any>} the parsed response; rejects with a Problem
 */
export function perform({ method, path, body, password, keys }, { query = {}, ...more } = {}) {
	const whole = password ? { ...body, password } : body;
	return call(method, withQuery(path, query), { body: whole, keys, ...more });
}
