/**
 * Handles names with leading or trailing spaces. Forms reject them, but clients can create them, so
 * pages make the spaces visible.
 */

import { Problem } from "./api.js";
import { t } from "./language.js";

/**
 * @param {string} name
 * @returns {string} with ␣ for each leading, trailing or repeated space
 */
export function visibleName(name) {
	return name.replace(/\s+/g, (spaces, at) =>
		spaces.length > 1 || at === 0 || at === name.length - 1 ? "␣".repeat(spaces.length) : spaces,
	);
}

/**
 * @param {string} name as it was typed
 * @returns {string} the name; throws a Problem if it starts or ends with a space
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
