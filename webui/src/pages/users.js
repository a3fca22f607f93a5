/** The stored users, with their roles and grants. */

import { CreateUserDialog, PasswordDialog, RightsDialog } from "../dialogs/accounts.js";
import { DeleteOwner } from "../dialogs/create.js";
import { CsvButton } from "../dialogs/downloads.js";
import { actions } from "../lib/actions.js";
import { queryString } from "../lib/api.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { useLive } from "../lib/requests.js";
import { Opener } from "../parts/dialog.js";
import { Heading } from "../parts/layout.js";
import { Grants } from "../parts/rights.js";
import { actionsColumn, Table } from "../parts/table.js";

/** @type {import("../parts/table.js").Column<User>[]} */
const COLUMNS = [
	{
		title: t("Name"),
		style: "wraps name",
		cell: (it) => html`
			<strong>${it.name}</strong>
			${!it.has_password && html`<div class="quiet">${t("By a certificate or a directory")}</div>`}
		`,
	},
	{ title: t("Role"), cell: (it) => label(it.role) },
	{ title: t("Where"), style: "wraps most", cell: (it) => html`<${Grants} rights=${it} />` },
	actionsColumn(
		(it) => html`
			<${Opener} dialog=${RightsDialog} user=${it}>${t("Rights…")}<//>
			<${Opener} dialog=${PasswordDialog} name=${it.name}>${t("Password…")}<//>
			<${DeleteOwner}
				owner=${{ type: "user", name: it.name }}
				warning=${t("Its connections are closed, and its sessions and tokens end.")}
			/>
		`,
	),
];

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function UsersPage({ query }) {
	const live = useLive(`users${queryString({ cursor: query.cursor })}`);
	return html`
		<${Heading} title=${t("Users")}>
			<${CsvButton} action=${actions.csv("users", "user list")} />
			<${Opener} dialog=${CreateUserDialog} style="primary">${t("New user")}<//>
		<//>
		<section class="card">
			<${Table}
				live=${live}
				columns=${COLUMNS}
				style="cards"
				keyOf=${(/** @type {User} */ it) => it.name}
				query=${query}
			/>
		</section>
		<p class="quiet">
			${t("Users of LDAP or PAM get their roles from their groups; see {settings}.", {
				settings: html`<a href="#/settings?q=directory">${t("Settings")}</a>`,
			})}
		</p>
	`;
}
