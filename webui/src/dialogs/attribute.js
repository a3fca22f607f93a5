/** The dialog that edits the attributes of a destination, policy, factory or bridge. */

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Dialog } from "../components/dialog.js";
import { Choice, Field, inputOf } from "../components/fields.js";
import { ProblemNotice } from "../components/notices.js";
import { actions } from "../lib/actions.js";
import { resourcePath } from "../lib/api.js";
import { appliesTo, attributeText, changedAttributes, SECRET } from "../lib/attributes.js";
import { useConflictCheck } from "../lib/conflicts.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { helpText, t } from "../lib/language.js";
import { visibleName } from "../lib/names.js";
import { POLICY_SCOPES } from "./create.js";

/** @typedef {import("../lib/attributes.js").Stored} Stored */
/** @typedef {import("../lib/attributes.js").Edits} Edits */

/**
 * @typedef {object} RowProps
 * @property {Attribute} attribute
 * @property {string} hint
 * @property {Stored} stored
 * @property {Edits[string]} edit
 * @property {(edit: Edits[string]) => void} set
 */

/** @type {Record<string, string>} */
const FORMAT_HINTS = {
	bytes: t("Such as 500MiB."),
	forwards: t("One on each line, such as: east WHERE region = 'east'"),
};

/**
 * @param {ResourceRef} resource
 * @param {any} response the resource, as a GET returns it
 * @returns {Stored}
 */
function storedIn({ type }, response) {
	if (["factory", "bridge"].includes(type)) return { values: response };
	const { attributes: values, attribute_sources: sources } = response;
	const isOwn = (/** @type {string} */ name) => !sources || sources[name] === "destination";
	return { values, own: Object.keys(values).filter(isOwn) };
}

/**
 * @param {ResourceRef} resource
 * @param {Attribute[]} attributes
 * @param {any} response the resource, as a GET returns it
 * @returns {Record<string, string>} what the resource sets itself, and a policy's `type`
 */
function ownTexts(resource, attributes, response) {
	const { values, own } = storedIn(resource, response);
	const textOf = (/** @type {string} */ name) =>
		own && !own.includes(name) ? t("Inherited") : attributeText(values[name]);
	const texts = Object.fromEntries(attributes.map(({ name }) => [name, textOf(name)]));
	return { type: response.type, ...texts };
}

/**
 * @param {{attribute: Attribute, hint: string, text: string | undefined, set: (text: string) =>
 *     void}} props `text` is undefined for an inherited value that is not known
 * @returns {View}
 */
function ValueField({ attribute, hint, text, set }) {
	const { name, type, choices, nullable } = attribute;
	const words = type === "boolean" ? ["true", "false"] : choices;
	const blank = text === undefined ? t("Inherited") : nullable ? t("none") : t("Default");
	const choosable = words && (nullable || text === undefined ? ["", ...words] : words);
	return html`
		<${Field}
			label=${name}
			name=${name}
			tag=${type === "forwards" || text?.includes("\n") ? "textarea" : "input"}
			options=${choosable?.map((word) => [word, word || blank])}
			hint=${`${hint} ${FORMAT_HINTS[type] ?? ""}`}
			placeholder=${words ? undefined : blank}
			value=${text ?? ""}
			set=${set}
		/>
	`;
}

/**
 * @param {RowProps} props
 * @returns {View}
 */
function AttributeRow({ attribute, hint, stored: { values, own }, edit, set }) {
	const { name } = attribute;
	const before = name in values ? attributeText(values[name]) : undefined;
	const wasInherited = Boolean(own && !own.includes(name));
	const inherits = edit === undefined ? wasInherited : edit === null;
	const inherit = (/** @type {Event} */ event) => {
		const { checked } = inputOf(event);
		if (checked === wasInherited) set(undefined);
		else set(checked ? null : (before ?? attributeText(attribute.default)));
	};
	return html`
		<div class="row attribute">
			<${ValueField}
				attribute=${attribute}
				hint=${hint}
				text=${edit === null ? undefined : (edit ?? before)}
				set=${(/** @type {string} */ text) => set(text === before ? undefined : text)}
			/>
			${own &&
			html`
				<label class="row">
					<input
						type="checkbox"
						aria-label=${t("Inherit {name}", { name })}
						checked=${inherits}
						onChange=${inherit}
					/>
					${t("Inherit")}
				</label>
			`}
		</div>
	`;
}

/**
 * The broker never returns a password, so an empty field leaves it unchanged.
 * @param {RowProps} props
 * @returns {View}
 */
function SecretRow({ attribute: { name }, hint, stored: { values }, edit, set }) {
	const isStored = Boolean(values[`has_${name}`]);
	return html`
		<${Field}
			label=${name}
			name=${name}
			type="password"
			autocomplete="new-password"
			hint=${hint}
			placeholder=${isStored && edit !== "" ? t("Unchanged") : t("none")}
			value=${edit ?? ""}
			set=${(/** @type {string} */ text) => set(text || undefined)}
		/>
		<${Choice}
			label=${t("Use no password")}
			checked=${edit === ""}
			set=${(/** @type {boolean} */ checked) => set(checked ? "" : undefined)}
		/>
	`;
}

/**
 * Fetches the resource's attributes, and sends only the ones that were changed.
 * @param {{resource: ResourceRef, name?: string, proposed?: Record<string, string>, warn?:
 *     (edits: Edits) => View, onClose: () => void}} props `name` is the attribute to focus,
 *     `proposed` holds initial edits, and `warn` renders warnings about the edits
 * @returns {View}
 */
export function AttributeDialog({ resource, name: first, proposed = {}, warn, onClose }) {
	const of = ["factory", "bridge"].includes(resource.type) ? resource.type : "destination";
	/** @type {import("../lib/hooks.js").Live<Page<Attribute>>} */
	const schema = useLive(`attributes?of=${of}`);
	/** @type {import("../lib/hooks.js").Live<{type: string}>} */
	const current = useLive(resourcePath(resource));
	const [edits, setEdits] = useState(/** @type {Edits} */ (proposed));
	const [scope, setScope] = useState("");
	const fields = useRef(/** @type {HTMLElement | null} */ (null));
	const stored = schema.data && current.data && storedIn(resource, current.data);
	const attributes = schema.data?.items.filter(({ name }) => appliesTo(name, resource.type)) ?? [];
	const changesScope = Boolean(scope) && scope !== current.data?.type;
	const changes = () => ({
		...(changesScope && { type: scope }),
		...(stored && changedAttributes(attributes, stored, edits)),
	});
	const edited = Object.keys(edits).filter((name) => edits[name] !== undefined);
	const ready = changesScope || edited.length > 0;
	const submit = useConflictCheck({
		path: resourcePath(resource),
		shown: stored && current.data,
		textsOf: (response) => ownTexts(resource, attributes, response),
		edited: changesScope ? ["type", ...edited] : edited,
	});
	useLayoutEffect(() => {
		const field = fields.current?.querySelector(first ? `[name=${first}]` : "[name]");
		/** @type {HTMLElement | undefined} */ (field)?.focus();
	}, [Boolean(stored)]);

	const row = (/** @type {Attribute} */ attribute) => html`
		<${attribute.name === SECRET ? SecretRow : AttributeRow}
			attribute=${attribute}
			hint=${helpText(`${of}.${attribute.name}`, attribute.help)}
			stored=${stored}
			edit=${edits[attribute.name]}
			set=${(/** @type {Edits[string]} */ edit) => setEdits({ ...edits, [attribute.name]: edit })}
		/>
	`;
	return html`
		<${Dialog}
			title=${t("Edit {name}", { name: visibleName(resource.name) })}
			submitLabel=${t("Save")}
			ready=${ready && Boolean(stored)}
			action=${() => (ready ? actions.configure(resource, "set", changes()) : null)}
			submit=${submit}
			onClose=${onClose}
		>
			<${ProblemNotice} problem=${schema.problem ?? current.problem} />
			${stored &&
			html`
				<div class="stack" ref=${fields}>
					${resource.type === "policy" &&
					html`
						<${Field}
							label=${t("For")}
							name="type"
							options=${Object.entries(POLICY_SCOPES)}
							value=${scope || current.data?.type}
							set=${setScope}
						/>
					`}
					${stored.own &&
					html`
						<p class="muted">
							${t("What is inherited comes from the most specific policy, or else the default.")}
						</p>
					`}
					${attributes.map(row)}${warn?.(edits)}
				</div>
			`}
		<//>
	`;
}
