/** A table for one page of a list. The sort order and the paging cursor are in the URL. */

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { listen } from "../lib/events.js";
import { count } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { linkWith } from "../lib/route.js";
import { pinRow, RowGone, unpadPage, useStableRows } from "../lib/stable_rows.js";
import { useStacking } from "../lib/stacking.js";
import { ProblemNotice } from "./notices.js";

/**
 * @template Item
 * @typedef {object} Column
 * @property {View} title
 * @property {(item: Item) => View} cell
 * @property {string} [className] CSS classes for the column's cells
 * @property {string} [sort] the field that orders the list by this column
 */

/**
 * The first click on a header sorts numbers in descending order, and names in ascending order.
 * @param {{column: Column<never>, sort: string}} props
 * @returns {View}
 */
function Header({ column, sort }) {
	if (!column.sort) {
		return html`<th scope="col" class=${column.className}>${column.title}</th>`;
	}
	const ascending = column.sort;
	const descending = `-${ascending}`;
	const order = { [ascending]: "ascending", [descending]: "descending" }[sort];
	const isNumber = column.className?.includes("number");
	const [first, second] = isNumber ? [descending, ascending] : [ascending, descending];
	return html`
		<th scope="col" class=${column.className} aria-sort=${order}>
			<a href=${linkWith({ sort: sort === first ? second : first })}>${column.title}</a>
		</th>
	`;
}

/**
 * A cell carries its column's title, which shows when the table is stacked.
 * @template Item
 * @param {Column<Item>} column
 * @param {Item} item
 * @returns {View}
 */
function cellOf({ title, className, cell }, item) {
	const text = typeof title === "string" ? title : null;
	return html`<td class=${className} data-title=${text}>${cell(item)}</td>`;
}

/**
 * Tracks whether the pointer is over a row, and pins that row. A key press or a dialog releases it,
 * since the user's attention has left the pointer; a click does not.
 * @param {unknown} view a change of this value also releases the row
 * @returns {[boolean, object]} whether a row is pinned, and the listeners for the rows
 */
function usePinnedRow(view) {
	const [row, setRow] = useState(/** @type {Element | null} */ (null));
	useLayoutEffect(() => (row ? pinRow(row) : unpadPage()), [row]);
	useLayoutEffect(() => setRow(null), [view]);
	useEffect(() => {
		const release = () => setRow(null);
		const stop = listen("dialog", release);
		addEventListener("keydown", release);
		return () => {
			stop();
			removeEventListener("keydown", release);
			unpadPage();
		};
	}, []);
	/** @param {PointerEvent} event */
	const onPointerMove = ({ target, pointerType }) =>
		setRow(pointerType === "touch" ? null : /** @type {Element} */ (target).closest("tr"));
	return [Boolean(row), { onPointerMove, onPointerLeave: () => setRow(null) }];
}

/**
 * @template Item
 * @param {object} props
 * @param {import("../lib/hooks.js").Live<Page<Item>> & {path?: string}} props.live
 * @param {Column<Item>[]} props.columns
 * @param {(item: Item) => string} [props.keyOf] defaults to the item's id
 * @param {Record<string, string>} [props.query]
 * @param {View} props.children shown instead of an empty table
 * @returns {View}
 */
export function Table({
	live,
	columns,
	keyOf = (item) => /** @type {any} */ (item).id,
	query = {},
	children,
}) {
	const { data: page, problem } = live;
	const [held, listeners] = usePinnedRow(JSON.stringify({ ...query, job: undefined }));
	const container = useStacking();
	const loadedPath = useRef(live.path);
	const rows = useStableRows(page?.items ?? [], keyOf, held && loadedPath.current === live.path);
	loadedPath.current = live.path;
	if (!page && problem) {
		return html`<div class="card-body"><${ProblemNotice} problem=${problem} always /></div>`;
	}
	if (!page) {
		return html`<div class="empty">${t("Loading…")}</div>`;
	}
	if (!rows.length && !query.cursor) return children;
	const sort = query.sort ?? "name";
	const shown = count(rows.length);
	return html`
		<div class="table" ref=${container} aria-busy=${live.stale}>
			<table>
				<thead>
					<tr data-title=${t("Sort by")}>
						${columns.map(
							(column) => html`<${Header} column=${column} sort=${sort} />`,
						)}
					</tr>
				</thead>
				<tbody ...${listeners}>
					${rows.map(
						({ key, item, gone }) => html`
							<tr key=${key} class=${gone ? "gone" : null}>
								<${RowGone.Provider} value=${gone}>
									${columns.map(
										(column) => cellOf(column, item),
									)}
								<//>
							</tr>
						`,
					)}
				</tbody>
			</table>
		</div>
		${(page.next || query.cursor) &&
		html`
			<footer class="row">
				<span class="grow muted">
					${page.total
						? t("Showing {shown} of {total}", { shown, total: count(page.total) })
						: t("Showing {shown}", { shown })}
				</span>
				${query.cursor && html`<a class="button" href=${linkWith({})}>${t("First page")}</a>`}
				${page.next &&
				html`<a class="button" href=${linkWith({ cursor: page.next })}>${t("Next page")}</a>`}
			</footer>
		`}
	`;
}

/**
 * @template Item
 * @param {(item: Item) => View} cell
 * @returns {Column<Item>} the column of buttons at the end of a row
 */
export function actionsColumn(cell) {
	return {
		title: html`<span class="visually-hidden">${t("Actions")}</span>`,
		className: "actions",
		cell: (item) => html`<div class="row">${cell(item)}</div>`,
	};
}
