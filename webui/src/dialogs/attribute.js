/** Changes one attribute of a destination or a policy. */

import { useState } from "preact/hooks";
import { call } from "../lib/api.js";
import { attributeText, attributeValue } from "../lib/attributes.js";
import { html } from "../lib/html.js";
import { useLive } from "../lib/requests.js";
import { Dialog } from "../parts/dialog.js";
import { Choice, Field } from "../parts/fields.js";

/** @type {Record<string, string>} */
const SPELLINGS = {
	bytes: "Such as 500MiB.",
	forwards: "One on each line, such as: east WHERE region = 'east'",
};

/**
 * @param {{attribute: Attribute, text: string, set: (text: string) => void}} props
 * @returns {View}
 */
function ValueField({ attribute: { type, choices, nullable, help }, text, set }) {
	const words = type === "boolean" ? ["true", "false"] : choices;
	return html`<${Field}
		label="Value"
		tag=${type === "forwards" ? "textarea" : "input"}
		options=${words?.map((word) => [word, word])}
		hint=${[help.replaceAll("`", ""), SPELLINGS[type]].filter(Boolean).join(" ")}
		placeholder=${nullable ? "None" : null}
		required=${!nullable}
		value=${text}
		set=${set}
	/>`;
}

/**
 * @param {{path: string, subject: string, values: Attributes, name?: string,
 *     onClose: () => void}} props without `name`, the user picks the attribute
 * @returns {View}
 */
export function AttributeDialog({ path, subject, values, name: given, onClose }) {
	/** @type {{data?: Page<Attribute>}} */
	const { data: known } = useLive("attributes");
	const [name, setName] = useState(given ?? "max_messages");
	const [typed, setTyped] = useState(/** @type {Record<string, string>} */ ({}));
	const [inherit, setInherit] = useState(false);
	const attribute = known?.items.find((item) => item.name === name);
	const text = typed[name] ?? attributeText(name in values ? values[name] : attribute?.default);
	const submit = () =>
		call("PATCH", path, {
			body: inherit ? { inherit: [name] } : { [name]: attributeValue(attribute?.type, text) },
		});

	return html`<${Dialog}
		title="Set ${given ?? "an attribute"} of ${subject}"
		verb="Save"
		ready=${Boolean(attribute)}
		submit=${submit}
		onClose=${onClose}
	>
		${!given &&
		html`<${Field}
			label="Attribute"
			options=${known?.items.map((item) => [item.name, item.name]) ?? []}
			value=${name}
			set=${setName}
		/>`}
		${attribute &&
		!inherit &&
		html`<${ValueField}
			attribute=${attribute}
			text=${text}
			set=${(/** @type {string} */ value) => setTyped({ ...typed, [name]: value })}
		/>`}
		<${Choice}
			label="Inherit it"
			hint="Use the most specific policy that sets it, or else the default."
			checked=${inherit}
			set=${setInherit}
		/>
	<//>`;
}
