/** Changes one attribute of a destination, a policy, a factory or a bridge, or one setting. */

import { useState } from "preact/hooks";
import { actions } from "../lib/actions.js";
import { attributeText, attributeValue } from "../lib/attributes.js";
import { html } from "../lib/html.js";
import { helpText, t } from "../lib/language.js";
import { useLive } from "../lib/requests.js";
import { Dialog } from "../parts/dialog.js";
import { Choice, Field } from "../parts/fields.js";

/** @type {Record<string, string>} */
const SPELLINGS = {
	bytes: t("Such as 500MiB."),
	forwards: t("One on each line, such as: east WHERE region = 'east'"),
};

/**
 * @param {{attribute: Attribute, hint: string, text: string, set: (text: string) => void}} props
 * @returns {View}
 */
function ValueField({ attribute: { name, type, choices, nullable }, hint, text, set }) {
	const words = type === "boolean" ? ["true", "false", ...(nullable ? [""] : [])] : choices;
	return html`
		<${Field}
			label=${t("Value")}
			tag=${type === "forwards" ? "textarea" : "input"}
			type=${name === "password" ? "password" : undefined}
			options=${words?.map((word) => [word, word || t("none")])}
			hint=${`${hint} ${SPELLINGS[type] ?? ""}`}
			placeholder=${nullable ? t("none") : null}
			required=${!nullable}
			value=${text}
			set=${set}
		/>
	`;
}

/**
 * @param {{owner: Owner, values: Attributes, name?: string, onClose: () => void}} props without
 *     `name`, the user picks the attribute
 * @returns {View}
 */
export function AttributeDialog({ owner, values, name: given, onClose }) {
	const of = ["factory", "bridge"].includes(owner.type) ? owner.type : "destination";
	/** @type {{data?: Page<Attribute>}} */
	const { data: known } = useLive(`attributes?of=${of}`);
	const [chosen, setChosen] = useState(given);
	const [typed, setTyped] = useState(/** @type {Record<string, string>} */ ({}));
	const [inherit, setInherit] = useState(false);
	const name = chosen ?? known?.items[0].name ?? "";
	const attribute = known?.items.find((item) => item.name === name);
	const text = typed[name] ?? attributeText(name in values ? values[name] : attribute?.default);
	const action = () =>
		actions.configure(
			owner,
			"set",
			inherit ? { inherit: [name] } : { [name]: attributeValue(attribute?.type, text) },
		);
	const title = given
		? t("Set {attribute} of {name}", { attribute: given, name: owner.name })
		: t("Set an attribute of {name}", { name: owner.name });

	return html`
		<${Dialog}
			title=${title}
			verb=${t("Save")}
			ready=${Boolean(attribute)}
			action=${action}
			onClose=${onClose}
		>
			${!given &&
			html`
				<${Field}
					label=${t("Attribute")}
					options=${known?.items.map((item) => [item.name, item.name]) ?? []}
					value=${name}
					set=${setChosen}
				/>
			`}
			${attribute &&
			!inherit &&
			html`
				<${ValueField}
					attribute=${attribute}
					hint=${helpText(`${of}.${name}`, attribute.help)}
					text=${text}
					set=${(/** @type {string} */ value) => setTyped({ ...typed, [name]: value })}
				/>
			`}
			<${Choice}
				label=${t("Inherit it")}
				hint=${t("Use the most specific policy that sets it, or else the default.")}
				checked=${inherit}
				set=${setInherit}
			/>
		<//>
	`;
}

/**
 * @param {{setting: Setting, onClose: () => void}} props
 * @returns {View}
 */
export function SettingDialog({ setting, onClose }) {
	const [text, setText] = useState(setting.value);
	return html`
		<${Dialog}
			title=${t("Set {key}", { key: setting.key })}
			verb=${t("Save")}
			action=${() => actions.changeSettings({ [setting.key]: text })}
			onClose=${onClose}
		>
			<${ValueField}
				attribute=${{ ...setting, nullable: true }}
				hint=${helpText(setting.key, setting.help)}
				text=${text}
				set=${setText}
			/>
			<p class="notice">
				${t("It lasts until the next start or reload. To keep it, put it in the file too.")}
			</p>
		<//>
	`;
}
