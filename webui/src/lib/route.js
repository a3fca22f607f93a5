/**
 * Reads and changes the URL's fragment. It holds the whole view, so every view can be bookmarked,
 * shared and reloaded.
 */

import { useEffect, useState } from "preact/hooks";
import { queryString } from "./api.js";

/** @typedef {{parts: string[], query: Record<string, string>}} Route */

/**
 * @param {string} part
 * @returns {string} unchanged if it is not valid percent-encoding
 */
function decode(part) {
	try {
		return decodeURIComponent(part);
	} catch {
		return part;
	}
}

/** @returns {Route} */
function currentRoute() {
	const [path, ...search] = location.hash.slice(1).split("?");
	return {
		parts: path.split("/").filter(Boolean).map(decode),
		query: Object.fromEntries(new URLSearchParams(search.join("?"))),
	};
}

/** @returns {Route} */
export function useRoute() {
	const [route, setRoute] = useState(currentRoute);
	useEffect(() => {
		const update = () => setRoute(currentRoute());
		update();
		addEventListener("hashchange", update);
		return () => removeEventListener("hashchange", update);
	}, []);
	return route;
}

/**
 * @param {DestinationRef} destination
 * @returns {string}
 */
export function destinationUrl({ type, name, subscription }) {
	const link = `#/${type}s/${encodeURIComponent(name)}`;
	return subscription ? `${link}/subscriptions/${encodeURIComponent(subscription)}` : link;
}

/**
 * @param {string} id the broker's id, a message id or a correlation id
 * @returns {string}
 */
export function traceUrl(id) {
	return `#/find${queryString({ id })}`;
}

/**
 * @param {TrashItem} item
 * @returns {string}
 */
export function trashItemUrl({ id, from }) {
	return `#/trash/${id}${queryString({ name: from.name })}`;
}

/**
 * A link to the current view with some parameters changed. It drops the paging cursor.
 * @param {Query} changes
 * @returns {string}
 */
export function linkWith(changes) {
	const path = location.hash.split("?")[0] || "#/";
	return path + queryString({ ...currentRoute().query, cursor: null, ...changes });
}

/** The URL that `changeQuery` set last, which `onNavigation` ignores. */
let replacement = "";

/**
 * Calls the listener when the user navigates, as by a link or Back, but not for `changeQuery`.
 * @param {() => void} listener
 * @returns {() => void} removes the listener
 */
export function onNavigation(listener) {
	const onChange = () => {
		if (location.href === replacement) return;
		replacement = "";
		listener();
	};
	addEventListener("hashchange", onChange);
	return () => removeEventListener("hashchange", onChange);
}

/**
 * Changes parameters of the current view without adding to the browser's history.
 * @param {Query} changes
 * @returns {void}
 */
export function changeQuery(changes) {
	replacement = new URL(linkWith(changes), location.href).href;
	location.replace(replacement);
}
