/** Messaging clients and what they consume. */

import { call, queryString } from "../lib/api.js";
import { count, duration } from "../lib/format.js";
import { html } from "../lib/html.js";
import { useLive } from "../lib/requests.js";
import { Dialog, Opener } from "../parts/dialog.js";
import { Heading, PlaceLink } from "../parts/layout.js";
import { Empty } from "../parts/notices.js";
import { Table } from "../parts/table.js";

/**
 * @param {{connection: Connection, onClose: () => void}} props
 * @returns {View}
 */
function CloseDialog({ connection, onClose }) {
	return html`<${Dialog}
		title="Close the connection from ${connection.peer}"
		verb="Close connection"
		danger
		submit=${() => call("DELETE", `connections/${connection.id}`)}
		onClose=${onClose}
	>
		<p>The messages that it holds return to their queues. The client may connect again.</p>
	<//>`;
}

/**
 * @param {Connection} connection
 * @returns {View}
 */
function consumersOf({ consumers }) {
	if (!consumers.length) return "–";
	return consumers.map(
		({ destination, in_flight: held }) =>
			html`<div>
				<${PlaceLink} place=${destination} /> <span class="quiet">${count(held)} in flight</span>
			</div>`,
	);
}

/** @type {import("../parts/table.js").Column<Connection>[]} */
const COLUMNS = [
	{ title: "From", cell: (it) => it.peer },
	{ title: "Protocol", style: "quiet", cell: (it) => it.protocol },
	{ title: "User", cell: (it) => it.user },
	{ title: "Client id", style: "wraps", cell: (it) => it.client_id ?? "–" },
	{ title: "Consumes", style: "wraps", cell: consumersOf },
	{ title: "Sent", style: "number", cell: (it) => count(it.sent) },
	{ title: "Delivered", style: "number", cell: (it) => count(it.delivered) },
	{ title: "Age", style: "number", cell: (it) => duration(Date.now() - Date.parse(it.opened_at)) },
	{
		title: html`<span class="unseen">Actions</span>`,
		style: "number",
		cell: (it) => html`<${Opener} dialog=${CloseDialog} connection=${it}>Close…<//>`,
	},
];

/**
 * @param {{broker?: Broker, query: Record<string, string>}} props
 * @returns {View}
 */
export function ConnectionsPage({ broker, query }) {
	const live = useLive(`connections${queryString({ cursor: query.cursor })}`);
	return html`<${Heading} title="Connections" />
		<section class="card">
			<${Table}
				live=${live}
				columns=${COLUMNS}
				keyOf=${(/** @type {Connection} */ it) => it.id}
				query=${query}
			>
				<${Empty} title="No client is connected">
					The broker listens on <code>${broker?.listen.messaging}</code>.
				<//>
			<//>
		</section>`;
}
