/** The Tokens page: API tokens and their effective rights. */

import { CreateTokenDialog } from "../dialogs/accounts.js";
import { accountActions } from "../lib/account_actions.js";
import { queryString } from "../lib/api.js";
import { time } from "../lib/format.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { useLive } from "../lib/requests.js";
import { may, theReader } from "../lib/rights.js";
import { ConfirmDialog, Opener } from "../parts/dialog.js";
import { Heading } from "../parts/layout.js";
import { Empty } from "../parts/notices.js";
import { effectiveRightsText, Grants } from "../parts/rights.js";
import { actionsColumn, Table } from "../parts/table.js";

/** @type {import("../parts/table.js").Column<Token>[]} */
const COLUMNS = [
	{
		title: t("Purpose"),
		style: "wraps name",
		cell: (it) => html`
			<strong>${it.name}</strong>
			<div class="quiet">${it.owner}</div>
		`,
	},
	{ title: t("Rights"), style: "wraps name", cell: effectiveRightsText },
	{
		title: t("Where"),
		style: "wraps most",
		cell: (it) => html`<${Grants} rights=${it.effective} />`,
	},
	{
		title: t("Expires"),
		cell: (it) =>
			Date.parse(it.expires_at) > Date.now()
				? time(it.expires_at)
				: html`<span class="badge bad">${label("expired")}</span>`,
	},
	actionsColumn(
		({ id, name }) => html`
			<${Opener}
				dialog=${ConfirmDialog}
				needs=""
				title=${t("Delete {name}", { name })}
				verb=${t("Delete")}
				action=${accountActions.revokeToken(id)}
				warning=${t("Whatever uses it is refused from now on.")}
			>
				${t("Delete…")}
			<//>
		`,
	),
];

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function TokensPage({ query }) {
	const live = useLive(`tokens${queryString({ cursor: query.cursor })}`);
	const { stored } = theReader();
	return html`
		<${Heading} title=${t("Tokens")}>
			${(stored || may("administer")) &&
			html`<${Opener} dialog=${CreateTokenDialog} needs="" style="primary">${t("New token")}<//>`}
		<//>
		<section class="card">
			<${Table} live=${live} columns=${COLUMNS} query=${query}>
				<${Empty} title=${t("No tokens yet")}>
					${t("A token lets a script use the API without a password, and with fewer rights.")}
				<//>
			<//>
		</section>
	`;
}
