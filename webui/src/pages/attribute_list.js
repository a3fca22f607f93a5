/** The Attributes tab of a destination: each value, and where it comes from. */

import { DialogButton } from "../components/dialog.js";
import { actionsColumn, Table } from "../components/table.js";
import { AttributeDialog } from "../dialogs/attribute.js";
import { appliesTo, attributeText } from "../lib/attributes.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";

/**
 * @param {string} source
 * @returns {View}
 */
function sourceOf(source) {
	const [, pattern] = source.split(/^policy /);
	if (pattern) {
		return html`
			<a href="#/policies">
				${label("policy")}${" "}
				<code>${pattern}</code>
			</a>
		`;
	}
	return source === "default"
		? html`<span class="muted">${t("Default")}</span>`
		: t("Its own");
}

/**
 * @param {{destination: DestinationRef, status: DestinationStatus}} props
 * @returns {View}
 */
export function AttributeList({
	destination,
	status: { attributes: values = {}, attribute_sources: sources = {} },
}) {
	const names = Object.keys(values).filter((name) => appliesTo(name, destination.type));
	/** @type {import("../components/table.js").Column<string>[]} */
	const columns = [
		{
			title: t("Attribute"),
			cell: (name) => html`<code>${name}</code>`,
		},
		{
			title: t("Value"),
			className: "wrap pre-line",
			cell: (name) => attributeText(values[name]) || t("none"),
		},
		{ title: t("Comes from"), cell: (name) => sourceOf(sources[name]) },
		actionsColumn(
			(name) => html`
				<${DialogButton}
					dialog=${AttributeDialog}
					className="plain"
					resource=${destination}
					name=${name}
				>
					${t("Change…")}
				<//>
			`,
		),
	];
	return html`
		<div class="card">
			<${Table} live=${{ data: { items: names } }} columns=${columns} keyOf=${String} />
		</div>
	`;
}
