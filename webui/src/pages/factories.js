/** The Factories page: connection factories for JMS clients. */

import { DialogButton } from "../components/dialog.js";
import { ListPage } from "../components/list_page.js";
import { EmptyState } from "../components/notices.js";
import { actionsColumn } from "../components/table.js";
import { AttributeDialog } from "../dialogs/attribute.js";
import { CreateFactoryDialog, DeleteResourceButton } from "../dialogs/create.js";
import { resourcePath, urlOf } from "../lib/api.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { visibleName } from "../lib/names.js";

/**
 * @param {Factory} factory
 * @returns {View}
 */
function buttonsOf(factory) {
	const resource = { type: "factory", name: factory.name };
	return html`
		<a
			class="button"
			href=${urlOf(resourcePath(resource, "/jndi.properties"))}
			download="jndi.properties"
		>
			jndi.properties
		</a>
		<${DialogButton} dialog=${AttributeDialog} needs="administer" resource=${resource}>
			${t("Edit…")}
		<//>
		<${DeleteResourceButton}
			resource=${resource}
			warning=${t("Applications that have its settings already go on working.")}
		/>
	`;
}

/** @type {import("../components/table.js").Column<Factory>[]} */
const COLUMNS = [
	{
		title: t("Name"),
		className: "wrap name",
		cell: (it) => html`
			<strong>${visibleName(it.name)}</strong>
			${" "}${it.xa && html`<span class="badge info">XA</span>`}
			<div class="muted">${it.client_id}</div>
		`,
	},
	{
		title: "URL",
		className: "wrap main",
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
		<${DialogButton} dialog=${CreateFactoryDialog} needs="administer" className="primary">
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
			<${EmptyState} title=${t("No factories yet")}>
				${t("A factory gives JMS applications their connection settings, as a file for JNDI.")}
			<//>
		<//>
	`;
}
