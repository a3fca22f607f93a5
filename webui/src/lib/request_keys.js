/**
 * Gives each change its Idempotency-Key. A request keeps its key until it has succeeded, so sending
 * it again after a lost answer changes nothing more. Any other request has another key.
 */

/**
 * The keys of the requests that have not succeeded, by what they ask.
 * @type {Map<string, string>}
 */
const unsettled = new Map();

/** @returns {string} */
export function randomKey() {
	return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/**
 * @param {File} file
 * @returns {string} the same for the same file, until it is edited
 */
export function fileIdentity({ name, size, lastModified }) {
	return JSON.stringify([name, size, lastModified]);
}

/**
 * @template Answer
 * @param {{method: string, url: string, body?: object, check?: () => Promise<void>}} request
 * @param {(key: string) => Promise<Answer>} send
 * @returns {Promise<Answer>}
 */
export async function withKey({ method, url, body, check }, send) {
	const { pathname, searchParams } = new URL(url, location.href);
	// As for the broker, a request with another reason is still the same change.
	searchParams.delete("reason");
	const content = body instanceof File ? fileIdentity(body) : body;
	const identity = JSON.stringify([method, pathname, String(searchParams), content]);
	if (!unsettled.has(identity)) await check?.();
	const key = unsettled.get(identity) ?? randomKey();
	unsettled.set(identity, key);
	const answer = await send(key);
	unsettled.delete(identity);
	return answer;
}

/**
 * Makes every later request a new one. Call it when the reader has moved on from a failure.
 * @returns {void}
 */
export function forgetKeys() {
	unsettled.clear();
}
