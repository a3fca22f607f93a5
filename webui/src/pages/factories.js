/** Connection factories for JMS clients. */

import { AttributeDialog } from "../dialogs/attribute.js";
import { CreateFactoryDialog, DeleteOwner } from "../dialogs/create.js";
import { CsvButton } from "../dialogs/downloads.js";
import { actions } from "../lib/actions.js";
import { ownerPath, queryString, urlOf } from "../lib/api.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { useLive } from "../lib/requests.js";
import { Opener } from "../parts/dialog.js";
import { Heading } from "../parts/layout.js";
import { Empty } from "../parts/notices.js";
import { actionsColumn, Table } from "../parts/table.js";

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
		<${Opener} dialog=${AttributeDialog} needs="administer" owner=${owner} values=${factory}>
			${t("Set an attribute…")}
		<//>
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
	const live = useLive(`factories${queryString({ cursor: query.cursor })}`);
	return html`
		<${Heading} title=${t("Factories")}>
			<${CsvButton} action=${actions.csv("factories", "factory list")} />
			<${Opener} dialog=${CreateFactoryDialog} needs="administer" style="primary">
				${t("New factory")}
			<//>
		<//>
		<section class="card">
			<${Table}
				live=${live}
				columns=${COLUMNS}
				style="cards"
				keyOf=${(/** @type {Factory} */ it) => it.name}
				query=${query}
			>
				<${Empty} title=${t("No factories yet")}>
					${t("A factory gives JMS applications their connection settings, as a file for JNDI.")}
				<//>
			<//>
		</section>
	`;
}
