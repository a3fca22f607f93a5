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
 * @property {boolean} hasGap the trace lacks events of it, so its periods do not cover it
 */

/**
 * The life of the message with one of the broker's ids.
 * @typedef {object} Journey
 * @property {string} id
 * @property {string} [messageId]
 * @property {string} [correlationId]
 * @property {TraceEvent[]} events its own, without the copies or firings that were made of it
 * @property {Stay[]} stays
 * @property {boolean} startsMidway the trace lacks its first events
 */

/**
 * @typedef {object} Conversation
 * @property {string} [correlationId]
 * @property {Journey[]} journeys
 * @property {number} firstMs
 * @property {number} lastMs
 */

const COPIES = ["copied", "replayed"];
const BIRTHS = ["sent", ...COPIES];
const ARRIVALS = [...BIRTHS, "restored"];
const SETTLEMENTS = ["acknowledged", "failed"];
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
 * Whether an event can be the next after the one that began the stay's open period. If not, the
 * trace lacks something between them, such as a return to the queue with no failure.
 * @param {Stay} stay
 * @param {TraceEvent} event
 * @returns {boolean}
 */
function canFollow({ periods, events }, { event: kind, attempt = 1 }) {
	const last = periods.at(-1);
	if (!last || last.toMs !== undefined || kind === "dead_lettered") return true;
	const failure = events.findLast((it) => it.event === "failed");
	if (kind === "delivered" && failure?.attempt && attempt > failure.attempt + 1) return false;
	return (last.stage === "with_consumer") === SETTLEMENTS.includes(kind);
}

/**
 * Forgets the stay's open period, since its end is not known.
 * @param {Stay} stay
 * @returns {void}
 */
function noteGap(stay) {
	stay.periods = stay.periods.filter(({ toMs }) => toMs !== undefined);
	stay.hasGap = true;
}

/**
 * Ends the stay's open period, and begins one of `stage`.
 * @param {Stay} stay
 * @param {Period["stage"] | null} stage null ends the stay
 * @param {TraceEvent} event
 * @returns {Stay}
 */
function enter(stay, stage, event) {
	if (!canFollow(stay, event)) noteGap(stay);
	const last = stay.periods.at(-1);
	if (last) last.toMs ??= Date.parse(event.at);
	if (stage) stay.periods.push({ stage, fromMs: Date.parse(event.at) });
	stay.hasEnded = !stage;
	return stay;
}

/**
 * @param {Stay[]} stays
 * @param {DestinationRef} [place]
 * @returns {Stay}
 */
function addStay(stays, place) {
	const last = stays.at(-1);
	if (last && !last.hasEnded) noteGap(last);
	stays.push({ place, events: [], periods: [], hasEnded: false, hasGap: false });
	return stays[stays.length - 1];
}

/**
 * @param {Stay} stay
 * @param {DestinationRef} [place]
 * @returns {boolean}
 */
function isIn(stay, place) {
	return JSON.stringify(stay.place) === JSON.stringify(place);
}

/**
 * Adds one of the message's own events. It begins a stay if the message arrives, or if the trace
 * lacks its arrival, as when it came through a queue that is not traced.
 * @param {Stay[]} stays
 * @param {TraceEvent} event
 * @returns {void}
 */
function addEvent(stays, event) {
	const { event: kind, destination, to } = event;
	if (ARRIVALS.includes(kind)) {
		const stay = addStay(stays, COPIES.includes(kind) ? to : destination);
		enter(stay, "waiting", event).events.push(event);
		return;
	}
	const last = stays.at(-1);
	const stay = last && isIn(last, destination) ? last : addStay(stays, destination);
	if (kind === "delivered") enter(stay, "with_consumer", event);
	if (kind === "failed") enter(stay, "waiting", event);
	if (ENDS.includes(kind) || TRANSFERS.includes(kind)) enter(stay, null, event);
	stay.events.push(event);
	if (TRANSFERS.includes(kind)) enter(addStay(stays, to), "waiting", event);
}

/**
 * @param {string} id
 * @param {TraceEvent[]} events the message's own, and those that made copies or firings of it
 * @returns {Stay[]}
 */
function staysOf(id, events) {
	/** @type {Stay[]} */
	const stays = [];
	for (const event of events) {
		if (event.id === id) {
			addEvent(stays, event);
			continue;
		}
		// A firing names where it was sent, and not where its schedule is.
		const isFiring = event.event === "sent";
		const place = (isFiring ? events.find((it) => it.id === id) : event)?.destination;
		const stay = stays.findLast((it) => isIn(it, place)) ?? stays.at(-1) ?? addStay(stays, place);
		stay.events.push(event);
	}
	return stays;
}

/**
 * @param {TraceEvent[]} events those of each message in the broker's order, which holds even if its
 *     clock was set back
 * @returns {Journey[]}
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
 * @param {Journey} journey
 * @returns {string[]} what relates it to others; the broker's ids are apart from the producers'
 */
function linksOf({ id, messageId, correlationId, events }) {
	const given = [messageId, correlationId].filter(Boolean).map((it) => `given ${it}`);
	return [...[id, events[0].source_id].filter(Boolean).map((it) => `broker ${it}`), ...given];
}

/**
 * Messages belong together if they share a correlation id or a message id, if the correlation id of
 * one is the message id of the other, as for a reply, or if one is a copy or a firing of the other.
 * @param {Journey[]} journeys
 * @returns {Conversation[]} each with its journeys in the order in which they begin
 */
export function conversationsOf(journeys) {
	/** @type {Map<string, string>} a forest of disjoint sets */
	const parents = new Map();
	/** @param {string} link */
	const rootOf = (link) => {
		while (parents.has(link)) link = /** @type {string} */ (parents.get(link));
		return link;
	};
	for (const journey of journeys) {
		const [root, ...others] = new Set(linksOf(journey).map(rootOf).reverse());
		for (const other of others) parents.set(other, root);
	}
	const inOrder = journeys.toSorted(
		(a, b) => Date.parse(a.events[0].at) - Date.parse(b.events[0].at),
	);
	return [...groupBy(inOrder, (it) => rootOf(linksOf(it)[0])).values()].map((members) => {
		const times = members.flatMap(({ events }) => events.map(({ at }) => Date.parse(at)));
		return {
			correlationId: members.find((it) => it.correlationId)?.correlationId,
			journeys: members,
			firstMs: Math.min(...times),
			lastMs: Math.max(...times),
		};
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
