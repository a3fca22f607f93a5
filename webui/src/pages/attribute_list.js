/** A destination's attributes, and where each comes from. */

import { AttributeDialog } from "../dialogs/attribute.js";
import { placePath } from "../lib/api.js";
import { attributeText } from "../lib/attributes.js";
import { label } from "../lib/format.js";
import { html } from "../lib/html.js";
import { Opener } from "../parts/dialog.js";
import { Table } from "../parts/table.js";

/** @type {Record<string, string>} */
const ONLY_FOR = { ordered: "queue", forward_to: "topic" };

/**
 * @param {string} source
 * @returns {View}
 */
function sourceOf(source) {
	const [, pattern] = source.split(/^policy /);
	if (pattern) return html`<a href="#/policies">Policy <code>${pattern}</code></a>`;
	return source === "default" ? html`<span class="quiet">Default</span>` : label(source);
}

/**
 * @param {{place: Place, values: Attributes, sources: Record<string, string>}} props
 * @returns {View}
 */
export function AttributeList({ place, values, sources }) {
	const names = Object.keys(values).filter((name) => (ONLY_FOR[name] ?? place.type) === place.type);
	const subject = { path: placePath(place), subject: place.name, values };
	/** @type {import("../parts/table.js").Column<string>[]} */
	const columns = [
		{ title: "Attribute", cell: (name) => html`<code>${name}</code>` },
		{ title: "Value", style: "wraps lines", cell: (name) => attributeText(values[name]) || "none" },
		{ title: "From", cell: (name) => sourceOf(sources[name]) },
		{
			title: "Action",
			cell: (name) =>
				html`<${Opener} dialog=${AttributeDialog} style="plain" name=${name} ...${subject}>
					Change…
				<//>`,
		},
	];
	return html`<details>
		<summary>Attributes</summary>
		<div class="card">
			<${Table} live=${{ data: { items: names } }} columns=${columns} keyOf=${String} query=${{}} />
		</div>
	</details>`;
}
