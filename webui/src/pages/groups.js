/** The Groups page: the role and grants that the members of each group get. */

import { DialogButton } from "../components/dialog.js";
import { ListPage } from "../components/list_page.js";
import { EmptyState } from "../components/notices.js";
import { Grants } from "../components/rights.js";
import { actionsColumn } from "../components/table.js";
import { CreateGroupDialog, RightsDialog } from "../dialogs/accounts.js";
import { DeleteResourceButton } from "../dialogs/create.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";

/** @type {import("../components/table.js").Column<Group>[]} */
const COLUMNS = [
	{ title: t("Name"), className: "wrap name", cell: (it) => html`<strong>${it.name}</strong>` },
	{ title: t("Role"), cell: (it) => label(it.role) },
	{ title: t("Where"), className: "wrap main", cell: (it) => html`<${Grants} rights=${it} />` },
	actionsColumn(
		(it) => html`
			<${DialogButton} dialog=${RightsDialog} type="group" account=${it}>${t("Rights…")}<//>
			<${DeleteResourceButton}
				resource=${{ type: "group", name: it.name }}
				warning=${t("Its members lose its rights at once, on open connections too.")}
			/>
		`,
	),
];

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function GroupsPage({ query }) {
	const button = html`
		<${DialogButton} dialog=${CreateGroupDialog} className="primary">${t("New group")}<//>
	`;
	return html`
		<${ListPage}
			title=${t("Groups")}
			path="groups"
			command="group list"
			query=${query}
			button=${button}
			columns=${COLUMNS}
			keyOf=${(/** @type {Group} */ it) => it.name}
		>
			<${EmptyState} title=${t("No groups")}>
				${t(
					"Give rights to a group of LDAP, PAM or the identity provider, and its members have them.",
				)}
			<//>
		<//>
		<p class="muted">
			${t(
				"A member of several groups has the rights of each. A group can also get a role on every destination under {settings}.",
				{ settings: html`<a href="#/settings?q=directory">${t("Settings")}</a>` },
			)}
		</p>
	`;
}
