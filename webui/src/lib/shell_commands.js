/** Renders an action as a curl line or a `penstock` command, quoted for a POSIX shell. */

import { BASE_PATH, urlOf } from "./api.js";
import { secretNames } from "./secrets.js";

/**
 * @param {string} word
 * @returns {string}
 */
function quoted(word) {
	if (/^[\w.:/@,+-][\w.:/@,+=-]*$/.test(word)) return word;
	if (!/\p{Cc}/u.test(word)) return `'${word.replaceAll("'", "'\\''")}'`;
	// A terminal would act on pasted control characters, so they are written as octal escapes.
	const bytes = (/** @type {string} */ character) =>
		[...new TextEncoder().encode(character)]
			.map((byte) => `\\${byte.toString(8).padStart(3, "0")}`)
			.join("");
	return `$'${word.replace(/[\p{Cc}\\']/gu, bytes)}'`;
}

/**
 * Masks each secret with a placeholder that is invalid JSON, so that the broker rejects a line
 * that is pasted unedited.
 * @param {Record<string, any>} body
 * @param {string} path
 * @returns {string}
 */
function maskedJson(body, path) {
	const names = secretNames(path.startsWith("alerts/") ? "alert" : "").filter((name) => body[name]);
	const masked = JSON.stringify({ ...body, ...Object.fromEntries(names.map((it) => [it, "…"])) });
	return names.reduce((text, name) => text.replace(`"${name}":"…"`, `"${name}":…`), masked);
}

/**
 * @param {Action} action
 * @param {string} user
 * @returns {string}
 */
export function asCurl({ method, path, body, password, file, output }, user) {
	const words = [
		"curl",
		"--fail-with-body",
		"-u",
		user,
		...(method === "GET" ? [] : ["-X", method]),
		location.origin + urlOf(path),
	];
	if (body) words.push("--json", maskedJson(password ? { ...body, password } : body, path));
	if (file) words.push("--data-binary", `@${file}`);
	if (output) words.push("-o", output);
	return words.map(quoted).join(" ");
}

/**
 * Under a proxy's path, the command gets that URL, unless it needs no broker.
 * @param {Action} action
 * @returns {string}
 */
export function asCommand({ command, operands = [], options = {}, output }) {
	const url = BASE_PATH && command !== "definitions convert" ? location.origin + BASE_PATH : null;
	/** @type {Action["options"]} */
	const all = { ...options, url };
	const flags = Object.entries(all).flatMap(([name, values]) =>
		[values].flat().flatMap((value) => {
			const flag = `--${name.replaceAll("_", "-")}`;
			if (value === undefined || value === null || value === false) return [];
			return value === true ? [flag] : [flag, String(value)];
		}),
	);
	const words = operands.some((word) => word.startsWith("-"))
		? [...flags, "--", ...operands]
		: [...operands, ...flags];
	return [
		`penstock ${command}`,
		...words.map(quoted),
		...(output && !operands.includes(output) ? [`>${quoted(output)}`] : []),
	].join(" ");
}
