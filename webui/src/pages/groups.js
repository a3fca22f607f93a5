/** The Groups page: the role and grants that the members of each group get. */

import { DialogButton } from "../components/dialog.js";
import { Heading } from "../components/layout.js";
import { EmptyState } from "../components/notices.js";
import { Grants } from "../components/rights.js";
import { actionsColumn, Table } from "../components/table.js";
import { CreateGroupDialog, RightsDialog } from "../dialogs/accounts.js";
import { DeleteResourceButton } from "../dialogs/create.js";
import { CsvButton } from "../dialogs/downloads.js";
import { actions } from "../lib/actions.js";
import { queryString } from "../lib/api.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { visibleName } from "../lib/names.js";

/**
 * A stored group, or one to which `setting` gives a role.
 * @typedef {Pick<Group, "name" | "role" | "grants"> & {settings_role?: Role | null, setting?:
 *     string}} Row
 */

/**
 * @param {Row} row
 * @returns {View}
 */
function roleOf({ role, settings_role: further }) {
	if (!further) return label(role);
	const note = t("Also {role}, by the settings", { role: label(further) });
	return html`
		${label(role)}
		<div><span class="badge warn">${note}</span></div>
	`;
}

/**
 * @param {Row} row
 * @returns {View}
 */
function buttonsOf(row) {
	if (row.setting) return html`<a href="#/settings?q=${row.setting}">${row.setting}</a>`;
	return html`
		<${DialogButton} dialog=${RightsDialog} type="group" account=${row}>${t("Rights…")}<//>
		<${DeleteResourceButton}
			resource=${{ type: "group", name: row.name }}
			warning=${t("Its members lose its rights at once, on open connections too.")}
		/>
	`;
}

/** @type {import("../components/table.js").Column<Row>[]} */
const COLUMNS = [
	{
		title: t("Name"),
		className: "wrap name",
		cell: (it) => html`<strong>${visibleName(it.name)}</strong>`,
	},
	{ title: t("Role"), cell: roleOf },
	{ title: t("Where"), className: "wrap main", cell: (it) => html`<${Grants} rights=${it} />` },
	actionsColumn(buttonsOf),
];

/**
 * @param {Page<Group> & SettingsGroups} page
 * @returns {Page<Row>} with the groups from the settings before the stored ones
 */
function withSettingsGroups(page) {
	const rows = page.from_settings.map((group) => ({
		...group,
		grants: null,
		setting: `directory.${group.role}_groups`,
	}));
	return { ...page, items: [...rows, ...page.items] };
}

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function GroupsPage({ query }) {
	const live = useLive(`groups${queryString({ cursor: query.cursor })}`);
	const data = live.data && !query.cursor ? withSettingsGroups(live.data) : live.data;
	return html`
		<${Heading} title=${t("Groups")}>
			<${CsvButton} action=${actions.csv("groups", "group list")} />
			<${DialogButton} dialog=${CreateGroupDialog} className="primary">${t("New group")}<//>
		<//>
		<section class="card">
			<${Table}
				live=${{ ...live, data }}
				query=${query}
				columns=${COLUMNS}
				keyOf=${(/** @type {Row} */ it) => `${it.setting ?? ""} ${it.name}`}
			>
				<${EmptyState} title=${t("No groups")}>
					${t(
						"Give rights to a group of LDAP, PAM or the identity provider, and its members have them.",
					)}
				<//>
			<//>
		</section>
		<p class="muted">
			${t(
				"A member of several groups has the rights of each. A group can also get a role on every destination under {settings}.",
				{ settings: html`<a href="#/settings?q=directory">${t("Settings")}</a>` },
			)}
		</p>
	`;
}
