/**
 * The Idempotency-Key of each import that has not finished. The browser stores it, so the import
 * can go on after the dialog or the page was closed.
 */

import { placeKey } from "./format.js";
import { randomKey } from "./request_keys.js";

/**
 * A file keeps its key when it is edited, since a line that stopped the import may need that.
 * @param {DestinationRef} place
 * @param {File} file
 * @returns {{find: () => string | null, obtain: () => string, forget: () => void}}
 */
export function importKey(place, file) {
	const item = `import ${JSON.stringify([placeKey(place), file.name])}`;
	const find = () => localStorage.getItem(item);
	const obtain = () => {
		const key = find() ?? randomKey();
		localStorage.setItem(item, key);
		return key;
	};
	return { find, obtain, forget: () => localStorage.removeItem(item) };
}
