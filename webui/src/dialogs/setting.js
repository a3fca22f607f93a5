/** The dialogs that store a setting and remove its stored value. */

import { useState } from "preact/hooks";
import { Dialog } from "../components/dialog.js";
import { Field } from "../components/fields.js";
import { actions } from "../lib/actions.js";
import { useConflictCheck } from "../lib/conflicts.js";
import { html } from "../lib/html.js";
import { helpText, t } from "../lib/language.js";

/**
 * @param {string | null} value
 * @returns {View}
 */
export function settingValue(value) {
	return html`<code>${value || "–"}</code>`;
}

/**
 * Says where and when a change of a setting takes effect.
 * @param {{setting: Setting, changes?: boolean}} props `changes` is false if the effective value
 *     stays the same
 * @returns {View}
 */
function Effect({ setting: { live, shared }, changes = true }) {
	return html`
		${shared && html`<p class="muted">${t("It applies to every node of the cluster.")}</p>`}
		${changes &&
		!live &&
		html`<p class="notice warn">${t("It takes effect at the next restart.")}</p>`}
	`;
}

/**
 * In a cluster, which is where some settings are shared, the ETag covers only those.
 * @param {Setting} setting
 * @returns {(action: Action) => Promise<unknown>}
 */
function useSettingCheck(setting) {
	return useConflictCheck({
		path: "settings",
		shown: { items: [setting] },
		textsOf: (/** @type {Page<Setting>} */ { items }) =>
			Object.fromEntries(items.map((it) => [it.key, it.after_restart ?? it.value])),
		edited: [setting.key],
		isTagged: (/** @type {Page<Setting>} */ { items }) =>
			setting.shared || !items.some((it) => it.shared),
	});
}

/**
 * @param {{setting: Setting, onClose: () => void}} props
 * @returns {View}
 */
export function SettingDialog({ setting, onClose }) {
	const submit = useSettingCheck(setting);
	const present = setting.after_restart ?? setting.value;
	const [text, setText] = useState(present);
	return html`
		<${Dialog}
			title=${t("Set {key}", { key: setting.key })}
			submitLabel=${t("Save")}
			ready=${text !== present}
			action=${() => actions.changeSettings({ [setting.key]: text })}
			submit=${submit}
			onClose=${onClose}
		>
			<${Field}
				label=${t("Value")}
				options=${setting.choices?.map((word) => [word, word])}
				hint=${helpText(setting.key, setting.help)}
				value=${text}
				set=${setText}
			/>
			<p class="notice">
				${t("The value is stored, and wins over the configuration file until you reset it.")}
			</p>
			<${Effect} setting=${setting} />
		<//>
	`;
}

/**
 * @param {{setting: Setting, onClose: () => void}} props
 * @returns {View}
 */
export function ResetSettingDialog({ setting, onClose }) {
	const { key, after_reset: value } = setting;
	const submit = useSettingCheck(setting);
	return html`
		<${Dialog}
			title=${t("Reset {key}", { key })}
			submitLabel=${t("Reset")}
			action=${() => actions.resetSetting(key)}
			submit=${submit}
			onClose=${onClose}
		>
			<p>
				${value
					? t("The stored value is removed, and the setting becomes {value}.", {
							value: settingValue(value),
						})
					: t("The stored value is removed, and the setting becomes empty.")}
			</p>
			<${Effect} setting=${setting} changes=${value !== setting.value} />
		<//>
	`;
}
