/** The Connections page and a destination's Consumers tab: clients and what they consume. */

import { DestinationLink } from "../components/layout.js";
import { ListPage } from "../components/list_page.js";
import { EmptyState } from "../components/notices.js";
import { actionsColumn, Table } from "../components/table.js";
import { CloseConnectionButton } from "../dialogs/clients.js";
import { queryString } from "../lib/api.js";
import { age, count, duration } from "../lib/format.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";

const SHOWN_CONSUMERS = 20;

/**
 * @param {Connection["consumers"][0]} consumer
 * @returns {View}
 */
function consumerOf({ destination, selector, in_flight: held, oldest_in_flight_ms: oldest }) {
	const values = { n: count(held), age: duration(oldest) };
	return html`
		<div>
			<${DestinationLink} destination=${destination} />
			${" "}${selector &&
			html`<code>${selector}</code>`}${" "}
			<span class="muted">
				${held ? t("{n} in flight, the oldest for {age}", values) : t("none in flight")}
			</span>
		</div>
	`;
}

/**
 * @param {Connection} connection
 * @returns {View}
 */
function consumersOf({ consumers }) {
	const more = consumers.length - SHOWN_CONSUMERS;
	if (!consumers.length) return "–";
	return html`
		${consumers.slice(0, SHOWN_CONSUMERS).map(consumerOf)}${more > 0 &&
		t("and {n} more", { n: count(more) })}
	`;
}

/** @type {import("../components/table.js").Column<Connection>[]} */
const COLUMNS = [
	{
		title: t("Address"),
		cell: (it) => html`
			${it.peer}
			<div class="muted">${it.protocol}</div>
		`,
	},
	{
		title: t("User"),
		className: "wrap name",
		cell: (it) => html`
			${it.user}
			<div class="muted">${it.client_id}</div>
		`,
	},
	{ title: t("Consumes"), className: "wrap main", cell: consumersOf },
	{ title: t("Sends"), className: "number", cell: (it) => count(it.sent) },
	{ title: t("Deliveries"), className: "number", cell: (it) => count(it.delivered) },
	{ title: t("Age"), className: "number", cell: (it) => age(it.opened_at) },
	actionsColumn(
		(it) => html`<${CloseConnectionButton} connection=${it}>${t("Close…")}<//>`,
	),
];

/**
 * @param {{destination: DestinationRef, query: Record<string, string>}} props
 * @returns {View}
 */
export function ConsumerList({ destination, query }) {
	const { name, type, subscription } = destination;
	const live = useLive(
		`connections${queryString({ destination: name, type, subscription, cursor: query.cursor })}`,
		destination,
	);
	return html`
		<section class="card">
			<${Table} live=${live} columns=${COLUMNS} query=${query}>
				<${EmptyState} title=${t("No consumer is attached")} />
			<//>
		</section>
	`;
}

/**
 * @param {{broker?: Broker, query: Record<string, string>}} props
 * @returns {View}
 */
export function ConnectionsPage({ broker, query }) {
	return html`
		<${ListPage}
			title=${t("Connections")}
			path="connections"
			command="connection list"
			query=${query}
			follows
			columns=${COLUMNS}
		>
			<${EmptyState} title=${t("No client is connected")}>
				${t("The broker listens on {address}.", {
					address: html`<code>${broker?.listen.messaging}</code>`,
				})}
			<//>
		<//>
	`;
}
