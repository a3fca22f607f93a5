/** What the reader may do, so that the console offers only that. The broker does the refusing. */

/** @type {Session | undefined} */
let reader;

/**
 * @param {Session} session
 * @returns {void}
 */
export function setReader(session) {
	reader = session;
}

/** @returns {Session} */
export function theReader() {
	return /** @type {Session} */ (reader);
}

/**
 * @param {string} need a right such as "manage", with " all" if it has to hold on every
 *     destination; "" is none
 * @returns {boolean}
 */
export function may(need) {
	const [right, all] = need.split(" ");
	return !right || theReader()[all ? "rights_on_all" : "rights"].includes(right);
}
