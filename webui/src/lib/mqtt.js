/** The destinations in which the broker keeps MQTT's state, and the actions on them. */

import { actions } from "./actions.js";

/** @type {DestinationRef} */
export const RETAINED_QUEUE = { type: "queue", name: "Penstock.Retained" };

/** Starts the name of each lasting session's topic. */
export const LASTING_SESSION_PREFIX = "Penstock.Session.";
const CLEAN_SESSION_PREFIX = "Penstock.CleanSession.";

/**
 * @param {DestinationRef} destination
 * @returns {boolean}
 */
export function isRetainedQueue({ type, name }) {
	return type === RETAINED_QUEUE.type && name === RETAINED_QUEUE.name;
}

/**
 * @param {DestinationRef} destination
 * @returns {boolean} whether it is the backlog of an MQTT session, or the topic of that
 */
export function isOfMqttSession({ type, name }) {
	return (
		type === "topic" &&
		[LASTING_SESSION_PREFIX, CLEAN_SESSION_PREFIX].some((prefix) => name.startsWith(prefix))
	);
}

/**
 * @param {DestinationRef} destination
 * @returns {boolean} whether it is the backlog of an MQTT session
 */
export function isBacklog(destination) {
	return isOfMqttSession(destination) && Boolean(destination.subscription);
}

/**
 * @param {JobFields} body
 * @returns {Action}
 */
export function purgeRetained(body) {
	const { options: { topics, ...options } = {} } = actions.job(RETAINED_QUEUE, "purge", body);
	return {
		method: "POST",
		path: "mqtt/retained/purge",
		body,
		command: "mqtt-retained purge",
		operands: [String(topics)],
		options,
	};
}
