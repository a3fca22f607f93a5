/** The Transactions page: XA branches, which can be forced when their manager is gone. */

import { ListPage } from "../components/list_page.js";
import { Badge, EmptyState } from "../components/notices.js";
import { actionsColumn } from "../components/table.js";
import { DecisionButtons, destinationsOf, xidOf } from "../dialogs/clients.js";
import { age, count } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";

/** @type {import("../components/table.js").Column<Transaction>[]} */
const COLUMNS = [
	{ title: t("Id"), className: "muted", cell: (it) => it.id },
	{
		title: t("State"),
		cell: (it) => html`
			<${Badge} state=${it.state} />
			<div class="muted">${it.forced_by}</div>
		`,
	},
	{ title: "XID", className: "wrap name", cell: xidOf },
	{ title: t("Where"), className: "wrap name", cell: destinationsOf },
	{ title: t("Sends"), className: "number", cell: (it) => count(it.sends) },
	{ title: t("Receives"), className: "number", cell: (it) => count(it.acknowledgements) },
	{
		title: t("User"),
		cell: (it) => html`
			${it.user}
			<div class="muted">${it.client_id}</div>
		`,
	},
	{ title: t("Age"), className: "number", cell: (it) => age(it.started_at) },
	actionsColumn(
		(it) => html`<${DecisionButtons} transaction=${it} />`,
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
			<${EmptyState} title=${t("No XA branches")}>
				${t("One that is prepared holds its messages until it is decided.")}
			<//>
		<//>
	`;
}
