/** The Transactions page: XA branches, which can be forced when their manager is gone. */

import { Decisions, destinationsOf, xidOf } from "../dialogs/clients.js";
import { age, count } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { ListPage } from "../parts/list_page.js";
import { Badge, Empty } from "../parts/notices.js";
import { actionsColumn } from "../parts/table.js";

/** @type {import("../parts/table.js").Column<Transaction>[]} */
const COLUMNS = [
	{ title: t("Id"), style: "quiet", cell: (it) => it.id },
	{
		title: t("State"),
		cell: (it) => html`
			<${Badge} state=${it.state} />
			<div class="quiet">${it.forced_by}</div>
		`,
	},
	{ title: "XID", style: "wraps name", cell: xidOf },
	{ title: t("Where"), style: "wraps name", cell: destinationsOf },
	{ title: t("Sends"), style: "number", cell: (it) => count(it.sends) },
	{ title: t("Receives"), style: "number", cell: (it) => count(it.acknowledgements) },
	{
		title: t("User"),
		cell: (it) => html`
			${it.user}
			<div class="quiet">${it.client_id}</div>
		`,
	},
	{ title: t("Age"), style: "number", cell: (it) => age(it.started_at) },
	actionsColumn(
		(it) => html`<${Decisions} transaction=${it} />`,
	),
];

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function TransactionsPage({ query }) {
	return html`
		<${ListPage}
			title=${t("Transactions")}
			path="transactions"
			command="transaction list"
			query=${query}
			follows
			columns=${COLUMNS}
		>
			<${Empty} title=${t("No XA branches")}>
				${t("One that is prepared holds its messages until it is decided.")}
			<//>
		<//>
	`;
}
