/** A message's body as text: decoded, indented, or in hex. */

const DEEPEST_INDENT = 32;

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
 * @param {Uint8Array} bytes
 * @returns {string | undefined} what its content type or XML declaration names, if that is known
 */
export function declaredCharset(message, bytes) {
	const start = String.fromCharCode(...bytes.subarray(0, 100));
	const named =
		/charset="?([\w-]+)/i.exec(message.content_type ?? "") ??
		/^<\?xml[^>]*encoding=["']([\w-]+)/.exec(start);
	try {
		const encoding = named && new TextDecoder(named[1]).encoding;
		return CHARSETS.find((charset) => charset.toLowerCase() === encoding);
	} catch {
		return undefined;
	}
}

/**
 * @param {number} depth
 * @returns {string}
 */
function newLine(depth) {
	return `\n${"  ".repeat(Math.min(depth, DEEPEST_INDENT))}`;
}

/**
 * Indents JSON without parsing its values, since parsing would round a long number.
 * @param {string} text
 * @returns {string | null} null if it is no JSON object or list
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
 * Goes by the tags alone. The browser's parser would expand entities, and report a fault in markup
 * that the page's policy forbids.
 * @param {string} text
 * @returns {string | null} null unless it starts with a tag and its tags balance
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
 * @returns {string | null} null if it is neither JSON nor XML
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
