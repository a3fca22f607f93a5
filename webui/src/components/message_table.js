/** The columns, search boxes and selection of tables of waiting, retained and deleted messages. */

import { useState } from "preact/hooks";
import { count, size } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { QuerySearch, SelectorInput } from "./fields.js";

/** @typedef {import("./table.js").Column<Message>} MessageColumn */
/** @typedef {(name: string, text: string) => void} OnText */

/** The parameters of a request for one page of such a table. */
export const MESSAGE_PAGE = { limit: 50, max_body_bytes: 200 };

/**
 * @param {Message} message
 * @returns {View}
 */
function excerptOf({ body: utf8, body_text: decoded, body_type: type, damaged }) {
	const body = decoded ?? utf8;
	if (body) {
		return html`<code>${body}</code>`;
	}
	const binary = type === "object" ? t("Java object") : t("Binary");
	const instead = body === "" ? t("Empty") : binary;
	return html`<span class="muted">${damaged ? t("Damaged in the store") : instead}</span>`;
}

/** @type {Record<"body" | "priority" | "size", MessageColumn>} */
export const MESSAGE_COLUMNS = {
	body: { title: t("Body"), className: "truncate main", cell: excerptOf },
	priority: { title: t("Priority"), className: "number", cell: (it) => it.priority },
	size: { title: t("Size"), className: "number", cell: (it) => size(it.body_bytes) },
};

/**
 * @param {Message[]} shown
 * @param {string[]} selected
 * @param {(ids: string[]) => void} select
 * @returns {MessageColumn}
 */
function checkboxColumn(shown, selected, select) {
	/**
	 * @param {string} name
	 * @param {string[]} ids
	 */
	const box = (name, ids) => {
		const checked = ids.length > 0 && ids.every((id) => selected.includes(id));
		const others = selected.filter((id) => !ids.includes(id));
		const toggle = () => select(checked ? others : [...others, ...ids]);
		return html`<input type="checkbox" aria-label=${name} checked=${checked} onChange=${toggle} />`;
	};
	const all = box(
		t("Select this page"),
		shown.map(({ id }) => id),
	);
	return {
		title: html`<label>${all}<span>${t("Select this page")}</span></label>`,
		className: "checkbox",
		cell: ({ id }) => box(t("Select message {id}", { id }), [id]),
	};
}

/**
 * The messages that a table's buttons act on. That is what is on screen: the text in the search
 * boxes, even before the list has reloaded, and only those selected messages whose rows are shown.
 * @param {Filter} inUrl
 * @param {import("../lib/hooks.js").Live<Page<Message>>} live
 * @returns {{filter: Filter, chosen: Filter, isFiltered: boolean, isNothing: boolean, column:
 *     MessageColumn, summary: View, onText: OnText, clear: () => void}} `chosen` is `filter`,
 *     narrowed to the selected messages if there are any
 */
export function useSelection(inUrl, live) {
	const [checkedIds, select] = useState(/** @type {string[]} */ ([]));
	const [typed, setTyped] = useState(/** @type {Filter} */ ({}));
	const filter = { ...inUrl, ...typed };
	const isFiltered = Object.values(filter).some(Boolean);
	const shown = live.data?.items ?? [];
	const selected = checkedIds.filter((id) => shown.some((message) => message.id === id));
	const clear = () => select([]);
	const scope = isFiltered ? t("All that match") : t("All messages");
	const summary = html`
		<p class="selection-summary">
			${checkedIds.length
				? html`
						<strong>${t("{n} selected", { n: count(selected.length) })}</strong>${" "}
						<button type="button" class="link" onClick=${clear}>${t("Clear")}</button>
					`
				: html`<span class="muted">${live.stale && isFiltered ? t("Searching…") : scope}</span>`}
		</p>
	`;
	return {
		...{ filter, isFiltered, summary, clear },
		chosen: checkedIds.length ? { ...filter, ids: selected } : filter,
		isNothing: checkedIds.length > 0 && !selected.length,
		column: checkboxColumn(shown, selected, select),
		onText: (name, text) => setTyped((before) => ({ ...before, [name]: text || undefined })),
	};
}

/**
 * The search boxes for a selector and for text in the body.
 * @param {{query: Record<string, string>, live: import("../lib/hooks.js").Live<unknown>, onText?:
 *     OnText}} props
 * @returns {View}
 */
export function MessageSearch({ query, live, onText }) {
	return html`
		<${QuerySearch}
			label=${t("Selector, such as region = 'east'")}
			tag=${SelectorInput}
			problem=${live.stale ? undefined : live.problem}
			name="selector"
			query=${query}
			onText=${(/** @type {string} */ text) => onText?.("selector", text)}
		/>
		<${QuerySearch}
			label=${t("Text in the body")}
			name="text"
			query=${query}
			onText=${(/** @type {string} */ text) => onText?.("text", text)}
		/>
	`;
}
