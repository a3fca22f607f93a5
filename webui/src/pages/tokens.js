/** The Tokens page: API tokens and their effective rights. */

import { ConfirmDialog, DialogButton } from "../components/dialog.js";
import { Heading } from "../components/layout.js";
import { EmptyState } from "../components/notices.js";
import { effectiveRightsText, Grants } from "../components/rights.js";
import { actionsColumn, Table } from "../components/table.js";
import { CreateTokenDialog } from "../dialogs/accounts.js";
import { accountActions } from "../lib/account_actions.js";
import { queryString } from "../lib/api.js";
import { time } from "../lib/format.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { visibleName } from "../lib/names.js";
import { currentSession, may } from "../lib/rights.js";

/** @type {import("../components/table.js").Column<Token>[]} */
const COLUMNS = [
	{
		title: t("Purpose"),
		className: "wrap name",
		cell: (it) => html`
			<strong>${visibleName(it.name)}</strong>
			<div class="muted">${visibleName(it.owner)}</div>
		`,
	},
	{ title: t("Rights"), className: "wrap name", cell: effectiveRightsText },
	{
		title: t("Where"),
		className: "wrap main",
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
			<${DialogButton}
				dialog=${ConfirmDialog}
				needs=""
				title=${t("Delete {name}", { name: visibleName(name) })}
				submitLabel=${t("Delete")}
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
	const mayCreate = currentSession().stored || may("administer");
	return html`
		<${Heading} title=${t("Tokens")}>
			${mayCreate &&
			html`
				<${DialogButton} dialog=${CreateTokenDialog} needs="" className="primary">
					${t("New token")}
				<//>
			`}
		<//>
		<section class="card">
			<${Table} live=${live} columns=${COLUMNS} query=${query}>
				<${EmptyState} title=${mayCreate ? t("No tokens yet") : t("You cannot have tokens")}>
					${mayCreate
						? t("A token lets a script use the API without a password, and with fewer rights.")
						: t(
								"A token belongs to a stored user, but your login comes from single sign-on or a directory. Ask an administrator for a token for your script.",
							)}
				<//>
			<//>
		</section>
	`;
}
