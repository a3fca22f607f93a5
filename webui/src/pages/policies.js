/** The Policies page: attributes by name pattern, most specific first. */

import { AttributeDialog } from "../dialogs/attribute.js";
import { CreatePolicyDialog, DeleteOwner, POLICY_SCOPES } from "../dialogs/create.js";
import { attributeText } from "../lib/attributes.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { visibleName } from "../lib/names.js";
import { Opener } from "../parts/dialog.js";
import { ListPage } from "../parts/list_page.js";
import { Empty } from "../parts/notices.js";
import { actionsColumn } from "../parts/table.js";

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
		: html`<span class="quiet">${t("Nothing yet")}</span>`;
}

/**
 * @param {Policy} policy
 * @returns {View}
 */
function buttonsOf({ pattern }) {
	const owner = { type: "policy", name: pattern };
	return html`
		<${Opener} dialog=${AttributeDialog} needs="administer" owner=${owner}>${t("Edit…")}<//>
		<${DeleteOwner}
			owner=${owner}
			warning=${t(
				"Its destinations fall back on other policies and the defaults. No message is removed.",
			)}
		/>
	`;
}

/** @type {import("../parts/table.js").Column<Policy>[]} */
const COLUMNS = [
	{
		title: t("Pattern"),
		style: "wraps name",
		cell: ({ pattern }) => html`<code>${visibleName(pattern)}</code>`,
	},
	{ title: t("For"), cell: ({ type }) => POLICY_SCOPES[type] },
	{ title: t("Attributes"), style: "wraps lines most", cell: settingsOf },
	actionsColumn(buttonsOf),
];

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function PoliciesPage({ query }) {
	const button = html`
		<${Opener} dialog=${CreatePolicyDialog} needs="administer" style="primary">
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
			<${Empty} title=${t("No policies yet")}>
				${t("A policy sets attributes for every destination whose name matches its pattern.")}
			<//>
		<//>
	`;
}
