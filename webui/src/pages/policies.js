/** The Policies page: attributes by name pattern, most specific first. */

import { DialogButton } from "../components/dialog.js";
import { ListPage } from "../components/list_page.js";
import { EmptyState } from "../components/notices.js";
import { actionsColumn } from "../components/table.js";
import { AttributeDialog } from "../dialogs/attribute.js";
import { CreatePolicyDialog, DeleteResourceButton, POLICY_SCOPES } from "../dialogs/create.js";
import { attributeText } from "../lib/attributes.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { visibleName } from "../lib/names.js";

/**
 * @param {Policy} policy
 * @returns {View}
 */
function settingsOf({ attributes }) {
	const lines = Object.entries(attributes).map(
		([name, value]) => `${name} = ${attributeText(value) || t("none")}`,
	);
	return lines.length
		? html`<code>${lines.join("\n")}</code>`
		: html`<span class="muted">${t("Nothing yet")}</span>`;
}

/**
 * @param {Policy} policy
 * @returns {View}
 */
function buttonsOf({ pattern }) {
	const resource = { type: "policy", name: pattern };
	return html`
		<${DialogButton} dialog=${AttributeDialog} needs="administer" resource=${resource}>
			${t("Edit…")}
		<//>
		<${DeleteResourceButton}
			resource=${resource}
			warning=${t(
				"Its destinations fall back on other policies and the defaults. No message is removed.",
			)}
		/>
	`;
}

/** @type {import("../components/table.js").Column<Policy>[]} */
const COLUMNS = [
	{
		title: t("Pattern"),
		className: "wrap name",
		cell: ({ pattern }) => html`<code>${visibleName(pattern)}</code>`,
	},
	{ title: t("For"), cell: ({ type }) => POLICY_SCOPES[type] },
	{ title: t("Attributes"), className: "wrap pre-line main", cell: settingsOf },
	actionsColumn(buttonsOf),
];

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function PoliciesPage({ query }) {
	const button = html`
		<${DialogButton} dialog=${CreatePolicyDialog} needs="administer" className="primary">
			${t("New policy")}
		<//>
	`;
	return html`
		<${ListPage}
			title=${t("Policies")}
			path="policies"
			command="policy list"
			query=${query}
			button=${button}
			columns=${COLUMNS}
			keyOf=${(/** @type {Policy} */ it) => it.pattern}
		>
			<${EmptyState} title=${t("No policies yet")}>
				${t("A policy sets attributes for every destination whose name matches its pattern.")}
			<//>
		<//>
	`;
}
