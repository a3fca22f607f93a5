/**
 * The client of the public REST API: builds paths, sends requests, and turns errors into Problems.
 */

import { withKey } from "./idempotency.js";
import { t } from "./language.js";

/** An error response of the broker, a failure to reach it, or invalid input in a form. */
export class Problem extends Error {
	/**
	 * @param {string} code
	 * @param {string} detail
	 * @param {number} [position] of an error in a selector, in characters from 1
	 * @param {Record<string, any>} [fields] the broker's problem document; empty if there is none
	 */
	constructor(code, detail, position, fields = {}) {
		super(detail);
		this.code = code;
		this.position = position;
		this.fields = fields;
	}
}

/** A change that got no response. Its Idempotency-Key makes it safe to retry. */
export class UnansweredChange extends Problem {
	constructor() {
		super(
			"unreachable",
			t(
				"The broker does not answer, so the change may or may not have been made. It is safe to press the same button again.",
			),
		);
	}
}

/**
 * Fires `expired` when the broker rejects the session cookie, and `change` when the login changes.
 */
export const sessionEvents = new EventTarget();

/** The path under which a proxy shows the broker, such as "/mq". It is empty at the root. */
export const BASE_PATH = location.pathname.replace(/\/[^/]*$/, "").replace(/^\/+/, "/");

const CONSOLE_HEADER = "X-Penstock-Console";
export const KEY_HEADER = "Idempotency-Key";

/** @returns {Problem} */
function unreachable() {
	return new Problem("unreachable", t("The broker does not answer. Check that it is running."));
}

/**
 * Omits parameters that are empty, false or null.
 * @param {Query} query
 * @returns {string} with its "?", or empty
 */
export function queryString(query) {
	const pairs = Object.entries(query).filter(([, value]) => value || value === 0);
	const text = new URLSearchParams(pairs.map(([name, value]) => [name, String(value)])).toString();
	return text && `?${text}`;
}

/**
 * @param {string} path may already have a query
 * @param {Query} query
 * @returns {string}
 */
export function withQuery(path, query) {
	return path + queryString(query).replace("?", path.includes("?") ? "&" : "?");
}

/**
 * Encodes a name as a path segment. Browsers remove the segments "." and "..", and some proxies
 * decode a path, so a name that either would change is sent as a query parameter.
 * @param {string} name
 * @param {Query} query gets `parameter` if the name needs it
 * @param {string} parameter
 * @returns {string}
 */
function pathPart(name, query, parameter) {
	if (!/^\.\.?$|[/\\%?#; ]/.test(name)) return encodeURIComponent(name);
	query[parameter] = name;
	return "_";
}

/**
 * @param {DestinationRef | null} destination null for the whole broker
 * @param {string} [rest] a suffix for the path, such as "/pause"
 * @param {Query} [query]
 * @returns {string}
 */
export function destinationPath(destination, rest = "", query = {}) {
	const all = { ...query };
	let path = destination
		? `${destination.type}s/${pathPart(destination.name, all, "name")}`
		: "broker";
	if (destination?.subscription) {
		path += `/subscriptions/${pathPart(destination.subscription, all, "subscription")}`;
	}
	return path + rest + queryString(all);
}

/**
 * @param {ResourceRef} resource
 * @param {string} [rest]
 * @returns {string}
 */
export function resourcePath({ type, name }, rest = "") {
	/** @type {Query} */
	const query = {};
	const part = pathPart(name, query, "name");
	return `${type.replace(/y$/, "ie")}s/${part}${rest}${queryString(query)}`;
}

/**
 * @param {string} path relative to the API's root, unless it starts with "/"
 * @returns {string}
 */
export function urlOf(path) {
	return BASE_PATH + (path.startsWith("/") ? path : `/api/v1/${path}`);
}

/**
 * Parses JSON. A long that a Number would round, such as a message property, becomes a BigInt.
 * @param {string} text
 * @returns {any}
 */
function parse(text) {
	/** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
	const revive = (_, value, { source = "" } = {}) =>
		typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source)
			? BigInt(source)
			: value;
	return JSON.parse(text, text.includes('"long"') ? revive : undefined);
}

/**
 * Makes a Problem of an error response. A response that is not JSON came from a proxy, so it counts
 * as an unreachable broker.
 * @param {number} status
 * @param {string} text
 * @param {string} path
 * @returns {Problem}
 */
function problemFrom(status, text, path) {
	if (status === 401 && !path.startsWith("session")) {
		sessionEvents.dispatchEvent(new Event("expired"));
	}
	try {
		const fields = JSON.parse(text);
		return new Problem(fields.code, fields.detail, fields.position, fields);
	} catch {
		return unreachable();
	}
}

/**
 * @typedef {object} Options
 * @property {object} [body]
 * @property {AbortSignal} [signal]
 * @property {Record<string, string>} [headers]
 * @property {import("./idempotency.js").Keys} [keys]
 * @property {() => Promise<void>} [check] may reject a change before its first attempt; a retry is
 *     not checked, since the check would see the first attempt's result
 */

/**
 * @param {string} method
 * @param {string} path
 * @param {Options} [options]
 * @returns {Promise<Response>} with its body unread; rejects with a Problem
 */
export async function fetchResponse(method, path, { body, signal, headers } = {}) {
	const response = await fetch(urlOf(path), {
		method,
		signal,
		headers: { [CONSOLE_HEADER]: "1", "Content-Type": "application/json", ...headers },
		body: body instanceof Blob ? body : body && JSON.stringify(body),
	}).catch(() => Promise.reject(unreachable()));
	if (!response.ok) throw problemFrom(response.status, await response.text().catch(String), path);
	return response;
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Options} [options]
 * @returns {Promise<any>} the parsed response; rejects with a Problem
 */
async function fetchJson(method, path, options) {
	const response = await fetchResponse(method, path, options);
	if (response.status === 204) return null;
	return response
		.text()
		.then(parse)
		.catch(() => Promise.reject(unreachable()));
}

/**
 * @param {string} path of a request that is not a GET
 * @param {{dry_run?: boolean}} [body]
 * @returns {boolean} false for a login, a test, a conversion and a dry run
 */
function isChange(path, body) {
	const harmless = /^session|^(bridges|alerts)\/[^/]+\/test|^definitions\/convert|[?&]dry_run=true/;
	return !body?.dry_run && !harmless.test(path);
}

/**
 * Sends a request. Every method but GET gets an Idempotency-Key.
 * @param {string} method
 * @param {string} path
 * @param {Options} [options]
 * @returns {Promise<any>} the parsed response; rejects with a Problem
 */
export function call(method, path, options = {}) {
	if (method === "GET") return fetchJson(method, path, options);
	return withKey({ method, url: urlOf(path), ...options }, (key) => {
		const headers = { [KEY_HEADER]: key, ...options.headers };
		return fetchJson(method, path, { ...options, headers }).catch((problem) => {
			const inDoubt = problem.code === "unreachable" && isChange(path, options.body);
			throw inDoubt ? new UnansweredChange() : problem;
		});
	});
}

/**
 * Streams a response's body to a callback.
 * @param {Response} response
 * @param {(chunk: Uint8Array<ArrayBuffer>) => void} onChunk
 * @returns {Promise<void>} rejects if the body is cut short
 */
export async function readChunks(response, onChunk) {
	const reader = response.body?.getReader();
	while (reader) {
		const { value } = await reader.read().catch(() => Promise.reject(unreachable()));
		if (!value) return;
		onChunk(value);
	}
}

/**
 * Posts a file with XMLHttpRequest, because fetch() cannot report the progress of an upload.
 * @param {string} path
 * @param {Blob} file
 * @param {{signal: AbortSignal, key?: string, onProgress: (bytes: number) => void}} options
 * @returns {Promise<any>}
 */
export function upload(path, file, { signal, key, onProgress }) {
	return new Promise((resolve, reject) => {
		const request = new XMLHttpRequest();
		request.open("POST", urlOf(path));
		request.setRequestHeader(CONSOLE_HEADER, "1");
		if (key) request.setRequestHeader(KEY_HEADER, key);
		request.upload.onprogress = ({ loaded }) => onProgress(loaded);
		request.onloadend = () =>
			request.status === 200
				? resolve(parse(request.responseText))
				: reject(problemFrom(request.status, request.responseText, path));
		signal.addEventListener("abort", () => request.abort());
		request.send(file);
	});
}

/**
 * @param {string} user
 * @param {string} password
 * @returns {Record<string, string>}
 */
export function loginHeaders(user, password) {
	const pair = String.fromCharCode(...new TextEncoder().encode(`${user}:${password}`));
	return { Authorization: `Basic ${btoa(pair)}` };
}

/**
 * @param {string} user
 * @param {string} password
 * @returns {Promise<Session>}
 */
export function logIn(user, password) {
	return call("POST", "session", { headers: loginHeaders(user, password) });
}
