/** The form fields for a message's properties: a name, a value and a type in each row. */

import { useLayoutEffect, useRef } from "preact/hooks";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { PROPERTY_TYPES, typeOfRow } from "../lib/properties.js";
import { inputOf, Select } from "./fields.js";

/** @typedef {import("../lib/properties.js").PropertyRow} PropertyRow */

/**
 * A stored property cannot be renamed. If its type is not in PROPERTY_TYPES, it can only be
 * removed.
 * @param {{row: PropertyRow, n: number, set: (row: PropertyRow) => void, remove: () => void}} props
 * @returns {View}
 */
function Property({ row, n, set, remove }) {
	const type = typeOfRow(row);
	const editable = PROPERTY_TYPES.includes(type);
	const bind = (/** @type {"name" | "text"} */ key) => ({
		class: "mono",
		autocomplete: "off",
		spellcheck: false,
		value: row[key],
		onInput: (/** @type {Event} */ event) => set({ ...row, [key]: inputOf(event).value }),
	});
	return html`
		<div class="property">
			<input
				aria-label=${t("Name of property {n}", { n })}
				placeholder=${t("Name")}
				readonly=${Boolean(row.stored)}
				...${bind("name")}
			/>
			<${/[\r\n]/.test(row.stored?.text ?? "") ? "textarea" : "input"}
				aria-label=${t("Value of property {n}", { n })}
				placeholder=${t("Value")}
				readonly=${!editable}
				...${bind("text")}
			/>
			<${Select}
				label=${t("Type of property {n}", { n })}
				value=${type}
				options=${(editable ? PROPERTY_TYPES : [type]).map((it) => [it, it])}
				set=${(/** @type {string} */ chosen) => set({ ...row, type: chosen })}
			/>
			<button
				type="button"
				class="plain"
				aria-label=${t("Remove property {n}", { n })}
				onClick=${remove}
			>
				✕
			</button>
		</div>
	`;
}

/**
 * @param {{rows: PropertyRow[], set: (rows: PropertyRow[]) => void}} props
 * @returns {View}
 */
export function PropertyFields({ rows, set }) {
	const group = useRef(/** @type {HTMLElement | null} */ (null));
	const lastCount = useRef(rows.length);
	// Focus a row that was just added, or the Add button after a row was removed.
	useLayoutEffect(() => {
		if (rows.length === lastCount.current) return;
		const added = rows.length > lastCount.current;
		const targets = group.current?.querySelectorAll(added ? ".property > :first-child" : "button");
		/** @type {HTMLElement | undefined} */ (targets?.[targets.length - 1])?.focus();
		lastCount.current = rows.length;
	});
	return html`
		<fieldset class="field properties" ref=${group}>
			<legend>${t("Properties")}</legend>
			${rows.map(
				(row, index) => html`
					<${Property}
						row=${row}
						n=${index + 1}
						set=${(/** @type {PropertyRow} */ edited) =>
							set(rows.map((it) => (it === row ? edited : it)))}
						remove=${() => set(rows.filter((it) => it !== row))}
					/>
				`,
			)}
			<div>
				<button type="button" onClick=${() => set([...rows, { name: "", text: "" }])}>
					${t("Add a property")}
				</button>
			</div>
		</fieldset>
	`;
}
