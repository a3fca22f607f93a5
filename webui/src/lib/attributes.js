/** The values of attributes as text that a person can edit, and back. */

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
 * Numbers and sizes stay text, since the broker reads them and explains what it refuses.
 * @param {string | undefined} type
 * @param {string} text
 * @returns {AttributeValue}
 */
export function attributeValue(type, text) {
	if (!text.trim()) return null;
	if (type !== "forwards") return text.trim();
	const lines = text.split("\n").filter((line) => line.trim());
	return lines.map((line) => {
		const [queue, selector] = line.split(/\sWHERE\s(.*)/i);
		return { queue: queue.trim(), selector: selector?.trim() ?? null };
	});
}
