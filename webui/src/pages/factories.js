/** The Factories page: connection factories for JMS clients. */

import { AttributeDialog } from "../dialogs/attribute.js";
import { CreateFactoryDialog, DeleteOwner } from "../dialogs/create.js";
import { ownerPath, urlOf } from "../lib/api.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { Opener } from "../parts/dialog.js";
import { ListPage } from "../parts/list_page.js";
import { Empty } from "../parts/notices.js";
import { actionsColumn } from "../parts/table.js";

/**
 * @param {Factory} factory
 * @returns {View}
 */
function buttonsOf(factory) {
	const owner = { type: "factory", name: factory.name };
	return html`
		<a
			class="button"
			href=${urlOf(ownerPath(owner, "/jndi.properties"))}
			download="jndi.properties"
		>
			jndi.properties
		</a>
		<${Opener} dialog=${AttributeDialog} needs="administer" owner=${owner}>${t("Edit…")}<//>
		<${DeleteOwner}
			owner=${owner}
			warning=${t("Applications that have its settings already go on working.")}
		/>
	`;
}

/** @type {import("../parts/table.js").Column<Factory>[]} */
const COLUMNS = [
	{
		title: t("Name"),
		style: "wraps name",
		cell: (it) => html`
			<strong>${it.name}</strong>
			${" "}${it.xa && html`<span class="badge info">XA</span>`}
			<div class="quiet">${it.client_id}</div>
		`,
	},
	{
		title: "URL",
		style: "wraps most",
		cell: (it) => html`<code>${it.url}</code>`,
	},
	actionsColumn(buttonsOf),
];

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function FactoriesPage({ query }) {
	const button = html`
		<${Opener} dialog=${CreateFactoryDialog} needs="administer" style="primary">
			${t("New factory")}
		<//>
	`;
	return html`
		<${ListPage}
			title=${t("Factories")}
			path="factories"
			command="factory list"
			query=${query}
			button=${button}
			columns=${COLUMNS}
			keyOf=${(/** @type {Factory} */ it) => it.name}
		>
			<${Empty} title=${t("No factories yet")}>
				${t("A factory gives JMS applications their connection settings, as a file for JNDI.")}
			<//>
		<//>
	`;
}
