/** Attributes by name pattern, most specific first. */

import { AttributeDialog } from "../dialogs/attribute.js";
import { CreatePolicyDialog, DeleteOwner, POLICY_SCOPES } from "../dialogs/create.js";
import { CsvButton } from "../dialogs/downloads.js";
import { actions } from "../lib/actions.js";
import { queryString } from "../lib/api.js";
import { attributeText } from "../lib/attributes.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { useLive } from "../lib/requests.js";
import { Opener } from "../parts/dialog.js";
import { Heading } from "../parts/layout.js";
import { Empty } from "../parts/notices.js";
import { actionsColumn, Table } from "../parts/table.js";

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
function buttonsOf({ pattern, attributes }) {
	const owner = { type: "policy", name: pattern };
	return html`
		<${Opener} dialog=${AttributeDialog} needs="administer" owner=${owner} values=${attributes}>
			${t("Set an attribute…")}
		<//>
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
		cell: ({ pattern }) => html`<code>${pattern}</code>`,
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
	const live = useLive(`policies${queryString({ cursor: query.cursor })}`);
	return html`
		<${Heading} title=${t("Policies")}>
			<${CsvButton} action=${actions.csv("policies", "policy list")} />
			<${Opener} dialog=${CreatePolicyDialog} needs="administer" style="primary">
				${t("New policy")}
			<//>
		<//>
		<section class="card">
			<${Table}
				live=${live}
				columns=${COLUMNS}
				keyOf=${(/** @type {Policy} */ policy) => policy.pattern}
				query=${query}
			>
				<${Empty} title=${t("No policies yet")}>
					${t("A policy sets attributes for every destination whose name matches its pattern.")}
				<//>
			<//>
		</section>
	`;
}
