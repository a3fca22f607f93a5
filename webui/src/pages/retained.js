/** The Retained tab of a queue or a subscription: messages that have left, and can be replayed. */

import { ActorCell } from "../components/actor.js";
import { DialogButton } from "../components/dialog.js";
import { optionsOf, QuerySearch, QuerySelect, TimeRange } from "../components/fields.js";
import { showJob } from "../components/job.js";
import { Ago } from "../components/layout.js";
import {
	MESSAGE_COLUMNS,
	MESSAGE_PAGE,
	MessageSearch,
	useSelection,
} from "../components/message_table.js";
import { Badge, EmptyState, ProblemNotice } from "../components/notices.js";
import { Table } from "../components/table.js";
import { AttributeDialog } from "../dialogs/attribute.js";
import { EmptyRetainedButton, RetainedButtons } from "../dialogs/retained.js";
import { filterQuery } from "../lib/actions.js";
import { destinationPath } from "../lib/api.js";
import { retainedFilterOf } from "../lib/filters.js";
import { fineDuration, messageCount, size, time } from "../lib/format.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { destinationUrl } from "../lib/route.js";

const WAYS_OUT = ["acknowledged", "expired", "evicted", "failed"];
const KINDS = ["normal", "undeliverable", "expired", "evicted"];
const LEFT_BOUNDS = [
	["left_after", t("Left after")],
	["left_before", t("Left before")],
];
const ARRIVAL_BOUNDS = [
	["after", t("Arrived after")],
	["before", t("Arrived before")],
];
const ORDERS = [
	["", t("Newest first")],
	["oldest", t("Oldest first")],
];

/**
 * @param {DestinationRef} destination
 * @returns {import("../components/table.js").Column<KeptMessage>[]}
 */
function columnsOf(destination) {
	return [
		{
			title: t("Id"),
			cell: ({ id }) => html`<a href="${destinationUrl(destination)}/retained/${id}">${id}</a>`,
		},
		{ title: t("How"), cell: (it) => html`<${Badge} state=${it.left_by} />` },
		MESSAGE_COLUMNS.body,
		{
			title: t("Consumer"),
			className: "wrap name",
			cell: ({ consumer: { user, client_id, bridge } = {} }) =>
				html`<${ActorCell} actor=${{ user, client_id, bridge }} />`,
		},
		MESSAGE_COLUMNS.size,
		{ title: t("Left"), className: "number", cell: (it) => html`<${Ago} at=${it.left_at} />` },
	];
}

/**
 * @param {{query: Record<string, string>, live: object, onText:
 *     import("../components/message_table.js").OnText}} props
 * @returns {View}
 */
function Filters({ query, live, onText }) {
	const hasMore = Boolean(query.after || query.before || query.kinds);
	return html`
		<header class="row">
			<${MessageSearch} ...${{ query, live, onText }} />
			<${QuerySearch}
				label=${t("Consumer's user or client id")}
				name="consumer"
				query=${query}
				onText=${(/** @type {string} */ text) => onText("consumer", text)}
			/>
			<${QuerySelect}
				label=${t("How it left")}
				name="left_by"
				query=${query}
				options=${[["", t("Left in any way")], ...optionsOf(WAYS_OUT)]}
			/>
			<div class="row full-width">
				<${TimeRange} query=${query} bounds=${LEFT_BOUNDS} />
				<${QuerySelect} label=${t("Order")} name="order" query=${query} options=${ORDERS} />
				<details class="time-filter" open=${hasMore || undefined}>
					<summary>${t("More")}</summary>
					<div class="row">
						<${TimeRange} query=${query} bounds=${ARRIVAL_BOUNDS} />
						<${QuerySelect}
							label=${t("Kind")}
							name="kinds"
							query=${query}
							options=${[["", t("Any kind")], ...optionsOf(KINDS)]}
						/>
					</div>
				</details>
			</div>
		</header>
	`;
}

/**
 * @param {{retention: Retention}} props
 * @returns {View}
 */
function RetentionSummary({ retention: { messages, bytes, since, dropped, ...retention } }) {
	const { retain_ms: retainMs, gave_way_at: gaveWayAt } = retention;
	const held = { messages: messageCount(messages), size: size(bytes), time: since && time(since) };
	return html`
		<p class="muted">
			${retainMs
				? t("Messages are retained for {period} after they leave.", {
						period: fineDuration(retainMs),
					})
				: t("Retention is off now.")}
			${" "}${messages > 0 && since && t("Retained now: {messages} ({size}), since {time}.", held)}
		</p>
		${gaveWayAt &&
		html`
			<p class="notice warn">
				${t("To make room, the oldest gave way early: {messages}, last at {time}.", {
					messages: messageCount(dropped),
					time: time(gaveWayAt),
				})}
			</p>
		`}
	`;
}

/**
 * @param {{destination: DestinationRef}} props
 * @returns {View}
 */
function RetentionOff({ destination: { type, name } }) {
	return html`
		<section class="card" aria-label=${t("Retained")}>
			<div class="empty">
				<strong>${t("Nothing is retained")}</strong>
				<p>
					${t(
						"With {attribute} set, messages that are consumed, expire or are evicted keep their bodies for that long, so that you can search and replay them.",
						{ attribute: html`<code>retain_ms</code>` },
					)}
				</p>
				<${DialogButton} dialog=${AttributeDialog} resource=${{ type, name }} name="retain_ms">
					${t("Turn retention on…")}
				<//>
			</div>
		</section>
	`;
}

/**
 * @param {{destination: DestinationRef, retention: Retention, query: Record<string, string>}} props
 * @returns {View}
 */
function RetainedMessages({ destination, retention, query }) {
	const inUrl = retainedFilterOf(query);
	const page = { order: query.order || "newest", cursor: query.cursor, ...MESSAGE_PAGE };
	/** @type {import("../lib/hooks.js").Live<Page<KeptMessage>>} */
	const live = useLive(
		destinationPath(destination, "/retained", { ...filterQuery(inUrl), ...page }),
		destination,
	);
	const selection = useSelection(inUrl, live);
	const unfiltered = `${destinationUrl(destination)}?tab=retained`;
	/** @param {Job} job */
	const onStart = (job) => {
		selection.clear();
		showJob(destination, job);
	};
	return html`
		<section class="card" aria-label=${t("Retained")}>
			<${Filters} query=${query} live=${live} onText=${selection.onText} />
			<header class="row">
				${selection.summary}
				<${RetainedButtons}
					destination=${destination}
					filter=${selection.chosen}
					disabled=${!retention.messages || selection.isNothing}
					onStart=${onStart}
				/>
				<${EmptyRetainedButton} destination=${destination} disabled=${!retention.messages} />
			</header>
			<${Table}
				live=${live}
				columns=${[selection.column, ...columnsOf(destination)]}
				keyOf=${(/** @type {KeptMessage} */ it) => [it.id, it.left_at].join()}
				query=${query}
			>
				<${EmptyState}
					title=${selection.isFiltered ? t("No message matches.") : t("Nothing is retained")}
				>
					${selection.isFiltered
						? html`<a href=${unfiltered}>${t("Show all messages")}</a>`
						: t("Messages show here once they have left.")}
				<//>
			<//>
		</section>
	`;
}

/**
 * @param {{destination: DestinationRef, query: Record<string, string>}} props of a durable queue
 * @returns {View}
 */
export function RetainedList({ destination, query }) {
	/** @type {import("../lib/hooks.js").Live<Retention>} */
	const { data: retention, problem } = useLive(
		destinationPath(destination, "/retention"),
		destination,
	);
	if (!retention) return html`<${ProblemNotice} problem=${problem} />`;
	if (!retention.retain_ms && !retention.messages) {
		return html`<${RetentionOff} destination=${destination} />`;
	}
	return html`
		<${RetentionSummary} retention=${retention} />
		<${RetainedMessages} ...${{ destination, retention, query }} />
	`;
}
