/**
 * Arranges the events of the trace into conversations, each message's journey, and its stays in
 * queues and subscriptions. It reads no clock and makes no request.
 */

/**
 * A time during which a message waited or was with a consumer.
 * @typedef {object} Period
 * @property {"waiting" | "with_consumer"} stage
 * @property {number} fromMs
 * @property {number} [toMs] absent if it has not ended
 */

/**
 * A message's time in one queue or subscription.
 * @typedef {object} Stay
 * @property {DestinationRef} [place] absent if the user has no grant on it
 * @property {TraceEvent[]} events
 * @property {Period[]} periods
 * @property {boolean} hasEnded
 */

/**
 * The life of the message with one of the broker's ids.
 * @typedef {object} Journey
 * @property {string} id
 * @property {string} [messageId]
 * @property {string} [correlationId]
 * @property {TraceEvent[]} events its own, without the copies that were made of it
 * @property {Stay[]} stays
 * @property {boolean} startsMidway the trace lacks its first events
 */

/**
 * @typedef {object} Conversation
 * @property {string} id
 * @property {Journey[]} journeys
 * @property {number} firstMs
 * @property {number} lastMs
 */

const COPIES = ["copied", "replayed"];
const BIRTHS = ["sent", ...COPIES];
const TRANSFERS = ["moved", "dead_lettered"];
const ENDS = ["acknowledged", "expired", "evicted", "deleted"];

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => string} keyOf
 * @returns {Map<string, Item[]>} in the order of each key's first item
 */
function groupBy(items, keyOf) {
	const groups = new Map();
	for (const item of items) {
		const key = keyOf(item);
		if (!groups.has(key)) groups.set(key, []);
		groups.get(key).push(item);
	}
	return groups;
}

/**
 * Ends the stay's open period, and begins one of `stage`.
 * @param {Stay} stay
 * @param {Period["stage"] | null} stage null ends the stay
 * @param {string} at
 * @returns {Stay}
 */
function enter(stay, stage, at) {
	const last = stay.periods.at(-1);
	if (last) last.toMs ??= Date.parse(at);
	if (stage) stay.periods.push({ stage, fromMs: Date.parse(at) });
	stay.hasEnded = !stage;
	return stay;
}

/**
 * @param {DestinationRef} [place]
 * @returns {Stay}
 */
function newStay(place) {
	return { place, events: [], periods: [], hasEnded: false };
}

/**
 * The stay in which an event happened. That is a new one if the trace lacks the message's arrival,
 * as when it came through a queue that is not traced.
 * @param {Stay[]} stays
 * @param {DestinationRef} [place]
 * @returns {Stay}
 */
function stayIn(stays, place) {
	const last = stays.at(-1);
	if (last && (!place || JSON.stringify(place) === JSON.stringify(last.place))) return last;
	if (last) last.periods = last.periods.filter(({ toMs }) => toMs !== undefined);
	stays.push(newStay(place));
	return stays[stays.length - 1];
}

/**
 * @param {string} id
 * @param {TraceEvent[]} events the message's own, and those that made copies of it
 * @returns {Stay[]}
 */
function staysOf(id, events) {
	/** @type {Stay[]} */
	const stays = [];
	for (const event of events) {
		const { event: kind, at, destination, to = destination } = event;
		const isOwn = event.id === id;
		const arrives = isOwn && (BIRTHS.includes(kind) || kind === "restored");
		if (arrives) stays.push(enter(newStay(kind === "sent" ? destination : to), "waiting", at));
		const stay = stayIn(stays, arrives || (!isOwn && stays.length) ? undefined : destination);
		stay.events.push(event);
		if (kind === "delivered") enter(stay, "with_consumer", at);
		if (kind === "failed") enter(stay, "waiting", at);
		if (ENDS.includes(kind) || TRANSFERS.includes(kind)) enter(stay, null, at);
		if (TRANSFERS.includes(kind)) stays.push(enter(newStay(event.to), "waiting", at));
	}
	return stays;
}

/**
 * @param {TraceEvent[]} events oldest first
 * @returns {Journey[]} in the order in which they begin
 */
export function journeysOf(events) {
	const pairs = events.flatMap((event) =>
		[event.id, event.source_id].flatMap((id) => (id ? [{ id, event }] : [])),
	);
	return [...groupBy(pairs, ({ id }) => id)].flatMap(([id, group]) => {
		const all = group.map(({ event }) => event);
		const own = all.filter((event) => event.id === id);
		if (!own.length) return [];
		return {
			id,
			messageId: own.find((event) => event.message_id)?.message_id,
			correlationId: own.findLast((event) => event.correlation_id)?.correlation_id,
			events: own,
			stays: staysOf(id, all),
			startsMidway: !BIRTHS.includes(own[0].event),
		};
	});
}

/**
 * Messages belong together if they share a correlation id or a message id, or if the correlation id
 * of one is the message id of the other, as for a reply.
 * @param {Journey[]} journeys
 * @returns {Conversation[]}
 */
export function conversationsOf(journeys) {
	const correlationOf = new Map(journeys.map((it) => [it.messageId, it.correlationId]));
	/** @param {Journey} journey */
	const keyOf = ({ id, messageId, correlationId }) =>
		correlationId ? (correlationOf.get(correlationId) ?? correlationId) : (messageId ?? ` ${id}`);
	return [...groupBy(journeys, keyOf)].map(([id, members]) => {
		const times = members.flatMap(({ events }) => events.map(({ at }) => Date.parse(at)));
		return { id, journeys: members, firstMs: Math.min(...times), lastMs: Math.max(...times) };
	});
}

/**
 * @param {Stay} stay
 * @param {Period["stage"]} stage
 * @param {number} [nowMs] the end of an open period; without it, that period is left out
 * @returns {number | null} null if the stay has no period of that stage
 */
export function timeIn({ periods }, stage, nowMs) {
	const own = periods.flatMap(({ fromMs, toMs = nowMs, ...period }) =>
		period.stage === stage && toMs !== undefined ? [Math.max(toMs - fromMs, 0)] : [],
	);
	return own.length ? own.reduce((sum, ms) => sum + ms) : null;
}
