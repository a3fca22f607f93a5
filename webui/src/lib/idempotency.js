/**
 * Assigns Idempotency-Keys. A request keeps its key until it succeeds, so a retry after a lost
 * response is applied only once. A different request gets a different key.
 */

/**
 * The keys of one button's or form's requests that have not succeeded, by method, URL and body.
 * @typedef {Map<string, string>} Keys
 */

/** @returns {string} */
export function randomKey() {
	return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/**
 * @param {File} file
 * @returns {string} an identity that changes when the file is edited
 */
export function fileIdentity({ name, size, lastModified }) {
	return JSON.stringify([name, size, lastModified]);
}

/**
 * @template Data
 * @param {{method: string, url: string, body?: object, keys?: Keys, check?: () => Promise<void>}}
 *     request without `keys`, every attempt gets a new key
 * @param {(key: string) => Promise<Data>} send
 * @returns {Promise<Data>}
 */
export async function withKey({ method, url, body, keys = new Map(), check }, send) {
	const { pathname, searchParams } = new URL(url, location.href);
	// The broker ignores the reason when it compares a retry with the first attempt.
	searchParams.delete("reason");
	const content = body instanceof File ? fileIdentity(body) : body;
	const identity = JSON.stringify([method, pathname, String(searchParams), content]);
	if (!keys.has(identity)) await check?.();
	const key = keys.get(identity) ?? randomKey();
	keys.set(identity, key);
	const response = await send(key);
	keys.delete(identity);
	return response;
}
