/** The list of queues and topics. */

import { CreateDialog } from "../dialogs/create.js";
import { queryString } from "../lib/api.js";
import { count, label, size } from "../lib/format.js";
import { html } from "../lib/html.js";
import { useLive } from "../lib/requests.js";
import { HOLDER_COLUMNS } from "../parts/columns.js";
import { Opener } from "../parts/dialog.js";
import { Pick, Search } from "../parts/fields.js";
import { Figures, Heading, PlaceLink } from "../parts/layout.js";
import { Empty } from "../parts/notices.js";
import { Table } from "../parts/table.js";

/** @type {import("../parts/table.js").Column<Destination>[]} */
const COLUMNS = [
	{ title: "Name", sort: "name", style: "wide", cell: (it) => html`<${PlaceLink} place=${it} />` },
	{ title: "Type", sort: "type", style: "quiet", cell: (it) => label(it.type) },
	...HOLDER_COLUMNS,
	{ title: "Producers", sort: "producers", style: "number", cell: (it) => count(it.producers) },
];

const TYPES = [
	["", "Queues and topics"],
	["queue", "Queues"],
	["topic", "Topics"],
];

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function DestinationsPage({ query }) {
	/** @type {{data?: Broker}} read in step with the list, so that the two agree */
	const { data: broker } = useLive("broker");
	const { q, type, sort, cursor } = query;
	const live = useLive(`destinations${queryString({ q, type, sort, cursor })}`);
	const figures = broker && [
		["Messages", count(broker.depth)],
		["Size", size(broker.bytes)],
		["Queues", count(broker.queues)],
		["Topics", count(broker.topics)],
		["Connections", count(broker.connections)],
	];
	const empty =
		q || type
			? html`<${Empty} title="Nothing matches"><a href="#/">Show all destinations</a><//>`
			: html`<${Empty} title="No destinations yet">
					Create one here, or point a client at <code>${broker?.listen.messaging}</code>.
				<//>`;

	return html`<${Heading} title="Destinations">
			<${Opener} dialog=${CreateDialog} style="primary">New destination<//>
		<//>
		${figures && html`<${Figures} items=${figures} />`}
		
		<section class="card">
			<header class="row">
				<${Search} label="Search by name" name="q" query=${query} />
				<${Pick} label="Type" name="type" query=${query} options=${TYPES} />
			</header>
			<${Table}
				live=${live}
				columns=${COLUMNS}
				keyOf=${(/** @type {Destination} */ it) => it.type + it.name}
				query=${query}
			>
				${empty}
			<//>
		</section>`;
}
