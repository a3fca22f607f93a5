/** The Users page: the stored users, with their roles and grants. */

import { CreateUserDialog, PasswordDialog, RightsDialog } from "../dialogs/accounts.js";
import { DeleteOwner } from "../dialogs/create.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { Opener } from "../parts/dialog.js";
import { ListPage } from "../parts/list_page.js";
import { Grants } from "../parts/rights.js";
import { actionsColumn } from "../parts/table.js";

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
	const button = html`
		<${Opener} dialog=${CreateUserDialog} style="primary">
			${t("New user")}
		<//>
	`;
	return html`
		<${ListPage}
			title=${t("Users")}
			path="users"
			command="user list"
			query=${query}
			button=${button}
			columns=${COLUMNS}
			keyOf=${(/** @type {User} */ it) => it.name}
		/>
		<p class="quiet">
			${t("Users of LDAP or PAM get their roles from their groups; see {settings}.", {
				settings: html`<a href="#/settings?q=directory">${t("Settings")}</a>`,
			})}
		</p>
	`;
}
