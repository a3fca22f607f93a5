/**
 * Keeps the Idempotency-Key of each unfinished import in localStorage, so that the import can
 * resume after the dialog or the page was closed.
 */

import { destinationKey } from "./format.js";
import { randomKey } from "./idempotency.js";

/**
 * The key is stored by destination and file name, so it survives an edit of the file: the user may
 * have to correct the line that stopped the import.
 * @param {DestinationRef} destination
 * @param {File} file
 * @returns {{find: () => string | null, obtain: () => string, forget: () => void}}
 */
export function importKey(destination, file) {
	const item = `import ${JSON.stringify([destinationKey(destination), file.name])}`;
	const find = () => localStorage.getItem(item);
	const obtain = () => {
		const key = find() ?? randomKey();
		localStorage.setItem(item, key);
		return key;
	};
	return { find, obtain, forget: () => localStorage.removeItem(item) };
}
