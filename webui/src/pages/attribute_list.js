/** The Attributes tab of a destination: each value, and where it comes from. */

import { AttributeDialog } from "../dialogs/attribute.js";
import { appliesTo, attributeText } from "../lib/attributes.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { Opener } from "../parts/dialog.js";
import { actionsColumn, Table } from "../parts/table.js";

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
		? html`<span class="quiet">${t("Default")}</span>`
		: t("Its own");
}

/**
 * @param {{place: DestinationRef, holder: DestinationStatus}} props
 * @returns {View}
 */
export function AttributeList({
	place,
	holder: { attributes: values = {}, attribute_sources: sources = {} },
}) {
	const names = Object.keys(values).filter((name) => appliesTo(name, place.type));
	/** @type {import("../parts/table.js").Column<string>[]} */
	const columns = [
		{
			title: t("Attribute"),
			cell: (name) => html`<code>${name}</code>`,
		},
		{
			title: t("Value"),
			style: "wraps lines",
			cell: (name) => attributeText(values[name]) || t("none"),
		},
		{ title: t("Comes from"), cell: (name) => sourceOf(sources[name]) },
		actionsColumn(
			(name) => html`
				<${Opener} dialog=${AttributeDialog} style="plain" owner=${place} name=${name}>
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
