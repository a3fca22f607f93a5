/** The view lives in the URL's fragment, so every one can be bookmarked, shared and reloaded. */

import { useEffect, useState } from "preact/hooks";
import { queryString } from "./api.js";

/** @typedef {{parts: string[], query: Record<string, string>}} Route */

/**
 * @param {string} part
 * @returns {string} as it is, if it was typed with a bare percent sign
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
 * @param {DestinationRef} place
 * @returns {string}
 */
export function placeLink({ type, name, subscription }) {
	const link = `#/${type}s/${encodeURIComponent(name)}`;
	return subscription ? `${link}/subscriptions/${encodeURIComponent(subscription)}` : link;
}

/**
 * A link to this view with some parameters changed. Any change starts again at the first page.
 * @param {Query} changes
 * @returns {string}
 */
export function linkWith(changes) {
	const path = location.hash.split("?")[0] || "#/";
	return path + queryString({ ...currentRoute().query, cursor: null, ...changes });
}

/** Where the console itself last went with `changeQuery`. */
let replacement = "";

/**
 * Tells when the reader goes to another view, as by Back. A `changeQuery` does not count.
 * @param {() => void} listener
 * @returns {() => void} what stops it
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
 * Goes there without a step in the browser's history.
 * @param {Query} changes
 * @returns {void}
 */
export function changeQuery(changes) {
	replacement = new URL(linkWith(changes), location.href).href;
	location.replace(replacement);
}
