/**
 * Gives each change its Idempotency-Key. A request keeps its key until it has succeeded, so sending
 * it again after a lost answer changes nothing more. Any other request has another key.
 */

/**
 * The keys of the requests of one button or form that have not succeeded, by what they ask.
 * @typedef {Map<string, string>} Keys
 */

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
 * @param {{method: string, url: string, body?: object, keys?: Keys, check?: () =>
 *     Promise<void>}} request without `keys`, it is never taken for a repeat
 * @param {(key: string) => Promise<Answer>} send
 * @returns {Promise<Answer>}
 */
export async function withKey({ method, url, body, keys = new Map(), check }, send) {
	const { pathname, searchParams } = new URL(url, location.href);
	// As for the broker, a request with another reason is still the same change.
	searchParams.delete("reason");
	const content = body instanceof File ? fileIdentity(body) : body;
	const identity = JSON.stringify([method, pathname, String(searchParams), content]);
	if (!keys.has(identity)) await check?.();
	const key = keys.get(identity) ?? randomKey();
	keys.set(identity, key);
	const answer = await send(key);
	keys.delete(identity);
	return answer;
}
