/** Names with a space at an end: forms refuse them, and pages show those that clients made. */

import { Problem } from "./api.js";
import { t } from "./language.js";

/**
 * @param {string} name
 * @returns {string} with a sign for each space that would not be seen: at an end, or beside another
 */
export function visibleName(name) {
	return name.replace(/\s+/g, (spaces, at) =>
		spaces.length > 1 || at === 0 || at === name.length - 1 ? "␣".repeat(spaces.length) : spaces,
	);
}

/**
 * @param {string} name as it was typed
 * @returns {string} the same; a fault is thrown as a Problem
 */
export function checkedName(name) {
	if (name === name.trim()) return name;
	throw new Problem(
		"form",
		t("The name {name} has a space at an end, which is easily overlooked; remove it.", {
			name: visibleName(name),
		}),
	);
}
