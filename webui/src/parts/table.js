/** A page of a list. Its order and its cursor are in the URL. */

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { listen } from "../lib/events.js";
import { count } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { linkWith } from "../lib/route.js";
import { useStacking } from "../lib/stacking.js";
import { pinRow, RowGone, unpadPage, useSteadyRows } from "../lib/steady.js";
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
	if (!column.sort) {
		return html`<th scope="col" class=${column.style}>${column.title}</th>`;
	}
	const rising = column.sort;
	const falling = `-${rising}`;
	const order = { [rising]: "ascending", [falling]: "descending" }[sort];
	const [first, second] = column.style?.includes("number") ? [falling, rising] : [rising, falling];
	return html`
		<th scope="col" class=${column.style} aria-sort=${order}>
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
function cellOf({ title, style, cell }, item) {
	const text = typeof title === "string" ? title : null;
	return html`<td class=${style} data-title=${text}>${cell(item)}</td>`;
}

/**
 * Whether the pointer rests on the rows. A click on a row's button keeps them still. A key or a
 * dialog lets go, since the reader's attention has left the pointer.
 * @param {unknown} view a new one lets go too
 * @returns {[boolean, object]} that, and the listeners for the rows
 */
function usePointer(view) {
	const [row, setRow] = useState(/** @type {Element | null} */ (null));
	useLayoutEffect(() => (row ? pinRow(row) : unpadPage()), [row]);
	useLayoutEffect(() => setRow(null), [view]);
	useEffect(() => {
		const letGo = () => setRow(null);
		const stop = listen("dialog", letGo);
		addEventListener("keydown", letGo);
		return () => {
			stop();
			removeEventListener("keydown", letGo);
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
 * @param {import("../lib/requests.js").Live<Page<Item>> & {path?: string}} props.live
 * @param {Column<Item>[]} props.columns
 * @param {(item: Item) => string} [props.keyOf] unless it has an id
 * @param {Record<string, string>} [props.query]
 * @param {View} props.children what stands in for an empty list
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
	const [held, listeners] = usePointer(JSON.stringify({ ...query, job: undefined }));
	const container = useStacking();
	const answered = useRef(live.path);
	const rows = useSteadyRows(page?.items ?? [], keyOf, held && answered.current === live.path);
	answered.current = live.path;
	if (!page && problem) {
		return html`<div class="inside"><${ProblemNotice} problem=${problem} always /></div>`;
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
				<span class="grow quiet">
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
 * @returns {Column<Item>} the last one, for buttons
 */
export function actionsColumn(cell) {
	return {
		title: html`<span class="unseen">${t("Actions")}</span>`,
		style: "actions",
		cell: (item) => html`<div class="row">${cell(item)}</div>`,
	};
}
