/** The Destinations page: the list of queues and topics. */

import { STATUS_COLUMNS } from "../components/columns.js";
import { DeletionNotice } from "../components/deletion_notice.js";
import { DialogButton } from "../components/dialog.js";
import { QuerySearch, QuerySelect } from "../components/fields.js";
import { DestinationLink, Heading } from "../components/layout.js";
import { EmptyState } from "../components/notices.js";
import { Table } from "../components/table.js";
import { CreateDestinationDialog } from "../dialogs/create.js";
import { CsvButton } from "../dialogs/downloads.js";
import { actions } from "../lib/actions.js";
import { queryString } from "../lib/api.js";
import { destinationKey } from "../lib/format.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";

/** @type {import("../components/table.js").Column<Destination>[]} */
const COLUMNS = [
	{
		title: t("Name"),
		sort: "name",
		className: "truncate",
		cell: (it) => html`<${DestinationLink} destination=${it} />`,
	},
	{ title: t("Type"), sort: "type", className: "muted", cell: (it) => label(it.type) },
	...STATUS_COLUMNS,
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
		<${EmptyState} title=${t("No destinations yet")}>
			${t("{create}, or point a client at {address}.", values)}
		<//>
	`;
}

/**
 * @param {{broker?: Broker, query: Record<string, string>}} props
 * @returns {View}
 */
export function DestinationListPage({ broker, query }) {
	const { q, type, sort, cursor } = query;
	const live = useLive(`destinations${queryString({ q, type, sort, cursor })}`, true);
	const csv = actions.csv(
		`destinations${queryString({ q, type, sort, limit: 1000 })}`,
		`${type ?? "destination"} list`,
		{ options: { search: q, sort } },
	);
	return html`
		<${Heading} title=${t("Destinations")}>
			<${DialogButton} dialog=${CreateDestinationDialog} className="primary">
				${t("New destination")}
			<//>
		<//>
		<${DeletionNotice} query=${query} />
		<section class="card">
			<header class="row">
				<${QuerySearch} label=${t("Search by name")} name="q" query=${query} />
				<${QuerySelect} label=${t("Type")} name="type" query=${query} options=${TYPES} />
				<${CsvButton} action=${csv} />
			</header>
			<${Table}
				live=${live}
				columns=${COLUMNS}
				keyOf=${destinationKey}
				query=${query}
			>
				${q || type
					? html`
							<${EmptyState} title=${t("Nothing matches")}>
								<a href="#/destinations">${t("Show all destinations")}</a>
							<//>
						`
					: html`<${NoDestinations} broker=${broker} />`}
			<//>
		</section>
	`;
}
