/** The Connections page and a destination's Consumers tab: clients and what they consume. */

import { CloseConnection } from "../dialogs/clients.js";
import { CsvButton } from "../dialogs/downloads.js";
import { actions } from "../lib/actions.js";
import { queryString } from "../lib/api.js";
import { age, count, duration } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { useLive } from "../lib/requests.js";
import { Heading, PlaceLink } from "../parts/layout.js";
import { Empty } from "../parts/notices.js";
import { actionsColumn, Table } from "../parts/table.js";

const SHOWN_CONSUMERS = 20;

/**
 * @param {Connection["consumers"][0]} consumer
 * @returns {View}
 */
function consumerOf({ destination, selector, in_flight: held, oldest_in_flight_ms: oldest }) {
	const values = { n: count(held), age: duration(oldest) };
	return html`
		<div>
			<${PlaceLink} place=${destination} />
			${" "}${selector &&
			html`<code>${selector}</code>`}${" "}
			<span class="quiet">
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

/** @type {import("../parts/table.js").Column<Connection>[]} */
const COLUMNS = [
	{
		title: t("Address"),
		cell: (it) => html`
			${it.peer}
			<div class="quiet">${it.protocol}</div>
		`,
	},
	{
		title: t("User"),
		style: "wraps name",
		cell: (it) => html`
			${it.user}
			<div class="quiet">${it.client_id}</div>
		`,
	},
	{ title: t("Consumes"), style: "wraps most", cell: consumersOf },
	{ title: t("Sends"), style: "number", cell: (it) => count(it.sent) },
	{ title: t("Deliveries"), style: "number", cell: (it) => count(it.delivered) },
	{ title: t("Age"), style: "number", cell: (it) => age(it.opened_at) },
	actionsColumn(
		(it) => html`<${CloseConnection} connection=${it}>${t("Close…")}<//>`,
	),
];

/**
 * @param {{place: DestinationRef, query: Record<string, string>}} props
 * @returns {View}
 */
export function ConsumerList({ place, query }) {
	const { name: destination, type, subscription } = place;
	const live = useLive(
		`connections${queryString({ destination, type, subscription, cursor: query.cursor })}`,
		place,
	);
	return html`
		<section class="card">
			<${Table} live=${live} columns=${COLUMNS} query=${query}>
				<${Empty} title=${t("No consumer is attached")} />
			<//>
		</section>
	`;
}

/**
 * @param {{broker?: Broker, query: Record<string, string>}} props
 * @returns {View}
 */
export function ConnectionsPage({ broker, query }) {
	const live = useLive(`connections${queryString({ cursor: query.cursor })}`, true);
	return html`
		<${Heading} title=${t("Connections")}>
			<${CsvButton} action=${actions.csv("connections", "connection list")} />
		<//>
		<section class="card">
			<${Table} live=${live} columns=${COLUMNS} query=${query}>
				<${Empty} title=${t("No client is connected")}>
					${t("The broker listens on {address}.", {
						address: html`<code>${broker?.listen.messaging}</code>`,
					})}
				<//>
			<//>
		</section>
	`;
}
