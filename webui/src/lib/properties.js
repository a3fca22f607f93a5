/** Converts a message's properties to editable rows with JMS types, and edited rows back. */

import { Problem } from "./api.js";
import { t } from "./language.js";
import { checkedName } from "./names.js";

/**
 * @typedef {object} PropertyRow
 * @property {string} name
 * @property {string} text
 * @property {string} [type] inferred from the text until the user chooses one
 * @property {{text: string, type: string}} [stored] the property's value before the edit
 */

/** The types that a user can choose. A stored message may also have null and nested values. */
export const PROPERTY_TYPES = [
	"string",
	"boolean",
	"int",
	"long",
	"double",
	"float",
	"short",
	"byte",
	"bytes",
];

/** @type {Record<string, number>} */
const INTEGER_BITS = { byte: 8, short: 16, int: 32, long: 64 };

/**
 * @param {string} text
 * @param {string} type
 * @returns {boolean}
 */
function fits(text, type) {
	if (type in INTEGER_BITS) {
		return /^-?\d+$/.test(text) && BigInt.asIntN(INTEGER_BITS[type], BigInt(text)) === BigInt(text);
	}
	if (type === "double" || type === "float") {
		const number = type === "float" ? Math.fround(Number(text)) : Number(text);
		return /^-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text) && Number.isFinite(number);
	}
	if (type === "boolean") return text === "true" || text === "false";
	return type !== "bytes" || /^([\da-f]{2})*$/i.test(text);
}

/**
 * A row's chosen or inferred type. Digits with a leading zero, such as 007, are a string.
 * @param {PropertyRow} row
 * @returns {string}
 */
export function typeOfRow({ type, text }) {
	if (type) return type;
	if (/^-?(0|[1-9]\d*)\.\d+$/.test(text)) return "double";
	if (/^-?0\d/.test(text)) return "string";
	return ["boolean", "int", "long"].find((it) => fits(text, it)) ?? "string";
}

/**
 * @param {Message} message
 * @param {string} name
 * @returns {string}
 */
export function typeOfProperty({ properties = {}, property_types: types = {} }, name) {
	const value = properties[name];
	if (Object.hasOwn(types, name)) return types[name];
	if (value === null) return "null";
	return typeof value === "number" ? "int" : typeof value;
}

/**
 * @param {Message} message
 * @returns {PropertyRow[]}
 */
export function propertyRows(message) {
	return Object.entries(message.properties ?? {}).map(([name, value]) => {
		const stored = { text: String(value ?? ""), type: typeOfProperty(message, name) };
		return { name, ...stored, stored };
	});
}

/**
 * Converts a row to JSON. A value of a type that JSON cannot express is sent as text with its type,
 * so that no digit is rounded.
 * @param {PropertyRow} row
 * @returns {{name: string, value: Scalar, type?: string}} throws a Problem for invalid input
 */
function propertyOf(row) {
	const { name, text } = row;
	const type = typeOfRow(row);
	if (!name) throw new Problem("form", t("A property has no name; give it one, or remove it."));
	if (!row.stored) checkedName(name);
	if (!fits(text, type)) {
		throw new Problem(
			"form",
			t("The value of {name} is no {type}; correct it, or choose another type.", { name, type }),
		);
	}
	if (type === "string") return { name, value: text };
	if (type === "boolean") return { name, value: text === "true" };
	return type === "int" ? { name, value: Number(text) } : { name, value: text, type };
}

/**
 * @param {PropertyRow[]} before
 * @param {PropertyRow[]} after
 * @returns {MessageDraft} only the changed properties, with null for a removed one; throws a
 *     Problem for invalid input
 */
export function changedProperties(before, after) {
	const rows = after.filter(({ name, text, stored }) => stored || name || text);
	const names = new Set();
	for (const { name } of rows) {
		if (name && names.has(name)) {
			throw new Problem("form", t("Two properties are named {name}; remove one.", { name }));
		}
		names.add(name);
	}
	const changed = rows
		.filter(({ text, type, stored }) => text !== stored?.text || type !== stored.type)
		.map(propertyOf);
	const values = [
		...before.filter(({ name }) => !names.has(name)).map(({ name }) => [name, null]),
		...changed.map(({ name, value }) => [name, value]),
	];
	const types = changed.filter(({ type }) => type).map(({ name, type }) => [name, type]);
	return {
		...(values.length > 0 && { properties: Object.fromEntries(values) }),
		...(types.length > 0 && { property_types: Object.fromEntries(types) }),
	};
}
