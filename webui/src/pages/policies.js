/** Attributes by name pattern, most specific first. */

import { AttributeDialog } from "../dialogs/attribute.js";
import { CreatePolicyDialog, DeletePolicyDialog, POLICY_SCOPES } from "../dialogs/policy.js";
import { policyPath, queryString } from "../lib/api.js";
import { attributeText } from "../lib/attributes.js";
import { html } from "../lib/html.js";
import { useLive } from "../lib/requests.js";
import { Opener } from "../parts/dialog.js";
import { Heading } from "../parts/layout.js";
import { Empty } from "../parts/notices.js";
import { Table } from "../parts/table.js";

/**
 * @param {Policy} policy
 * @returns {View}
 */
function settingsOf({ attributes }) {
	const lines = Object.entries(attributes).map(
		([name, value]) => `${name} = ${attributeText(value) || "none"}`,
	);
	return lines.length
		? html`<code>${lines.join("\n")}</code>`
		: html`<span class="quiet">Nothing yet</span>`;
}

/**
 * @param {Policy} policy
 * @returns {View}
 */
function actionsOf({ pattern, attributes }) {
	const subject = { path: policyPath(pattern), subject: pattern, values: attributes };
	return html`<div class="row">
		<${Opener} dialog=${AttributeDialog} ...${subject}>Set an attribute…<//>
		<${Opener} dialog=${DeletePolicyDialog} pattern=${pattern}>Delete…<//>
	</div>`;
}

/** @type {import("../parts/table.js").Column<Policy>[]} */
const COLUMNS = [
	{ title: "Pattern", style: "wraps", cell: ({ pattern }) => html`<code>${pattern}</code>` },
	{ title: "For", cell: ({ type }) => POLICY_SCOPES[type] },
	{ title: "Sets", style: "wraps lines", cell: settingsOf },
	{ title: "Actions", cell: actionsOf },
];

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function PoliciesPage({ query }) {
	const live = useLive(`policies${queryString({ cursor: query.cursor })}`);
	return html`<${Heading} title="Policies">
			<${Opener} dialog=${CreatePolicyDialog} style="primary">New policy<//>
		<//>
		<section class="card">
			<${Table}
				live=${live}
				columns=${COLUMNS}
				keyOf=${(/** @type {Policy} */ policy) => policy.pattern}
				query=${query}
			>
				<${Empty} title="No policies yet">
					A policy sets attributes for every destination whose name matches its pattern.
				<//>
			<//>
		</section>`;
}
