/** The Trash page, which lists what operators have deleted, and the page of one of its items. */

import { ConfirmDialog, DialogButton } from "../components/dialog.js";
import { showJob } from "../components/job.js";
import { Ago, DestinationLink, Heading, JobLink, KeyValues } from "../components/layout.js";
import { MESSAGE_COLUMNS, MESSAGE_PAGE, MessageSearch } from "../components/message_table.js";
import { EmptyState, ProblemNotice } from "../components/notices.js";
import { actionsColumn, Table } from "../components/table.js";
import { CsvButton } from "../dialogs/downloads.js";
import { RestoreDialog } from "../dialogs/undo.js";
import { actions, filterQuery } from "../lib/actions.js";
import { queryString } from "../lib/api.js";
import { filterOf } from "../lib/filters.js";
import { count, destinationName, duration, messageCount, size, time } from "../lib/format.js";
import { historyActions } from "../lib/history_actions.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { may } from "../lib/rights.js";
import { traceUrl, trashItemUrl } from "../lib/route.js";

/**
 * @param {TrashItem} item
 * @returns {View}
 */
function causeOf({ kind, from, job }) {
	if (kind === "purge") return [label(kind), job && [" · ", html`<${JobLink} id=${job} />`]];
	return from.subscription ? t("Deleted with the subscription") : t("Deleted with the queue");
}

/**
 * @param {TrashItem} item
 * @returns {View} a link, unless the destination went with its messages
 */
function sourceOf({ kind, from }) {
	if (kind === "deletion") return destinationName(from);
	return html`<${DestinationLink} destination=${from} />`;
}

/**
 * @param {TrashItem} item
 * @returns {View}
 */
function contentsOf(item) {
	const text = messageCount(item.messages);
	return may("browse", item.from) ? html`<a href=${trashItemUrl(item)}>${text}</a>` : text;
}

/**
 * @param {{items?: TrashItem[]}} props
 * @returns {View}
 */
function GaveWayNotices({ items = [] }) {
	return items.map(
		({ from, dropped, gave_way_at: at }) =>
			at &&
			html`
				<p class="notice warn">
					${t("To make room, {messages} of {name} left the trash early, last at {time}.", {
						messages: messageCount(dropped),
						name: destinationName(from),
						time: time(at),
					})}
				</p>
			`,
	);
}

/**
 * @param {{item: TrashItem}} props
 * @returns {View}
 */
function ItemButtons({ item }) {
	const { id, from } = item;
	const values = { messages: messageCount(item.messages), name: destinationName(from) };
	return html`
		<${DialogButton}
			dialog=${RestoreDialog}
			destination=${from}
			item=${item}
			disabled=${item.kind === "purge" && !item.messages}
			onStart=${(/** @type {Job} */ job) => showJob(from, job)}
		>
			${t("Restore…")}
		<//>
		<${DialogButton}
			dialog=${ConfirmDialog}
			destination=${from}
			title=${t("Delete item {id} from the trash", { id })}
			submitLabel=${t("Delete for good")}
			action=${historyActions.deleteFromTrash(id)}
			warning=${t("It has {messages} of {name}. This cannot be undone.", values)}
		>
			${t("Delete…")}
		<//>
	`;
}

/** @type {import("../components/table.js").Column<TrashItem>[]} */
const ITEM_COLUMNS = [
	{ title: t("Id"), className: "muted", cell: (it) => it.id },
	{
		title: t("From"),
		className: "wrap name",
		cell: (it) => html`${sourceOf(it)}<div class="muted">${causeOf(it)}</div>`,
	},
	{ title: t("Messages"), className: "number", cell: contentsOf },
	{ title: t("Size"), className: "number", cell: (it) => size(it.bytes) },
	{
		title: t("Deleted"),
		className: "wrap name",
		cell: (it) => html`<${Ago} at=${it.deleted_at} /><div class="muted">${it.by}</div>`,
	},
	{
		title: t("Time left"),
		className: "number",
		cell: ({ expires_at: at }) =>
			html`<span title=${time(at)}>${duration(Date.parse(at) - Date.now())}</span>`,
	},
	actionsColumn((item) => html`<${ItemButtons} item=${item} />`),
];

/**
 * @param {{broker?: Broker, query: Record<string, string>}} props
 * @returns {View}
 */
export function TrashPage({ broker, query }) {
	/** @type {import("../lib/hooks.js").Live<Page<TrashItem>>} */
	const live = useLive(`trash${queryString({ cursor: query.cursor })}`);
	const isOff = broker?.trash_max_age_ms === 0;
	return html`
		<${Heading} title=${t("Trash")}>
			<${CsvButton} action=${actions.csv("trash", "trash list")} />
			<${DialogButton}
				dialog=${ConfirmDialog}
				disabled=${!live.data?.items.length}
				title=${t("Empty the trash")}
				submitLabel=${t("Delete for good")}
				action=${historyActions.emptyTrash()}
				warning=${t("Every item that you may manage is deleted. This cannot be undone.")}
			>
				${t("Empty the trash…")}
			<//>
		<//>
		<${GaveWayNotices} items=${live.data?.items} />
		<section class="card">
			<${Table} live=${live} columns=${ITEM_COLUMNS} query=${query}>
				<${EmptyState} title=${isOff ? t("The trash is off") : t("The trash is empty")}>
					${isOff
						? t("Deleted messages cannot be restored. See {name}.", {
								name: html`<code>trash.max_age_ms</code>`,
							})
						: t("Messages that an operator deletes stay here for a time, and can be restored.")}
				<//>
			<//>
		</section>
	`;
}

/** @type {import("../components/table.js").Column<Message>[]} */
const DELETED_COLUMNS = [
	{ title: t("Id"), cell: ({ id }) => html`<a href=${traceUrl(id)}>${id}</a>` },
	MESSAGE_COLUMNS.body,
	MESSAGE_COLUMNS.priority,
	MESSAGE_COLUMNS.size,
	{ title: t("Arrived"), className: "number", cell: (it) => html`<${Ago} at=${it.arrived_at} />` },
];

/**
 * @param {{item: TrashItem, query: Record<string, string>}} props
 * @returns {View}
 */
function ItemContents({ item, query }) {
	const page = { ...filterQuery(filterOf(query)), cursor: query.cursor, ...MESSAGE_PAGE };
	const live = useLive(`trash/${item.id}/messages${queryString(page)}`);
	const facts = [
		[t("From"), sourceOf(item)],
		[t("How"), causeOf(item)],
		[t("Deleted"), `${time(item.deleted_at)} · ${item.by}`],
		[t("Kept until"), time(item.expires_at)],
		[t("Messages"), `${count(item.messages)} (${size(item.bytes)})`],
	];
	return html`
		<${GaveWayNotices} items=${[item]} />
		<div class="card wide"><${KeyValues} items=${facts} /></div>
		<section class="card" aria-label=${t("Messages")}>
			<header class="row"><${MessageSearch} query=${query} live=${live} /></header>
			<${Table} live=${live} columns=${DELETED_COLUMNS} query=${query}>
				<${EmptyState} title=${t("No message matches.")} />
			<//>
		</section>
	`;
}

/**
 * @param {{id: string, query: Record<string, string>}} props the URL's `name` narrows the search
 *     for the item
 * @returns {View}
 */
export function TrashItemPage({ id, query }) {
	/** @type {import("../lib/hooks.js").Live<Page<TrashItem>>} */
	const { data, problem } = useLive(`trash${queryString({ name: query.name, limit: 1000 })}`);
	const item = data?.items.find((it) => it.id === id);
	const up = html`<a href="#/trash">${t("Trash")}</a>`;
	return html`
		<${Heading} title=${t("Item {id}", { id })} breadcrumbs=${[up]}>
			${item && html`<${ItemButtons} item=${item} />`}
		<//>
		<${ProblemNotice} problem=${problem} />
		${item
			? html`<${ItemContents} item=${item} query=${query} />`
			: data &&
				html`
					<div class="card">
						<${EmptyState} title=${t("It is not in the trash")}>
							${t("It was restored or deleted, or its time ran out.")}
						<//>
					</div>
				`}
	`;
}
