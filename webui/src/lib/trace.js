/** Looks an id up in the trace, together with the rest of the conversation that it belongs to. */

import { call, queryString } from "./api.js";
import { journeysOf } from "./journeys.js";

const PAGE_EVENTS = 1000;
const MAX_RELATED_IDS = 6;

/** @typedef {TraceReach & {items: TraceEvent[]}} Trace */

/**
 * Reads to the end, since the last events say where a message is. The broker limits their number.
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {Promise<Trace>}
 */
async function readPages(id, signal) {
	/** @param {string} [cursor] */
	const read = (cursor) =>
		call("GET", `trace${queryString({ id, cursor, limit: PAGE_EVENTS })}`, { signal });
	const trace = await read();
	while (trace.next) {
		const { items, next } = await read(trace.next);
		Object.assign(trace, { items: [...trace.items, ...items], next });
	}
	return trace;
}

/**
 * @param {string} id
 * @param {TraceEvent[]} events found by `id`
 * @returns {string[]} the other ids of the messages that `id` names
 */
function relatedIds(id, events) {
	const ids = journeysOf(events)
		.flatMap(({ correlationId, messageId }) => [correlationId, messageId])
		.flatMap((other) => (other && other !== id ? [other] : []));
	return [...new Set(ids)].slice(0, MAX_RELATED_IDS);
}

/**
 * @param {string} id the broker's id, a message id or a correlation id
 * @param {AbortSignal} signal
 * @returns {Promise<Trace>}
 */
export async function readTrace(id, signal) {
	const trace = await readPages(id, signal);
	const known = new Set(trace.items.map((event) => event.id));
	for (const other of relatedIds(id, trace.items)) {
		const { items, truncated, damaged } = await readPages(other, signal);
		// A correlation id such as 7001 may also be the broker's id of an unrelated message.
		const added = journeysOf(items).filter(
			(it) => !known.has(it.id) && [it.correlationId, it.messageId].includes(other),
		);
		added.forEach((it) => known.add(it.id));
		trace.items.push(...added.flatMap((it) => it.events));
		trace.truncated ||= truncated;
		trace.damaged ||= damaged;
	}
	return trace;
}
