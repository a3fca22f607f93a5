/**
 * Picks English or Japanese, and translates the console's own text. The browser's preference
 * applies until the user chooses a language.
 */

import { JAPANESE_HELP, JAPANESE_WORDS } from "../locales/ja_api.js";
import { JAPANESE_TEXT } from "../locales/ja_text.js";

const KEY = "penstock-language";
const preferred = navigator.languages
	.map((tag) => tag.slice(0, 2))
	.find((tag) => tag === "en" || tag === "ja");

export const language = (localStorage.getItem(KEY) ?? preferred) === "ja" ? "ja" : "en";

/**
 * Switches the language and reloads the page. The view is in the URL, so it is kept.
 * @returns {void}
 */
export function switchLanguage() {
	localStorage.setItem(KEY, language === "ja" ? "en" : "ja");
	location.reload();
}

/**
 * @param {Record<string, string>} japanese
 * @param {string} key
 * @param {string} english
 * @returns {string}
 */
function choose(japanese, key, english) {
	return language === "ja" && Object.hasOwn(japanese, key) ? japanese[key] : english;
}

/**
 * Translates a sentence, and fills in each {name}. Pass the sentence as a string literal, so that
 * the test of translations can find it.
 * @param {string} text
 * @param {Record<string, View>} [values]
 * @returns {any} a string, or a list of views if a value is a view
 */
export function t(text, values = {}) {
	const parts = choose(JAPANESE_TEXT, text, text)
		.split(/\{(\w+)\}/)
		.map((part, index) => (index % 2 ? values[part] : part));
	return parts.some((part) => typeof part === "object") ? parts : parts.join("");
}

/**
 * @param {string} word an enum value of the API, such as "in_flight"
 * @returns {string} such as "In flight"
 */
export function label(word) {
	return choose(JAPANESE_WORDS, word, word[0].toUpperCase() + word.slice(1).replaceAll("_", " "));
}

/**
 * @param {string} name of an attribute or a setting
 * @param {string} help as the broker gives it
 * @returns {string}
 */
export function helpText(name, help) {
	return choose(JAPANESE_HELP, name, help).replaceAll("`", "");
}
