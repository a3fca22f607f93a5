/** The dialogs that create, test and silence an alert. */

import { useState } from "preact/hooks";
import { Dialog } from "../components/dialog.js";
import { Choice, Field } from "../components/fields.js";
import { actions, perform } from "../lib/actions.js";
import { alertActions } from "../lib/alert_actions.js";
import { Problem } from "../lib/api.js";
import { brokerText } from "../lib/broker_text.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { checkedName } from "../lib/names.js";
import { createOnlyNew } from "./create.js";

/** @typedef {(name: string) => {value: string, set: (value: string) => void}} Bind */

const FORMATS = [
	["json", t("Webhook")],
	["slack", "Slack"],
	["teams", "Microsoft Teams"],
	["email", t("E-mail")],
];
const RULE_ATTRIBUTES = ["format", "url", "pattern", "min_depth"];
const MAIL_ATTRIBUTES = ["to", "from", "user", "password"];

/** Each length of a silence, in minutes. */
const SILENCES = [
	["15", t("15 minutes")],
	["60", t("1 hour")],
	["240", t("4 hours")],
	["1440", t("1 day")],
	["10080", t("7 days")],
];

/**
 * @param {Action} test
 * @returns {Promise<AlertTest>} rejects if the test fails, so that the dialog shows the error
 */
async function requireDelivery(test) {
	/** @type {AlertTest} */
	const result = await perform(test);
	if (!result.delivered) throw new Problem("form", brokerText(result.error));
	return result;
}

/**
 * @param {{name: string, onClose: () => void}} props
 * @returns {View}
 */
export function TestAlertDialog({ name, onClose }) {
	return html`
		<${Dialog}
			title=${t("Test {name}", { name })}
			submitLabel=${t("Test")}
			action=${() => alertActions.test(name)}
			submit=${requireDelivery}
			renderResult=${() => html`<p class="notice good">${t("The receiver took the test.")}</p>`}
			reasonHint=${false}
			onClose=${onClose}
		>
			<p>${t("It sends a test notification, even during a silence.")}</p>
		<//>
	`;
}

/**
 * @param {{name: string, onClose: () => void}} props
 * @returns {View}
 */
export function SilenceAlertDialog({ name, onClose }) {
	const [minutes, setMinutes] = useState("60");
	return html`
		<${Dialog}
			title=${t("Silence {name}", { name })}
			submitLabel=${t("Silence")}
			action=${() => alertActions.silence(name, Number(minutes))}
			onClose=${onClose}
		>
			<p>${t("It sends nothing meanwhile. What is still firing at the end is sent then.")}</p>
			<${Field} label=${t("Length")} options=${SILENCES} value=${minutes} set=${setMinutes} />
		<//>
	`;
}

/**
 * @param {{bind: Bind}} props
 * @returns {View}
 */
function MailFields({ bind }) {
	return html`
		<${Field}
			label=${t("Mail server")}
			hint=${t("Such as smtp://mail.example.com:587, or smtps://mail.example.com.")}
			required
			...${bind("url")}
		/>
		<div class="row">
			<${Field} label=${t("Recipients")} required ...${bind("to")} />
			<${Field} label=${t("Sender's address")} ...${bind("from")} />
		</div>
		<div class="row">
			<${Field} label=${t("User")} ...${bind("user")} />
			<${Field}
				label=${t("Password")}
				type="password"
				autocomplete="new-password"
				...${bind("password")}
			/>
		</div>
	`;
}

/**
 * @param {{bind: Bind, isSigned: boolean}} props
 * @returns {View}
 */
function WebhookFields({ bind, isSigned }) {
	return html`
		<${Field}
			label="URL"
			hint=${t("The webhook's URL. Only its host is shown afterwards.")}
			autocomplete="off"
			required
			...${bind("url")}
		/>
		${isSigned &&
		html`
			<${Field}
				label=${t("Signing secret")}
				type="password"
				autocomplete="new-password"
				...${bind("secret")}
			/>
		`}
	`;
}

/**
 * @param {Record<string, string>} typed
 * @returns {Record<string, string>} the values of the fields that the chosen format shows
 */
function givenOf(typed) {
	const own = { email: MAIL_ATTRIBUTES, json: ["secret"] }[typed.format] ?? [];
	const names = [...RULE_ATTRIBUTES, ...own].filter((name) => typed[name]);
	return Object.fromEntries(
		names.map((name) => [name, name === "url" ? typed.url.trim() : typed[name]]),
	);
}

/**
 * @param {{onClose: () => void}} props
 * @returns {View}
 */
export function CreateAlertDialog({ onClose }) {
	const [name, setName] = useState("");
	const [tests, setTests] = useState(true);
	const [typed, setTyped] = useState(/** @type {Record<string, string>} */ ({ format: "json" }));
	/** @type {Bind} */
	const bind = (key) => ({
		value: typed[key] ?? "",
		set: (value) => setTyped({ ...typed, [key]: value }),
	});
	const submit = async (/** @type {Action} */ action) => {
		if (tests) await requireDelivery(alertActions.test(name, givenOf(typed)));
		await createOnlyNew(action);
	};
	const creation = () =>
		actions.configure({ type: "alert", name: checkedName(name) }, "create", givenOf(typed));
	return html`
		<${Dialog}
			title=${t("New alert")}
			submitLabel=${t("Create")}
			action=${creation}
			submit=${submit}
			onClose=${onClose}
		>
			<div class="row">
				<${Field} label=${t("Name")} required value=${name} set=${setName} />
				<${Field} label=${t("Channel")} options=${FORMATS} ...${bind("format")} />
			</div>
			${typed.format === "email"
				? html`<${MailFields} bind=${bind} />`
				: html`<${WebhookFields} bind=${bind} isSigned=${typed.format === "json"} />`}
			<${Field}
				label=${t("Only these destinations")}
				hint=${t("Such as orders.>. If empty, it tells about everything that needs attention.")}
				...${bind("pattern")}
			/>
			<${Field}
				label=${t("At this depth")}
				hint=${t("If set, it tells about queues that hold this many messages, and nothing else.")}
				inputmode="numeric"
				...${bind("min_depth")}
			/>
			<${Choice} label=${t("Send a test first")} checked=${tests} set=${setTests} />
		<//>
	`;
}
