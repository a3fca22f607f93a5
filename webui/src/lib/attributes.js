/** Converts the values of attributes to editable text, and edits back to a PATCH body. */

import { Problem } from "./api.js";
import { t } from "./language.js";
import { checkedName } from "./names.js";

/** The attribute whose value the broker never returns. */
export const SECRET = "password";

/** @type {Record<string, string>} */
const ONLY_FOR = {
	ordered: "queue",
	selector_aware: "queue",
	virtual_prefix: "topic",
	history_messages: "topic",
	history_bytes: "topic",
	history_ms: "topic",
	non_durable_max_messages: "topic",
	non_durable_max_bytes: "topic",
	non_durable_limit_behavior: "topic",
	non_durable_stall_ms: "topic",
};

/**
 * A resource's attributes as the broker returned them. If the resource can inherit attributes,
 * `own` lists the ones that it sets itself.
 * @typedef {{values: AttributeValues, own?: string[]}} Stored
 */

/**
 * For each attribute, the text that was typed, null to inherit, or undefined if it is untouched.
 * @typedef {Record<string, string | null | undefined>} Edits
 */

/**
 * @param {string} name of an attribute
 * @param {string} type of the resource, such as "queue"
 * @returns {boolean}
 */
export function appliesTo(name, type) {
	return type === "policy" || (ONLY_FOR[name] ?? type) === type;
}

/**
 * @param {AttributeValue | undefined} value
 * @returns {string} empty for none
 */
export function attributeText(value) {
	if (!Array.isArray(value)) return String(value ?? "");
	return value
		.map(({ queue, selector }) =>
			selector ? `${queue} WHERE ${selector.replace(/\s*\n\s*/g, " ")}` : queue,
		)
		.join("\n");
}

/**
 * Parses one forward from each line. A line cannot represent every forward exactly, so an unedited
 * line yields the stored forward.
 * @param {string} text
 * @param {AttributeValue | undefined} before
 * @returns {AttributeValue}
 */
function forwardsOf(text, before) {
	const stored = new Map(
		(Array.isArray(before) ? before : []).map((forward) => [attributeText([forward]), forward]),
	);
	const lines = text.split("\n").filter((line) => stored.has(line) || line.trim());
	return lines.map((line) => {
		const [queue, selector] = line.split(/\sWHERE\s(.*)/i);
		return stored.get(line) ?? { queue: queue.trim(), selector: selector?.trim() ?? null };
	});
}

/**
 * Converts typed text to a value. Numbers and sizes stay text, because the broker parses them and
 * explains any error.
 * @param {Attribute} attribute
 * @param {string} text
 * @param {AttributeValue | undefined} before
 * @returns {AttributeValue}
 */
function attributeValue({ name, type }, text, before) {
	if (!text) return null;
	if (name === SECRET && /^(null|\s*-0*1\s*)$/i.test(text)) {
		throw new Problem("form", t("The broker would take this password for none; use another."));
	}
	if (type === "text") return text;
	if (type === "name") return checkedName(text);
	return type === "forwards" ? forwardsOf(text, before) : text.trim() || null;
}

/**
 * @param {Attribute[]} attributes
 * @param {Stored} stored
 * @param {Edits} edits
 * @returns {Record<string, unknown>} the body of a PATCH; throws a Problem for invalid input
 */
export function changedAttributes(attributes, { values }, edits) {
	const inherit = Object.keys(edits).filter((name) => edits[name] === null);
	const typed = attributes.flatMap((attribute) => {
		const { name } = attribute;
		const text = edits[name];
		return typeof text === "string" ? [[name, attributeValue(attribute, text, values[name])]] : [];
	});
	return { ...Object.fromEntries(typed), ...(inherit.length > 0 && { inherit }) };
}
