/** The Audit trail page: who changed what, newest first. */

import { optionsOf, QuerySearch, QuerySelect, TimeRange } from "../components/fields.js";
import { Heading } from "../components/layout.js";
import { EmptyState } from "../components/notices.js";
import { Table } from "../components/table.js";
import { CsvButton } from "../dialogs/downloads.js";
import { actions } from "../lib/actions.js";
import { call, queryString, withQuery } from "../lib/api.js";
import { auditSearch } from "../lib/audit_search.js";
import { auditDetail, auditPeer } from "../lib/broker_text.js";
import { time } from "../lib/format.js";
import { useLive, usePreview } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";

/** @type {import("../components/table.js").Column<AuditEntry>[]} */
const COLUMNS = [
	{ title: t("Time"), className: "muted", cell: (entry) => (entry.at ? time(entry.at) : "–") },
	{
		title: t("User"),
		cell: (entry) => html`
			${entry.user}
			${entry.token && html`<div class="muted">${t("Token")} ${entry.token}</div>`}
			<div class="muted">${auditPeer(entry)}</div>
		`,
	},
	{
		title: t("Action"),
		className: "wrap name",
		cell: (entry) => html`
			<strong>${label(entry.action)}</strong>
			<div class="muted">${label(entry.kind)} ${entry.subject}</div>
		`,
	},
	{ title: t("Detail"), className: "wrap main", cell: auditDetail },
	{ title: t("Reason"), className: "wrap name", cell: (entry) => entry.reason ?? "–" },
];

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function AuditPage({ query }) {
	const { q, action, before, after, cursor } = query;
	const search = auditSearch(q);
	const path = `audit${queryString({ ...search, action, before, after })}`;
	const live = useLive(withQuery(path, { cursor }));
	const { data: api } = usePreview("actions", (signal) => call("GET", "openapi.json", { signal }));
	const known = api?.components.schemas.AuditAction.enum ?? [];
	const csv = actions.csv(withQuery(path, { limit: 1000 }), "audit list", {
		options: { search: q, action, before, after },
	});
	// The command line cannot search in Japanese, so no command is offered.
	if (search.terms) csv.command = "";
	return html`
		<${Heading} title=${t("Audit trail")}><${CsvButton} action=${csv} /><//>
		<section class="card">
			<header class="row">
				<${QuerySearch} label=${t("Search by user, name or reason")} name="q" query=${query} />
				<${QuerySelect}
					label=${t("Action")}
					name="action"
					query=${query}
					options=${[["", t("Any action")], ...optionsOf(known)]}
				/>
				<${TimeRange} query=${query} />
			</header>
			<${Table} live=${live} columns=${COLUMNS} query=${query}>
				<${EmptyState} title=${t("Nothing matches")}>
					${t("Each change shows here, with who made it and why.")}
				<//>
			<//>
		</section>
	`;
}
