/** The Destinations page: the list of queues and topics. */

import { CreateDialog } from "../dialogs/create.js";
import { CsvButton } from "../dialogs/downloads.js";
import { actions } from "../lib/actions.js";
import { queryString } from "../lib/api.js";
import { placeKey } from "../lib/format.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { useLive } from "../lib/requests.js";
import { HOLDER_COLUMNS } from "../parts/columns.js";
import { Opener } from "../parts/dialog.js";
import { Picker, Search } from "../parts/fields.js";
import { Heading, PlaceLink } from "../parts/layout.js";
import { Empty } from "../parts/notices.js";
import { Table } from "../parts/table.js";

/** @type {import("../parts/table.js").Column<Destination>[]} */
const COLUMNS = [
	{
		title: t("Name"),
		sort: "name",
		style: "wide",
		cell: (it) => html`<${PlaceLink} place=${it} />`,
	},
	{ title: t("Type"), sort: "type", style: "quiet", cell: (it) => label(it.type) },
	...HOLDER_COLUMNS,
];

const TYPES = [
	["", t("Queues and topics")],
	["queue", t("Queues")],
	["topic", t("Topics")],
];

/**
 * @param {{broker?: Broker}} props
 * @returns {View}
 */
export function NoDestinations({ broker }) {
	const values = {
		create: html`<a href="#/destinations">${t("Create one")}</a>`,
		address: html`<code>${broker?.listen.messaging}</code>`,
	};
	return html`
		<${Empty} title=${t("No destinations yet")}>
			${t("{create}, or point a client at {address}.", values)}
		<//>
	`;
}

/**
 * @param {{broker?: Broker, query: Record<string, string>}} props
 * @returns {View}
 */
export function DestinationsPage({ broker, query }) {
	const { q, type, sort, cursor } = query;
	const live = useLive(`destinations${queryString({ q, type, sort, cursor })}`, true);
	const csv = actions.csv(
		`destinations${queryString({ q, type, sort, limit: 1000 })}`,
		`${type ?? "destination"} list`,
		{ options: { search: q, sort } },
	);
	return html`
		<${Heading} title=${t("Destinations")}>
			<${Opener} dialog=${CreateDialog} style="primary">${t("New destination")}<//>
		<//>
		<section class="card">
			<header class="row">
				<${Search} label=${t("Search by name")} name="q" query=${query} />
				<${Picker} label=${t("Type")} name="type" query=${query} options=${TYPES} />
				<${CsvButton} action=${csv} />
			</header>
			<${Table}
				live=${live}
				columns=${COLUMNS}
				keyOf=${(/** @type {Destination} */ it) => placeKey(it)}
				query=${query}
			>
				${q || type
					? html`
							<${Empty} title=${t("Nothing matches")}>
								<a href="#/destinations">${t("Show all destinations")}</a>
							<//>
						`
					: html`<${NoDestinations} broker=${broker} />`}
			<//>
		</section>
	`;
}
