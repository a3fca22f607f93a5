/** The dialogs that create and edit an alert, which have the same fields. */

import { useState } from "preact/hooks";
import { Dialog } from "../components/dialog.js";
import { Choice, Field } from "../components/fields.js";
import { actions } from "../lib/actions.js";
import { alertActions } from "../lib/alert_actions.js";
import { resourcePath } from "../lib/api.js";
import { attributeText, changedAttributes } from "../lib/attributes.js";
import { useConflictCheck } from "../lib/conflicts.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { helpText, t } from "../lib/language.js";
import { checkedName, visibleName } from "../lib/names.js";
import { secretNames } from "../lib/secrets.js";
import { requireDelivery } from "./alert.js";
import { createOnlyNew } from "./create.js";

/** @typedef {import("../lib/conflicts.js").Texts} Texts */

/**
 * @typedef {object} Form
 * @property {Record<string, any>} stored the alert as the broker returned it; empty for a new one
 * @property {Attribute[]} attributes empty until they have arrived
 * @property {Texts} texts of all fields; a secret has one only if it is typed or removed
 * @property {(name: string, text: string | undefined) => void} set
 * @property {string[]} edited the attributes that the form will send
 * @property {() => Record<string, unknown>} changes
 */

const FORMATS = [
	["json", t("Webhook")],
	["slack", "Slack"],
	["teams", "Microsoft Teams"],
	["email", t("E-mail")],
];
const SECRETS = secretNames("alert");
const MAIL_ONLY = ["to", "from", "starttls"];

/** The labels of the attributes that few alerts need. */
const MORE_OPTIONS = {
	subjects: t("Only these kinds of subject"),
	causes: t("Only these causes"),
	min_age_ms: t("At this age (ms)"),
	for_ms: t("Wait before firing (ms)"),
	clear_ms: t("Wait before resolving (ms)"),
	group_ms: t("Wait to group (ms)"),
	timeout_ms: t("Time to answer (ms)"),
	retry_delay_ms: t("First retry after (ms)"),
	ca_file: t("Certificate authority's file"),
	starttls: "STARTTLS",
};

/**
 * @param {string} name of an attribute
 * @param {string} format
 * @returns {boolean}
 */
function suits(name, format) {
	return format === "email" ? name !== "secret" : !MAIL_ONLY.includes(name);
}

/**
 * @param {Record<string, any>} alert
 * @returns {Texts}
 */
function textsOf(alert) {
	const texts = Object.entries(alert).map(([name, value]) => [name, attributeText(value)]);
	return { ...Object.fromEntries(texts), format: alert.channel ?? "json" };
}

/**
 * @param {Record<string, any>} stored
 * @returns {Form}
 */
function useForm(stored) {
	/** @type {import("../lib/hooks.js").Live<Page<Attribute>>} */
	const schema = useLive("attributes?of=alert");
	const attributes = schema.data?.items ?? [];
	const [typed, setTyped] = useState(/** @type {import("../lib/attributes.js").Edits} */ ({}));
	const defaults = Object.fromEntries(attributes.map((it) => [it.name, it.default]));
	const before = textsOf({ ...defaults, ...stored });
	const texts = { ...before };
	for (const [name, text] of Object.entries(typed)) texts[name] = text ?? before[name];
	for (const name of SECRETS) if (typed[name] === undefined) delete texts[name];

	// The broker refuses what only another channel has use for, so that returns to its default.
	/** @type {Texts} */
	const edits = stored.name ? {} : { format: texts.format };
	for (const { name } of attributes) {
		const text = suits(name, texts.format) ? texts[name] : attributeText(defaults[name]);
		const isChanged = text !== before[name] || stored[`has_${name}`];
		if (text !== undefined && isChanged) edits[name] = name === "url" ? text.trim() : text;
	}
	return {
		stored,
		attributes,
		texts,
		set: (name, text) => setTyped({ ...typed, [name]: text }),
		edited: Object.keys(edits),
		changes: () => changedAttributes(attributes, { values: {} }, edits),
	};
}

/**
 * @param {{form: Form, name: string, label: string}} props the rest go to the Field
 * @returns {View}
 */
function AlertField({ form: { stored, texts, set }, name, ...rest }) {
	const isSecret = SECRETS.includes(name);
	return html`
		<${Field}
			placeholder=${stored[`has_${name}`] && texts[name] !== "" ? t("Unchanged") : undefined}
			value=${texts[name] ?? ""}
			set=${(/** @type {string} */ text) => set(name, isSecret && !text ? undefined : text)}
			...${rest}
		/>
	`;
}

/**
 * @param {{form: Form, name: string, label: string, removal: string}} props
 * @returns {View}
 */
function SecretField({ removal, ...props }) {
	const { form, name } = props;
	return html`
		<${AlertField} type="password" autocomplete="new-password" ...${props} />
		${form.stored[`has_${name}`] &&
		html`
			<${Choice}
				label=${removal}
				checked=${form.texts[name] === ""}
				set=${(/** @type {boolean} */ checked) => form.set(name, checked ? "" : undefined)}
			/>
		`}
	`;
}

/**
 * @param {{form: Form}} props
 * @returns {View}
 */
function LoginFields({ form }) {
	return html`
		<${AlertField} form=${form} name="user" label=${t("User")} />
		<${SecretField}
			form=${form}
			name="password"
			label=${t("Password")}
			removal=${t("Use no password")}
		/>
	`;
}

/**
 * @param {{form: Form}} props
 * @returns {View}
 */
function ChannelFields({ form }) {
	const { stored, texts } = form;
	const isMail = texts.format === "email";
	const keepsUrl = stored.has_url && isMail === (stored.channel === "email");
	const url = { form, name: "url", required: !keepsUrl };
	if (isMail) {
		return html`
			<${AlertField}
				label=${t("Mail server")}
				hint=${t("Such as smtp://mail.example.com:587, or smtps://mail.example.com.")}
				...${url}
			/>
			<${AlertField} form=${form} name="to" label=${t("Recipients")} required />
			<${AlertField} form=${form} name="from" label=${t("Sender's address")} />
			<${LoginFields} form=${form} />
		`;
	}
	return html`
		<${AlertField}
			label="URL"
			hint=${t("The webhook's URL. Only its host is shown afterwards.")}
			...${url}
		/>
		${(texts.format === "json" || stored.has_secret || texts.secret) &&
		html`
			<${SecretField}
				form=${form}
				name="secret"
				label=${t("Signing secret")}
				removal=${t("Use no secret")}
			/>
		`}
	`;
}

/**
 * @param {{form: Form}} props
 * @returns {View}
 */
function MoreOptions({ form }) {
	const { attributes, texts } = form;
	const fields = Object.entries(MORE_OPTIONS).map(([name, label]) => {
		const attribute = attributes.find((it) => it.name === name);
		if (!attribute || !suits(name, texts.format)) return null;
		return html`
			<${AlertField}
				form=${form}
				name=${name}
				label=${label}
				hint=${helpText(`alert.${name}`, attribute.help)}
				options=${attribute.choices?.map((word) => [word, word])}
			/>
		`;
	});
	return html`
		<details>
			<summary>${t("More options")}</summary>
			<div class="stack">
				${fields}${texts.format !== "email" && html`<${LoginFields} form=${form} />`}
			</div>
		</details>
	`;
}

/**
 * @param {{form: Form, children?: View}} props the children go beside the channel
 * @returns {View}
 */
function AlertFields({ form, children }) {
	return html`
		<div class="row">
			${children}
			<${AlertField} form=${form} name="format" label=${t("Channel")} options=${FORMATS} />
		</div>
		<${ChannelFields} form=${form} />
		<${AlertField}
			form=${form}
			name="pattern"
			label=${t("Only these destinations")}
			hint=${t("Such as orders.>. If empty, it tells about everything that needs attention.")}
		/>
		<${AlertField}
			form=${form}
			name="min_depth"
			label=${t("At this depth")}
			hint=${t("If set, it tells about queues that hold this many messages, and nothing else.")}
			inputmode="numeric"
		/>
		<${MoreOptions} form=${form} />
	`;
}

/**
 * @param {{onClose: () => void}} props
 * @returns {View}
 */
export function CreateAlertDialog({ onClose }) {
	const [name, setName] = useState("");
	const [tests, setTests] = useState(true);
	const form = useForm({});
	const submit = async (/** @type {Action} */ action) => {
		if (tests) await requireDelivery(alertActions.test(name, form.changes()));
		await createOnlyNew(action);
	};
	const creation = () =>
		actions.configure({ type: "alert", name: checkedName(name) }, "create", form.changes());
	return html`
		<${Dialog}
			title=${t("New alert")}
			submitLabel=${t("Create")}
			ready=${form.attributes.length > 0}
			action=${creation}
			submit=${submit}
			onClose=${onClose}
		>
			<${AlertFields} form=${form}>
				<${Field} label=${t("Name")} required value=${name} set=${setName} />
			<//>
			<${Choice} label=${t("Send a test first")} checked=${tests} set=${setTests} />
		<//>
	`;
}

/**
 * Sends only the attributes that were changed.
 * @param {{alert: Alert, onClose: () => void}} props
 * @returns {View}
 */
export function EditAlertDialog({ alert, onClose }) {
	/** @type {ResourceRef} */
	const resource = { type: "alert", name: alert.name };
	const form = useForm(alert);
	const { edited } = form;
	const submit = useConflictCheck({ path: resourcePath(resource), shown: alert, textsOf, edited });
	return html`
		<${Dialog}
			title=${t("Edit {name}", { name: visibleName(alert.name) })}
			submitLabel=${t("Save")}
			ready=${edited.length > 0}
			action=${() => (edited.length ? actions.configure(resource, "set", form.changes()) : null)}
			submit=${submit}
			onClose=${onClose}
		>
			<${AlertFields} form=${form} />
		<//>
	`;
}
