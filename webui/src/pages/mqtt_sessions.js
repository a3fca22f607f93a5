/** The Sessions tab of the MQTT page, and the sessions that get a topic's messages. */

import { DeletionNotice } from "../components/deletion_notice.js";
import { StatusBadge } from "../components/diagnosis.js";
import { QuerySearch } from "../components/fields.js";
import { Card } from "../components/layout.js";
import {
	endOf,
	filtersOf,
	PresenceBadge,
	presenceOf,
	willOf,
} from "../components/mqtt_session.js";
import { EmptyState } from "../components/notices.js";
import { actionsColumn, Table } from "../components/table.js";
import { CloseConnectionButton } from "../dialogs/clients.js";
import { DeleteDestinationButton } from "../dialogs/delete_destination.js";
import { CsvButton } from "../dialogs/downloads.js";
import { actions } from "../lib/actions.js";
import { queryString } from "../lib/api.js";
import { count } from "../lib/format.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { LASTING_SESSION_PREFIX } from "../lib/mqtt.js";
import { visibleName } from "../lib/names.js";
import { destinationUrl } from "../lib/route.js";

const SHOWN_FILTERS = 3;

/**
 * @param {string} clientId
 * @param {DestinationRef} [backlog]
 * @returns {View}
 */
function sessionLink(clientId, backlog) {
	const name = visibleName(clientId);
	return backlog ? html`<a href=${destinationUrl(backlog)}>${name}</a>` : name;
}

/**
 * A clean session has no backlog until it subscribes, so only its connection can be ended.
 * @param {MqttSession} session
 * @returns {View}
 */
function endButton({ backlog, connection: id, peer }) {
	if (backlog) return html`<${DeleteDestinationButton} destination=${backlog.place} />`;
	return id && html`<${CloseConnectionButton} connection=${{ id, peer }}>${t("Close…")}<//>`;
}

/** @type {import("../components/table.js").Column<MqttSession>[]} */
const COLUMNS = [
	{
		title: t("Client id"),
		className: "wrap name",
		cell: (it) => html`
			${sessionLink(it.client_id, it.backlog?.place)}
			<div class="muted">${it.user}</div>
		`,
	},
	{
		title: t("State"),
		className: "wrap",
		cell: (it) => html`
			${presenceOf(it)}
			<div class="muted">${endOf(it)}</div>
		`,
	},
	{ title: t("Filters"), className: "wrap name", cell: (it) => filtersOf(it, SHOWN_FILTERS) },
	{ title: t("Will"), className: "wrap name", cell: willOf },
	{
		title: t("Depth"),
		className: "number",
		cell: ({ backlog }) =>
			backlog
				? html`
						${count(backlog.depth)}
						${backlog.diagnosis.attention && html`<div><${StatusBadge} status=${backlog} /></div>`}
					`
				: "–",
	},
	actionsColumn(endButton),
];

/**
 * @param {{broker?: Broker}} props
 * @returns {View}
 */
function NoSessions({ broker }) {
	return html`
		<${EmptyState} title=${t("No MQTT sessions")}>
			<p>
				${t("MQTT clients connect to {address}.", {
					address: html`<code>${broker?.listen.messaging}</code>`,
				})}
			</p>
			<code>mosquitto_pub -h HOST -p PORT -u USER -P PASSWORD -t plant/1/temp -m 21.5</code>
		<//>
	`;
}

/**
 * @param {{broker?: Broker, query: Record<string, string>}} props
 * @returns {View}
 */
export function MqttSessionList({ broker, query }) {
	const { q, cursor } = query;
	const live = useLive(`mqtt/sessions${queryString({ q, cursor })}`, true);
	const csv = actions.csv(`mqtt/sessions${queryString({ q, limit: 1000 })}`, "mqtt-session list", {
		options: { search: q },
	});
	const largest = queryString({ q: LASTING_SESSION_PREFIX, sort: "-depth" });
	return html`
		<${DeletionNotice} query=${query} />
		<section class="card">
			<header class="row">
				<${QuerySearch} label=${t("Search by client id")} name="q" query=${query} />
				<a class="button" href="#/destinations${largest}">${t("Largest backlogs")}</a>
				<${CsvButton} action=${csv} />
			</header>
			<${Table}
				live=${live}
				columns=${COLUMNS}
				keyOf=${(/** @type {MqttSession} */ it) => it.client_id}
				query=${query}
			>
				${q
					? html`<${EmptyState} title=${t("Nothing matches")} />`
					: html`<${NoSessions} broker=${broker} />`}
			<//>
		</section>
	`;
}

/**
 * The first page of a topic's MQTT sessions. It shows nothing if there is none.
 * @param {{page?: Page<MqttSubscriber>}} props
 * @returns {View}
 */
export function MqttSubscribers({ page }) {
	if (!page?.items.length) return null;
	const more = (page.total ?? 0) - page.items.length;
	/** @type {import("../components/table.js").Column<MqttSubscriber>[]} */
	const columns = [
		{
			title: t("Client id"),
			className: "wrap name",
			cell: (it) => sessionLink(it.client_id, it.place),
		},
		{ title: t("State"), cell: (it) => html`<${PresenceBadge} connected=${it.connected} />` },
	];
	return html`
		<${Card} title=${t("MQTT sessions that get its messages")}>
			<${Table}
				live=${{ data: { ...page, next: null } }}
				columns=${columns}
				keyOf=${(/** @type {MqttSubscriber} */ it) => it.client_id}
			/>
			${more > 0 && html`<footer class="muted">${t("and {n} more", { n: count(more) })}</footer>`}
		<//>
	`;
}
