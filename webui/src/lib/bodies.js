/** Formats a message body for display and editing: decoded, indented, or as a hex dump. */

const MAX_INDENT = 32;

/** The most of a body that the console fetches. A longer body cannot be edited. */
export const SHOWN_BODY_BYTES = 256 * 1024;

export const CHARSETS = [
	"UTF-8",
	"Shift_JIS",
	"EUC-JP",
	"ISO-2022-JP",
	"UTF-16LE",
	"UTF-16BE",
	"windows-1252",
	"GB18030",
	"Big5",
	"EUC-KR",
];

/**
 * @param {Message} message
 * @returns {Uint8Array}
 */
export function bytesOf({ body, body_base64: base64 }) {
	if (body !== undefined) return new TextEncoder().encode(body);
	return Uint8Array.from(atob(base64 ?? ""), (byte) => byte.charCodeAt(0));
}

/**
 * @param {Message} message
 * @returns {string | undefined} the whole body as text, or undefined if it cannot be edited
 */
export function editableText({ body, body_text: text, body_type: type, body_truncated: cut }) {
	return !cut && /^(text|bytes|none)$/.test(type ?? "") ? (text ?? body) : undefined;
}

/**
 * @param {string} contentType
 * @returns {string | undefined} its charset parameter, in lower case
 */
export function labelledCharset(contentType) {
	return /;\s*charset\s*=\s*["']?([\w.:-]+)/i.exec(contentType)?.[1].toLowerCase();
}

/**
 * @param {string} text
 * @returns {string | undefined} the encoding in its XML declaration, unless that is UTF-8
 */
export function xmlCharset(text) {
	return /^<\?xml[^>]*\sencoding\s*=\s*["'](?!utf-8["'])([\w.:-]+)/i.exec(text)?.[1];
}

/**
 * Restores the line breaks that a text area has normalised to line feeds. An unedited line gets its
 * own break back, and an edited line the break that its line number had.
 * @param {string} before
 * @param {string} typed
 * @returns {string}
 */
export function withLineBreaksOf(before, typed) {
	const breaks = before.match(/\r\n?|\n/g) ?? [];
	const oldLines = before.split(/\r\n?|\n/);
	/** @type {Map<string, string[]>} for each line's text, its breaks from last to first */
	const breaksAfter = new Map(oldLines.map((line) => [line, []]));
	for (let index = breaks.length; index-- > 0; ) {
		breaksAfter.get(oldLines[index])?.push(breaks[index]);
	}
	const lines = typed.split("\n");
	const breakAfter = (/** @type {number} */ index) =>
		breaksAfter.get(lines[index])?.pop() ?? breaks[index] ?? breaks.at(-1) ?? "\n";
	return lines.map((line, index) => (index ? breakAfter(index - 1) : "") + line).join("");
}

/**
 * @param {number} depth
 * @returns {string}
 */
function newLine(depth) {
	return `\n${"  ".repeat(Math.min(depth, MAX_INDENT))}`;
}

/**
 * Indents JSON token by token, because JSON.parse() would round long numbers.
 * @param {string} text
 * @returns {string | null} null unless the text is a JSON object or array
 */
function indentedJson(text) {
	try {
		if (typeof JSON.parse(text) !== "object") return null;
	} catch {
		return null;
	}
	let depth = 0;
	return text.replace(/"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
		if (token === "{" || token === "[") depth++;
		if (token === "}" || token === "]") depth--;
		if (token === "{" || token === "[" || token === ",") return token + newLine(depth);
		if (token === "}" || token === "]") return newLine(depth) + token;
		return token === ":" ? ": " : token.trim();
	});
}

/**
 * Indents XML by its tags. DOMParser is not used: it expands entities, and reports errors in markup
 * that the Content-Security-Policy forbids.
 * @param {string} text
 * @returns {string | null} null unless the text starts with a tag and its tags balance
 */
function indentedXml(text) {
	const token =
		/<!--[^]*?-->|<!\[CDATA\[[^]*?\]\]>|<(?!!--|!\[)(?:"[^"]*"|'[^']*'|[^<>"'])*>|[^<]+/gy;
	const tokens = text.match(token) ?? [];
	if (!/^\s*</.test(text) || tokens.join("") !== text) return null;
	let [depth, result, inLeaf] = [0, "", false];
	for (const part of tokens.filter((it) => it.trim())) {
		const closes = part.startsWith("</");
		const opens = /^<[^/!?]/.test(part) && !part.endsWith("/>");
		const isText = !part.startsWith("<") || part.startsWith("<![");
		if (closes && --depth < 0) return null;
		result += inLeaf && (closes || isText) ? part : newLine(depth) + part.trim();
		inLeaf = opens || (inLeaf && isText);
		if (opens) depth++;
	}
	return depth ? null : result.trimStart();
}

/**
 * @param {string} text
 * @returns {string | null} null if the text is neither JSON nor XML
 */
export function indented(text) {
	return indentedJson(text) ?? indentedXml(text);
}

/**
 * @param {Uint8Array} bytes
 * @returns {string} sixteen bytes a line, with their offset and their ASCII
 */
export function hexDump(bytes) {
	const lines = [];
	for (let offset = 0; offset < bytes.length; offset += 16) {
		const line = [...bytes.subarray(offset, offset + 16)];
		const hex = line.map((byte) => byte.toString(16).padStart(2, "0"));
		const ascii = String.fromCharCode(...line).replace(/[^ -~]/g, ".");
		lines.push(`${offset.toString(16).padStart(6, "0")}  ${hex.join(" ").padEnd(47)}  ${ascii}`);
	}
	return lines.join("\n");
}
