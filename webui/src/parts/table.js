/** A page of a list. Its order and its cursor are in the URL. */

import { count } from "../lib/format.js";
import { html } from "../lib/html.js";
import { linkWith } from "../lib/route.js";
import { ProblemNotice } from "./notices.js";

/**
 * @template Item
 * @typedef {object} Column
 * @property {View} title
 * @property {(item: Item) => View} cell
 * @property {string} [style] a class
 * @property {string} [sort] the field that orders the list by this column
 */

/**
 * A first click puts the largest number first, and names in the order of the alphabet.
 * @param {{column: Column<never>, sort: string}} props
 * @returns {View}
 */
function Header({ column, sort }) {
	if (!column.sort) return html`<th scope="col" class=${column.style}>${column.title}</th>`;
	const rising = column.sort;
	const falling = `-${rising}`;
	const order = { [rising]: "ascending", [falling]: "descending" }[sort];
	const [first, second] = column.style === "number" ? [falling, rising] : [rising, falling];
	return html`<th scope="col" class=${column.style} aria-sort=${order}>
		<a href=${linkWith({ sort: sort === first ? second : first })}>${column.title}</a>
	</th>`;
}

/**
 * @template Item
 * @param {object} props
 * @param {{data?: Page<Item>, problem?: import("../lib/api.js").Problem}} props.live
 * @param {Column<Item>[]} props.columns
 * @param {(item: Item) => string} props.keyOf
 * @param {Record<string, string>} props.query
 * @param {View} props.children what stands in for an empty list
 * @returns {View}
 */
export function Table({ live: { data: page, problem }, columns, keyOf, query, children }) {
	if (!page && problem) {
		return html`<div class="inside"><${ProblemNotice} problem=${problem} always /></div>`;
	}
	if (!page) return html`<div class="empty">Loading…</div>`;
	if (!page.items.length && !query.cursor) return children;
	/** @param {Item} item */
	const row = (item) =>
		html`<tr key=${keyOf(item)}>
			${columns.map(({ cell, style }) => html`<td class=${style}>${cell(item)}</td>`)}
		</tr>`;
	const sort = query.sort ?? "name";
	return html`<div class="scrolls">
			<table>
				<thead>
					<tr>${columns.map((column) => html`<${Header} column=${column} sort=${sort} />`)}</tr>
				</thead>
				<tbody>${page.items.map(row)}</tbody>
			</table>
		</div>
		${(page.next || query.cursor) &&
		html`<footer class="row">
			<span class="grow quiet">
				Showing ${count(page.items.length)}${page.total ? ` of ${count(page.total)}` : ""}
			</span>
			${query.cursor && html`<a class="button" href=${linkWith({})}>First page</a>`}
			${page.next && html`<a class="button" href=${linkWith({ cursor: page.next })}>Next page</a>`}
		</footer>`}`;
}
