/**
 * Translates text that comes from the broker: errors, causes and audit entries. The catalogues are
 * loaded only when the language is Japanese.
 */

import { JAPANESE_PROBLEMS, JAPANESE_WORDS } from "../locales/ja_api.js";
import { language } from "./language.js";
import { Catalogue } from "./templates.js";

/** @returns {Promise<{audit: Catalogue, messages: Catalogue}>} */
async function loadJapanese() {
	const [{ JAPANESE_AUDIT }, { JAPANESE_MESSAGES }] = await Promise.all([
		import("../locales/ja_audit.js"),
		import("../locales/ja_messages.js"),
	]);
	return {
		audit: new Catalogue(JAPANESE_AUDIT),
		messages: new Catalogue({ ...JAPANESE_AUDIT, ...JAPANESE_WORDS, ...JAPANESE_MESSAGES }),
	};
}

/** The Japanese catalogues, or null if the language is English. */
export const catalogues = language === "ja" ? await loadJapanese() : null;

/**
 * An error's text in the user's language. An error that the catalogue lacks, such as one from a
 * newer node, stays in English after a Japanese summary of its code.
 * @param {import("./api.js").Problem} problem
 * @returns {string}
 */
export function problemText({ code, message, fields }) {
	if (!catalogues) return message;
	const text = catalogues.messages.translate(fields.template, fields.arguments) ?? message;
	return text === fields.detail ? `${JAPANESE_PROBLEMS[code] ?? ""} ${text}`.trim() : text;
}

/**
 * @param {string | null | undefined} text a sentence of the broker's, such as a job's failure
 * @returns {string}
 */
export function brokerText(text) {
	return (text && catalogues?.messages.recognise(text)) ?? text ?? "";
}

/**
 * @param {string} text a dead letter's cause or a pause's reason, which the broker or a user wrote
 * @returns {string}
 */
export function causeText(text) {
	return catalogues?.messages.recogniseSentence(text) ?? text;
}

/**
 * @param {AuditEntry} entry
 * @returns {string}
 */
export function auditDetail({ detail, template, arguments: values }) {
	const audit = catalogues?.audit;
	return audit?.translate(template ?? "", values) ?? audit?.recognise(detail) ?? detail;
}

/**
 * @param {AuditEntry} entry
 * @returns {string} an address, or a phrase such as "the local socket"
 */
export function auditPeer({ from }) {
	return catalogues?.audit.translations.get(from) ?? from;
}
