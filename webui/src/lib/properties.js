/** A message's properties as lines that a person can edit, and back. */

import { Problem } from "./api.js";
import { t } from "./language.js";

/**
 * A value is a number or a boolean only if it reads back as typed, so 007 stays text.
 * @param {string} text
 * @returns {Scalar}
 */
function typedValue(text) {
	const number = Number(text);
	if (text === "true" || text === "false") return text === "true";
	if (Math.abs(number) <= Number.MAX_SAFE_INTEGER && String(number) === text) return number;
	return /^(["'])(.*)\1$/.exec(text)?.[2] ?? text;
}

/**
 * @param {string} text lines of `name = value`
 * @returns {Record<string, Scalar>} a fault is thrown as a Problem
 */
export function readProperties(text) {
	const properties = new Map();
	for (const [index, line] of text.split("\n").entries()) {
		if (!line.trim()) continue;
		const equals = line.indexOf("=");
		const name = line.slice(0, Math.max(equals, 0)).trim();
		const where = { line: index + 1, name };
		if (!name)
			throw new Problem(
				"form",
				t("Line {line} of the properties has no name; write name = value.", where),
			);
		if (properties.has(name)) {
			throw new Problem("form", t("Line {line} of the properties repeats {name}; drop it.", where));
		}
		properties.set(name, typedValue(line.slice(equals + 1).trim()));
	}
	return Object.fromEntries(properties);
}

/**
 * Leaves out what a line cannot hold, so that an edit leaves that as it is.
 * @param {Record<string, Scalar | bigint>} properties
 * @returns {string}
 */
export function propertyLines(properties) {
	return Object.entries(properties)
		.filter(
			([name, value]) => value !== null && !/[=\r\n]/.test(name) && !/[\r\n]/.test(`${value}`),
		)
		.map(([name, value]) => {
			const bare = typeof value !== "string" || typedValue(value.trim()) === value;
			return `${name} = ${bare ? value : `"${value}"`}`;
		})
		.join("\n");
}

/**
 * @param {string} before
 * @param {string} after
 * @returns {Record<string, Scalar>} only those that differ, with null for one that is gone
 */
export function changedProperties(before, after) {
	const [old, wanted] = [before, after].map(readProperties);
	const gone = Object.fromEntries(Object.keys(old).map((name) => [name, null]));
	return Object.fromEntries(
		Object.entries({ ...gone, ...wanted }).filter(([name, value]) => old[name] !== value),
	);
}
