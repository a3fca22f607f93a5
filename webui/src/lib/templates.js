/**
 * Translates the broker's sentences by their templates.
 *
 * A template is a sentence with the placeholders {1}, {2} and so on for its arguments. In a
 * translation, {1} inserts the argument unchanged. {+1} translates it too, because it is itself a
 * phrase of the broker's, such as `Queue "orders"`. Such phrases, and sentences that were stored as
 * plain text, arrive without a template, so the catalogue finds one by matching the text.
 */

const PLACEHOLDER = /\{(\+?)(\d+)\}/g;

/** The least literal text that makes a template a sentence, with and without a full stop. */
const SENTENCE_LENGTH = 10;
const UNENDED_SENTENCE_LENGTH = 24;

/**
 * @typedef {object} Entry
 * @property {string[]} literals the template's text around its placeholders
 * @property {number} length the total length of the literals
 * @property {string} translation
 * @property {boolean} isSentence whether the literals alone identify the template; if not, it is a
 *     fragment
 */

/**
 * @param {string} template
 * @returns {string[]} the text around its placeholders
 */
export function literalsOf(template) {
	return template.split(/\{\+?\d+\}/);
}

/**
 * @param {[string, string]} pair a template and its translation
 * @returns {Entry}
 */
function entryOf([template, translation]) {
	const literals = literalsOf(template);
	const { length } = literals.join("");
	const isSentence = length >= (template.endsWith(".") ? SENTENCE_LENGTH : UNENDED_SENTENCE_LENGTH);
	return { literals, length, translation, isSentence };
}

/**
 * @param {string} text
 * @param {string} literal
 * @param {number} from
 * @returns {number} the next index of the literal outside double quotes, or -1
 */
function indexOutsideQuotes(text, literal, from) {
	for (let at = from, quoted = false; at < text.length; at++) {
		if (!quoted && text.startsWith(literal, at)) return at;
		if (text[at] === '"') quoted = !quoted;
	}
	return -1;
}

/**
 * Matches text against a template. Each placeholder takes as little as it can, and the first of two
 * adjacent ones takes one word. A fragment never matches inside a quoted name.
 * @param {Entry} entry
 * @param {string} text
 * @returns {string[] | null} the arguments, or null if the text does not match
 */
function argumentsIn({ literals, isSentence }, text) {
	const [first, last] = [literals[0], literals[literals.length - 1]];
	if (text.length < first.length + last.length) return null;
	if (!text.startsWith(first) || !text.endsWith(last)) return null;
	const inner = text.slice(first.length, text.length - last.length);
	const values = [];
	let at = 0;
	for (const literal of literals.slice(1, -1)) {
		let end = inner.indexOf(literal, at);
		if (!literal) end = at + inner.slice(at).search(/\W|$/);
		else if (!isSentence) end = indexOutsideQuotes(inner, literal, at);
		if (end < 0) return null;
		values.push(inner.slice(at, end));
		at = end + literal.length;
	}
	values.push(inner.slice(at));
	const overruns = values.some((it, index) => literals[index].endsWith('"') && it.includes('"'));
	return overruns && !isSentence ? null : values;
}

/**
 * @param {string} translation
 * @param {string[]} values
 * @param {(phrase: string) => string | null} translate
 * @returns {string | null} null if a phrase has no translation
 */
function fill(translation, values, translate) {
	let isComplete = true;
	const text = translation.replace(PLACEHOLDER, (_, isPhrase, number) => {
		const value = isPhrase && isComplete ? translate(values[number - 1]) : values[number - 1];
		isComplete &&= value !== null;
		return value ?? "";
	});
	return isComplete ? text : null;
}

export class Catalogue {
	/** @param {Record<string, string>} translations by template */
	constructor(translations) {
		this.translations = new Map(Object.entries(translations));
		/** The templates that have placeholders, the most specific first. */
		this.entries = [...this.translations]
			.map(entryOf)
			.filter(({ literals, length }) => literals.length > 1 && length > 0)
			.sort((a, b) => Number(!a.literals[0]) - Number(!b.literals[0]) || b.length - a.length);
	}

	/**
	 * Translates a sentence whose template is known.
	 * @param {string} template
	 * @param {string[]} values the template's arguments
	 * @returns {string | null} null if the template has no translation
	 */
	translate(template, values) {
		const translation = this.translations.get(template);
		if (translation === undefined) return null;
		return fill(translation, values, (phrase) => this.recognise(phrase) ?? phrase);
	}

	/**
	 * Translates a sentence or phrase by finding its template.
	 * @param {string} text
	 * @returns {string | null} null if the text matches no template
	 */
	recognise(text) {
		if (this.translations.has(text) && literalsOf(text).length === 1) {
			return this.translate(text, []);
		}
		return text && this.#firstFit(this.entries, text);
	}

	/**
	 * Like `recognise`, but matches only whole sentences, for text that a user may have written.
	 * @param {string} text
	 * @returns {string | null}
	 */
	recogniseSentence(text) {
		if (text.endsWith(".") && this.translations.has(text)) return this.recognise(text);
		return this.#firstFit(
			this.entries.filter(({ isSentence }) => isSentence),
			text,
		);
	}

	/**
	 * Translates by the first template that matches. A fragment matches only if its nested phrases
	 * can be translated, and a fragment without nested phrases never matches a whole sentence.
	 * @param {Entry[]} entries
	 * @param {string} text
	 * @returns {string | null}
	 */
	#firstFit(entries, text) {
		for (const entry of entries) {
			const { isSentence, translation } = entry;
			if (!isSentence && text.endsWith(".") && !translation.includes("{+")) continue;
			const values = argumentsIn(entry, text);
			const translated =
				values && fill(translation, values, (it) => this.recognise(it) ?? (isSentence ? it : null));
			if (translated !== null) return translated;
		}
		return null;
	}
}
