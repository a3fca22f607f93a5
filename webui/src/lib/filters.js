/** Reads a filter of messages from the parameters in the console's URL. */

/**
 * @param {string} [when]
 * @returns {string | undefined}
 */
function validTime(when) {
	return when && Date.parse(when) ? when : undefined;
}

/**
 * @param {string} [text] separated by commas
 * @returns {any[] | undefined} the broker checks the words
 */
function wordsOf(text) {
	return text?.split(",").filter(Boolean);
}

/**
 * @param {Record<string, string>} query
 * @returns {Filter}
 */
export function filterOf(query) {
	const { origin: name, origin_type: type = "queue", origin_subscription: subscription } = query;
	return {
		selector: query.selector,
		text: query.text,
		topics: query.topics,
		cause: query.cause,
		origin: name ? { type, name, subscription } : undefined,
		states: wordsOf(query.states),
		kinds: wordsOf(query.kinds),
		before: validTime(query.before),
		after: validTime(query.after),
	};
}

/**
 * @param {Record<string, string>} query
 * @returns {Filter} also with when and how a message left, and who consumed it
 */
export function retainedFilterOf(query) {
	return {
		...filterOf(query),
		left_after: validTime(query.left_after),
		left_before: validTime(query.left_before),
		left_by: wordsOf(query.left_by),
		consumer: query.consumer,
	};
}
