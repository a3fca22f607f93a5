/**
 * Turns the search box's text into a query of the audit trail. The trail is stored in English, so
 * Japanese words are mapped back to the English phrases that they translate.
 */

import { JAPANESE_WORDS } from "../locales/ja_api.js";
import { catalogues } from "./broker_text.js";
import { t } from "./language.js";
import { literalsOf } from "./templates.js";

const JAPANESE = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]/u;
const SEPARATORS = /[\s"():、。・「」（）]+/;

/**
 * @param {Iterable<[string, string]>} translations
 * @param {string} word
 * @returns {string[]} the English text of each translation that contains the word
 */
function englishFor(translations, word) {
	return [...translations]
		.filter(([, japanese]) => literalsOf(japanese).some((literal) => literal.includes(word)))
		.map(([english]) => literalsOf(english).join(" "));
}

/**
 * @param {string} [text]
 * @returns {{q?: string, terms?: string}} the parameters of `GET audit`
 */
export function auditSearch(text = "") {
	if (!catalogues || !JAPANESE.test(text)) return { q: text };
	const { translations } = catalogues.audit;
	const terms = [...new Set(text.split(SEPARATORS))].filter(Boolean).map((word) => {
		const labels = englishFor(Object.entries(JAPANESE_WORDS), word);
		return {
			text: word,
			actions: labels,
			kinds: labels,
			phrases: englishFor(translations, word),
			has_token: t("Token").includes(word),
		};
	});
	return { terms: JSON.stringify(terms) };
}
