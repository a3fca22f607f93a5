/** Calls to the public REST API. */

/** A refusal by the broker, or a failure to reach it. */
export class Problem extends Error {
	/**
	 * @param {string} code
	 * @param {string} detail
	 */
	constructor(code, detail) {
		super(detail);
		this.code = code;
	}
}

/** Fires `expired` when the broker no longer knows the session. */
export const session = new EventTarget();

/**
 * Leaves out what is blank.
 * @param {Query} query
 * @returns {string}
 */
export function queryString(query) {
	const pairs = Object.entries(query).filter(([, value]) => value || value === 0);
	const text = new URLSearchParams(pairs.map(([name, value]) => [name, String(value)])).toString();
	return text && `?${text}`;
}

/**
 * A browser folds "." and ".." out of a path, so those names travel as parameters.
 * @param {string} name
 * @param {Query} query gets `parameter` if the name needs it
 * @param {string} parameter
 * @returns {string}
 */
function pathPart(name, query, parameter) {
	if (name !== "." && name !== "..") return encodeURIComponent(name);
	query[parameter] = name;
	return "_";
}

/**
 * @param {Place} place
 * @param {string} [rest] what follows the place in the path, such as "/pause"
 * @param {Query} [query]
 * @returns {string}
 */
export function placePath(place, rest = "", query = {}) {
	const all = { ...query };
	let path = `${place.type}s/${pathPart(place.name, all, "name")}`;
	if (place.subscription) {
		path += `/subscriptions/${pathPart(place.subscription, all, "subscription")}`;
	}
		return path + rest + queryString(all);
}

/**
 * @param {string} pattern
 * @returns {string}
 */
export function policyPath(pattern) {
	/** @type {Query} */
	const query = {};
	const part = pathPart(pattern, query, "name");
	return `policies/${part}${queryString(query)}`;
}

/**
 * @param {string} path
 * @returns {string}
 */
export function urlOf(path) {
	return `/api/v1/${path}`;
}

/**
 * @param {string} method
 * @param {string} path
 * @param {{body?: object, signal?: AbortSignal, headers?: Record<string, string>}} [options]
 * @returns {Promise<any>} the answer; a refusal is thrown as a Problem
 */
export async function call(method, path, { body, signal, headers } = {}) {
	let response, answer;
	try {
		response = await fetch(urlOf(path), {
			method,
			signal,
			headers: { "X-Penstock-Console": "1", "Content-Type": "application/json", ...headers },
			body: body && JSON.stringify(body),
		});
		answer = response.status === 204 ? null : await response.json();
	} catch {
		throw new Problem("unreachable", "The broker does not answer. Check that it is running.");
	}
	if (response.status === 401 && path !== "session") session.dispatchEvent(new Event("expired"));
	if (!response.ok) throw new Problem(answer.code, answer.detail);
	return answer;
}

/**
 * @param {string} user
 * @param {string} password
 * @returns {Promise<{user: string}>}
 */
export function logIn(user, password) {
	const pair = String.fromCharCode(...new TextEncoder().encode(`${user}:${password}`));
	return call("POST", "session", { headers: { Authorization: `Basic ${btoa(pair)}` } });
}
