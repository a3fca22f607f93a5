/** Values as people read them. */

const whole = new Intl.NumberFormat("en");
const brief = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });

/**
 * @param {number} number
 * @returns {string}
 */
export function count(number) {
	return whole.format(number);
}

/**
 * @param {number} number
 * @param {string} noun
 * @returns {string}
 */
export function counted(number, noun) {
	return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * @param {number} bytes
 * @returns {string}
 */
export function size(bytes) {
	const units = ["B", "KiB", "MiB", "GiB", "TiB"];
	const step = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
	return `${brief.format(bytes / 1024 ** step)} ${units[step]}`;
}

/**
 * @param {number | null} ms
 * @returns {string}
 */
export function duration(ms) {
	if (ms === null) return "–";
	const seconds = Math.max(Math.floor(ms / 1000), 0);
	if (seconds < 120) return `${seconds} s`;
	if (seconds < 2 * 3600) return `${Math.floor(seconds / 60)} min`;
	if (seconds < 48 * 3600) return `${Math.floor(seconds / 3600)} h`;
	return `${Math.floor(seconds / 86400)} days`;
}

/**
 * @param {string} text in RFC 3339
 * @returns {string} in the reader's own zone
 */
export function time(text) {
	return moment.format(new Date(text));
}

/**
 * @param {string} name such as "in_flight"
 * @returns {string} such as "In flight"
 */
export function label(name) {
	return name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
}

/**
 * @param {Place} place
 * @returns {string}
 */
export function placeName({ name, subscription }) {
	return subscription ? `${name} / ${subscription}` : name;
}

/**
 * Indents JSON without parsing its values, since parsing would round a long number.
 * @param {string} text
 * @returns {string | null} null if it is no JSON object or list
 */
export function indentedJson(text) {
	const DEEPEST_INDENT = 32;
	try {
		if (typeof JSON.parse(text) !== "object") return null;
	} catch {
		return null;
	}
	let depth = 0;
	const newLine = () => `\n${"  ".repeat(Math.min(depth, DEEPEST_INDENT))}`;
	return text.replace(/"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
		if (token === "{" || token === "[") depth++;
		if (token === "}" || token === "]") depth--;
		if (token === "{" || token === "[" || token === ",") return token + newLine();
		if (token === "}" || token === "]") return newLine() + token;
		return token === ":" ? ": " : token.trim();
	});
}

/**
 * @param {string} base64
 * @returns {string} sixteen bytes a line, with their offset and their ASCII
 */
export function hexDump(base64) {
	const bytes = atob(base64);
	const lines = [];
	for (let offset = 0; offset < bytes.length; offset += 16) {
		const line = bytes.slice(offset, offset + 16);
		const hex = [...line].map((byte) => byte.charCodeAt(0).toString(16).padStart(2, "0"));
		const ascii = line.replace(/[^ -~]/g, ".");
		lines.push(`${offset.toString(16).padStart(6, "0")}  ${hex.join(" ").padEnd(47)}  ${ascii}`);
	}
	return lines.join("\n");
}
