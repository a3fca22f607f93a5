/** Looks for a traced message where its journey ends: waiting, retained or in the trash. */

import { call, destinationPath, queryString } from "./api.js";
import { destinationKey } from "./format.js";
import { may } from "./rights.js";
import { destinationUrl, trashItemUrl } from "./route.js";

/**
 * @typedef {object} Whereabouts
 * @property {Message} [message] if it is waiting or retained
 * @property {string} [url] of that message's page
 * @property {string} [trashUrl] of the item of the trash that has it
 * @property {boolean} [isMissing] the broker has said that it is not there
 */

/**
 * @param {TraceEvent} deletion
 * @param {DestinationRef} place
 * @param {AbortSignal} signal
 * @returns {Promise<Whereabouts>}
 */
async function locateInTrash({ id, job }, place, signal) {
	if (!may("observe", place)) return {};
	/** @type {(path: string, query: Query) => Promise<any[]>} */
	const list = async (path, query) =>
		(await call("GET", path + queryString(query), { signal })).items;
	/** @type {TrashItem[]} */
	const items = await list("trash", { name: place.name, limit: 1000 });
	const candidates = items.filter(
		(item) => item.job === job && destinationKey(item.from) === destinationKey(place),
	);
	for (const item of candidates) {
		const found = await list(`trash/${item.id}/messages`, { ids: id, max_body_bytes: 0 });
		if (found.length) return { trashUrl: trashItemUrl(item) };
	}
	return {};
}

/**
 * @param {DestinationRef} [place]
 * @returns {place is DestinationRef} false for a topic, and for a place outside the user's grants
 */
export function isKnownQueue(place) {
	return place?.type === "queue" || Boolean(place?.subscription);
}

/**
 * @param {import("./journeys.js").Journey} journey
 * @param {AbortSignal} signal
 * @returns {Promise<Whereabouts>} rejects if the broker cannot say
 */
export async function locate({ id, stays, events }, signal) {
	const { place, hasEnded } = stays[stays.length - 1];
	const last = events[events.length - 1];
	if (!isKnownQueue(place)) return {};
	if (last.event === "deleted") return locateInTrash(last, place, signal);
	const rest = `/${hasEnded ? "retained" : "messages"}/${id}`;
	return call("GET", destinationPath(place, rest, { max_body_bytes: 0 }), { signal }).then(
		(message) => ({ message, url: destinationUrl(place) + rest }),
		(problem) => (problem.code === "not_found" ? { isMissing: true } : Promise.reject(problem)),
	);
}
