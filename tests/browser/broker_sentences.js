/**
 * Finds the sentences in the broker's source that can reach the console, and compares them with the
 * Japanese catalogues. Run as a program, it lists the missing and the unused translations.
 */

import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { JAPANESE_AUDIT } from "../../webui/src/locales/ja_audit.js";
import { JAPANESE_MESSAGES } from "../../webui/src/locales/ja_messages.js";
import {
	CAUSE,
	JOINED,
	RELEASED,
	SHOWN_PATHS,
	UNSHOWN_PATHS,
	UNSHOWN_PREFIXES,
} from "./broker_sentence_scope.js";

const ROOT = new URL("../../", import.meta.url);
const STRING = String.raw`"(?:[^"\\\n]|\\.)*"`;
const TOKEN = new RegExp(String.raw`/\*[^]*?\*/|'(?:[^'\\]|\\.)+'|${STRING}|\w+|[^\s\\]`, "g");
const STRING_MACRO = new RegExp(String.raw`^#define (\w+)((?:[\s\\]+${STRING})+)$`, "gm");
/**
 * Skipped source: includes, the attribute tables, whose help texts are translated by name, and the
 * tables that describe the REST API, whose reference is in English.
 */
const NOT_CODE =
	/^#include.*|struct (attribute|http_route|parameter|shape) \w+\[\] = \{[^]*?^\};/gm;
const CONVERSION = /%%|%[\d.*]*[lz]*[cdfgsuxX]/g;

/** The functions that make a message, each with the position of its format among its arguments. */
const FORMAT_POSITIONS = new Map([
	["status_set", 2],
	["status_fail", 2],
	["status_prefix", 1],
	["input_fail", 1],
	["bridge_client_fail", 2],
	["admin_op_audit", 3],
	["audit_add", 2],
]);
const AUDIT_CALLS = ["admin_op_audit", "audit_add"];

/** Calls whose strings are for the log, a peer or a parser. */
const OTHER_CALLS =
	/^(log_\w+|\w*assert|fputs|input_allow|pg_\w+|reply_\w+|report_fault|strstr|sizeof|X)$/;

/** SQL, HTTP headers, and lists of field names. */
const NOT_PROSE =
	/\b(SELECT|INSERT|UPDATE|DELETE|PRAGMA|CREATE|SET|ORDER BY) |charset=|\n|^[a-z ]*_[a-z_ \d]*$/;

function unquote(literal) {
	return literal.slice(1, -1).replace(/\\(.)/g, (_, sign) => (sign === "n" ? "\n" : sign));
}

function readSources() {
	const paths = ["core", "http", "store"].flatMap((folder) =>
		readdirSync(new URL(folder, ROOT), { recursive: true }).map((name) => `${folder}/${name}`),
	);
	return paths
		.filter((path) => /\.[ch]$/.test(path))
		.sort()
		.map((path) => ({ path, code: readFileSync(new URL(path, ROOT), "utf8") }));
}

function stringMacros(sources) {
	const macros = new Map(Object.entries({ PRIu64: "u", PRId64: "d", PRIu32: "u", PRIX32: "X" }));
	for (const { code } of sources) {
		for (const [, name, body] of code.matchAll(STRING_MACRO)) {
			macros.set(name, body.match(new RegExp(STRING, "g")).map(unquote).join(""));
		}
	}
	return macros;
}

/** Yields each string as the compiler joins it, with the calls around it, outermost first. */
function* stringsOf(code, macros) {
	const calls = [];
	let text = null;
	let previous = "";
	const tokens = code.replace(STRING_MACRO, "").replace(NOT_CODE, "").match(TOKEN) ?? [];
	for (const token of tokens.filter((it) => !it.startsWith("/*"))) {
		const piece = token.startsWith('"') ? unquote(token) : macros.get(token);
		if (piece !== undefined) {
			text = (text ?? "") + piece;
			continue;
		}
		if (text !== null) yield { text, calls };
		text = null;
		if (token === "(" || token === "{") calls.push({ name: previous, position: 0 });
		if (token === ")" || token === "}") calls.pop();
		if (token === "," && calls.length) calls.at(-1).position++;
		previous = token;
	}
}

/**
 * Turns a format string into a template, as the broker does. A string that ends in a space is a
 * prefix, and gets a placeholder for the text that follows it.
 */
function templateOf(format, isPrefix) {
	let count = 0;
	const template = format.replace(CONVERSION, (it) => (it === "%%" ? "%" : `{${++count}}`));
	return isPrefix || format.endsWith(" ") ? `${template}{${count + 1}}` : template;
}

/**
 * Returns the catalogue that a string belongs in: "audit", "any" for either, or null for neither.
 */
function catalogueFor(text, calls) {
	const call = calls.findLast(({ name }) => FORMAT_POSITIONS.has(name));
	const hasWord = /[a-z]{2}/.test(text.replace(CONVERSION, ""));
	if (calls.some(({ name }) => OTHER_CALLS.test(name))) return null;
	if (!call) return hasWord && text.includes(" ") && !NOT_PROSE.test(text) ? "any" : null;
	const offset = call.position - FORMAT_POSITIONS.get(call.name);
	if (offset < 0 || (offset > 0 && !hasWord)) return null;
	return AUDIT_CALLS.includes(call.name) ? "audit" : "any";
}

function isWithin(file, path) {
	return path.endsWith("/") ? file.startsWith(path) : file.replace(/\.[ch]$/, "") === path;
}

/** Returns the templates that need a translation, every template, and every string literal. */
function extract(sources) {
	const macros = stringMacros(sources);
	const needed = [];
	const present = new Set(RELEASED);
	const literals = [];
	for (const { path, code } of sources) {
		const isIn = (paths) => paths.some((it) => isWithin(path, it));
		const isShown = isIn(SHOWN_PATHS) && !isIn(UNSHOWN_PATHS);
		for (const { text, calls } of stringsOf(code, macros)) {
			const { name, position } = calls.at(-1) ?? {};
			const template = templateOf(text, name === "status_prefix" && position === 1);
			const templates = Object.hasOwn(JOINED, text) ? JOINED[text] : [template];
			const isNeeded =
				(isShown || CAUSE.test(text)) && !UNSHOWN_PREFIXES.some((it) => text.startsWith(it));
			const catalogue = isNeeded && catalogueFor(text, calls);
			literals.push(text);
			for (const it of templates) present.add(it);
			if (catalogue) needed.push(...templates.map((it) => ({ template: it, catalogue, path })));
		}
	}
	return { needed, present, literals };
}

/** Returns a line for each rule that matches nothing, as after a file or function was renamed. */
function staleRules(sources, literals) {
	const stale = (kind, rules, matches) =>
		rules.filter((it) => !matches(it)).map((it) => `matches no ${kind}: ${JSON.stringify(it)}`);
	const hasFile = (it) => sources.some(({ path }) => isWithin(path, it));
	const isCalled = (name) => sources.some(({ code }) => code.includes(`\t${name}(`));
	return [
		...stale("file", [...SHOWN_PATHS, ...UNSHOWN_PATHS], hasFile),
		...stale("call", [...FORMAT_POSITIONS.keys()], isCalled),
		...stale("string", UNSHOWN_PREFIXES, (it) => literals.some((text) => text.startsWith(it))),
		...stale("string", Object.keys(JOINED), (it) => literals.includes(it)),
	];
}

function placeholdersOf(text) {
	return String([...text.matchAll(/\{\+?(\d+)\}/g)].map(([, number]) => number).sort());
}

/**
 * Returns a line for each stale rule, and for each translation that is missing, unused, or has the
 * wrong placeholders.
 */
export function catalogueFaults() {
	const sources = readSources();
	const { needed, present, literals } = extract(sources);
	const catalogues = { audit: JAPANESE_AUDIT, any: { ...JAPANESE_AUDIT, ...JAPANESE_MESSAGES } };
	const faults = new Map();
	for (const { template, catalogue, path } of needed) {
		const kind = catalogue === "audit" ? "missing in ja_audit.js" : "missing";
		if (!Object.hasOwn(catalogues[catalogue], template)) faults.set(template, `${kind} (${path})`);
	}
	for (const [template, japanese] of [JAPANESE_AUDIT, JAPANESE_MESSAGES].flatMap(Object.entries)) {
		if (!present.has(template)) faults.set(template, "left over");
		if (placeholdersOf(template) !== placeholdersOf(japanese)) {
			faults.set(template, "different placeholders");
		}
	}
	const lines = [...faults].map(([template, fault]) => `${fault}: ${JSON.stringify(template)}`);
	return [...staleRules(sources, literals), ...lines];
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
	const faults = catalogueFaults();
	for (const fault of faults) process.stdout.write(`${fault}\n`);
	process.exitCode = faults.length ? 1 : 0;
}
