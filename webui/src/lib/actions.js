/** The console's actions, each as a REST request and as the equivalent command. */

import { call, ownerPath, placePath, withQuery } from "./api.js";

/**
 * @param {DestinationRef} place
 * @returns {{operands: string[], options: Options}} the arguments that name the destination in a
 *     `penstock message` command
 */
function source({ name, subscription }) {
	return { operands: [name], options: { subscription } };
}

/**
 * @param {DestinationRef | null} place null for the whole broker
 * @param {string} verb
 * @returns {{command: string, operands: string[]}}
 */
function onPlace(place, verb) {
	if (!place) return { command: `broker ${verb}`, operands: [] };
	const { type, name, subscription } = place;
	if (subscription) return { command: `subscription ${verb}`, operands: [name, subscription] };
	return { command: `${type} ${verb}`, operands: [name] };
}

/**
 * @param {Filter} filter
 * @returns {Options}
 */
function filterOptions({ ids, origin, states, kinds, ...rest }) {
	return {
		...rest,
		id: ids,
		states: states?.join(),
		kinds: kinds?.join(),
		origin: origin?.name,
		origin_subscription: origin?.subscription,
	};
}

/**
 * @param {Filter} filter
 * @returns {Query}
 */
export function filterQuery({ ids, origin, states, kinds, ...rest }) {
	return {
		...rest,
		ids: ids?.join(),
		states: states?.join(),
		kinds: kinds?.join(),
		origin: origin?.name,
		origin_type: origin?.type,
		origin_subscription: origin?.subscription,
	};
}

/**
 * @param {Record<string, unknown>} values
 * @returns {string[]} NAME=VALUE operands
 */
function assignments(values) {
	// "-" makes the command prompt for the password, which keeps it out of the shell's history.
	return Object.entries(values.password ? { ...values, password: "-" } : values).map(
		([name, value]) => `${name}=${typeof value === "string" ? value : JSON.stringify(value)}`,
	);
}

/** @typedef {Action["options"] & {}} Options */

export const actions = {
	/**
	 * @param {DestinationRef | null} place
	 * @param {string} scope
	 * @returns {Action}
	 */
	pause: (place, scope) => ({
		method: "POST",
		path: placePath(place, "/pause"),
		body: { scope },
		...onPlace(place, "pause"),
		options: { scope },
	}),

	/**
	 * @param {DestinationRef | null} place
	 * @returns {Action}
	 */
	resume: (place) => ({
		method: "POST",
		path: placePath(place, "/resume"),
		...onPlace(place, "resume"),
	}),

	/**
	 * @param {DestinationRef} place
	 * @param {string} [selector] of a subscription
	 * @returns {Action}
	 */
	create: (place, selector) => ({
		method: "PUT",
		path: placePath(place),
		body: selector ? { selector } : undefined,
		...onPlace(place, "create"),
		options: { selector: selector || undefined },
	}),

	/**
	 * @param {DestinationRef} place
	 * @param {DeletionPreview} [expected] the broker refuses to delete more than this
	 * @returns {Action}
	 */
	remove(place, expected) {
		const isTopic = place.type === "topic" && !place.subscription;
		const options = {
			force: true,
			expect_messages: expected?.messages,
			expect_subscriptions: isTopic ? expected?.subscriptions : undefined,
		};
		return {
			method: "DELETE",
			path: placePath(place, "", options),
			...onPlace(place, "delete"),
			options,
		};
	},

	/**
	 * @param {AttributeSubject} owner
	 * @param {"create" | "set" | "delete"} verb
	 * @param {Record<string, unknown>} [body]
	 * @returns {Action}
	 */
	configure: (owner, verb, body) => ({
		method: { create: "PUT", set: "PATCH", delete: "DELETE" }[verb],
		path: ownerPath(owner),
		body,
		command: `${owner.type} ${verb}`,
		operands: [owner.name, ...assignments(body ?? {})],
	}),

	/**
	 * @param {string} name
	 * @param {"pause" | "resume" | "test"} verb
	 * @param {Record<string, unknown>} [body]
	 * @returns {Action}
	 */
	onBridge: (name, verb, body) => ({
		method: "POST",
		path: ownerPath({ type: "bridge", name }, `/${verb}`),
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
		path: ownerPath({ type: "node", name }, verb === "forget" ? "" : `/${verb}`),
		command: `node ${verb}`,
		operands: [name],
	}),

	/**
	 * @param {DestinationRef} place
	 * @param {string} verb
	 * @param {JobFields} body
	 * @returns {Action}
	 */
	job(place, verb, body) {
		const { to, filter = {}, ...rest } = body;
		const target = {
			to: to?.name,
			to_topic: to?.type === "topic",
			to_subscription: to?.subscription,
		};
		const options = {
			subscription: place.subscription,
			...target,
			...filterOptions(filter),
			...rest,
		};
		return {
			method: "POST",
			path: placePath(place, `/${verb}`),
			body,
			command: `message ${verb}`,
			operands: [place.name],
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
	 * @param {DestinationRef} place
	 * @param {Filter} filter
	 * @returns {Action}
	 */
	exportMessages(place, filter) {
		const { operands, options } = source(place);
		return {
			method: "GET",
			path: placePath(place, "/export", filterQuery(filter)),
			command: "message export",
			operands,
			options: { ...options, ...filterOptions(filter) },
			output: "messages.jsonl",
		};
	},

	/**
	 * @param {DestinationRef} place
	 * @param {string} file
	 * @param {{skip_bad: boolean, in_batches: boolean}} manner
	 * @returns {Action}
	 */
	importMessages: (place, file, manner) => ({
		method: "POST",
		path: placePath(place, "/import", manner),
		file,
		command: "message import",
		operands: [place.name, file],
		options: { topic: place.type === "topic", ...manner },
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
	 * @param {{operands?: string[], options?: Options}} [words]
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
	 * @param {DestinationRef} place
	 * @param {Filter} filter
	 * @returns {Action}
	 */
	messagesCsv(place, filter) {
		const { operands, options } = source(place);
		return actions.csv(
			placePath(place, "/messages", { ...filterQuery(filter), limit: 1000 }),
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
