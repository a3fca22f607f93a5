/** The Users page: the stored users, with their roles and grants. */

import { DialogButton } from "../components/dialog.js";
import { ListPage } from "../components/list_page.js";
import { Grants } from "../components/rights.js";
import { actionsColumn } from "../components/table.js";
import { CreateUserDialog, PasswordDialog, RightsDialog } from "../dialogs/accounts.js";
import { DeleteResourceButton } from "../dialogs/create.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { visibleName } from "../lib/names.js";

/** @type {import("../components/table.js").Column<User>[]} */
const COLUMNS = [
	{
		title: t("Name"),
		className: "wrap name",
		cell: (it) => html`
			<strong>${visibleName(it.name)}</strong>
			${!it.has_password && html`<div class="muted">${t("By a certificate or a directory")}</div>`}
		`,
	},
	{ title: t("Role"), cell: (it) => label(it.role) },
	{ title: t("Where"), className: "wrap main", cell: (it) => html`<${Grants} rights=${it} />` },
	actionsColumn(
		(it) => html`
			<${DialogButton} dialog=${RightsDialog} type="user" account=${it}>${t("Rights…")}<//>
			<${DialogButton} dialog=${PasswordDialog} name=${it.name}>${t("Password…")}<//>
			<${DeleteResourceButton}
				resource=${{ type: "user", name: it.name }}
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
		<${DialogButton} dialog=${CreateUserDialog} className="primary">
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
		<p class="muted">
			${t("Users of LDAP, PAM or single sign-on get their rights from their {groups}.", {
				groups: html`<a href="#/groups">${t("Groups")}</a>`,
			})}
		</p>
	`;
}
