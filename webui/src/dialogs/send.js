/** The dialogs that send a message and edit a stored one. */

import { useState } from "preact/hooks";
import { Dialog } from "../components/dialog.js";
import { Choice, Field, PRIORITIES } from "../components/fields.js";
import { PropertyFields } from "../components/property_fields.js";
import { perform } from "../lib/actions.js";
import {
	editableText,
	labelledCharset,
	SHOWN_BODY_BYTES,
	withLineBreaksOf,
	xmlCharset,
} from "../lib/bodies.js";
import { destinationName, size } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { messageActions } from "../lib/message_actions.js";
import { changedProperties, propertyRows } from "../lib/properties.js";
import { destinationUrl } from "../lib/route.js";

/** @typedef {import("../lib/properties.js").PropertyRow} PropertyRow */
/** @typedef {{priority: string, correlation_id: string, content_type: string}} TypedHeaders */

/** @type {TypedHeaders} */
const USUAL_HEADERS = { priority: "4", correlation_id: "", content_type: "" };

/**
 * @param {TypedHeaders} before
 * @param {TypedHeaders} after
 * @returns {MessageDraft}
 */
function changedHeaders(before, { priority, correlation_id: id, content_type: type }) {
	return {
		...(priority !== before.priority && { priority: Number(priority) }),
		...(id !== before.correlation_id && { correlation_id: id }),
		...(type !== before.content_type && { content_type: type }),
	};
}

/**
 * @param {{headers: TypedHeaders, set: (headers: TypedHeaders) => void}} props
 * @returns {View}
 */
function HeaderFields({ headers, set }) {
	const bind = (/** @type {keyof TypedHeaders} */ name) => ({
		value: headers[name],
		set: (/** @type {string} */ value) => set({ ...headers, [name]: value }),
	});
	return html`
		<div class="row">
			<${Field} label=${t("Priority")} options=${PRIORITIES} ...${bind("priority")} />
			<${Field} label=${t("Correlation id")} ...${bind("correlation_id")} />
		</div>
		<${Field}
			label=${t("Content type")}
			hint=${t("Text that you type is stored in the character set that this names.")}
			...${bind("content_type")}
		/>
	`;
}

/**
 * @param {{value: string, set: (value: string) => void, hint?: string}} props
 * @returns {View}
 */
function BodyField(props) {
	return html`<${Field} label=${t("Body")} tag="textarea" class="mono" rows="6" ...${props} />`;
}

/**
 * A JMS consumer gets a text message as a string, to which an XML declaration does not apply.
 * @param {{body: string, contentType: string}} props of a text message
 * @returns {View}
 */
function XmlCharsetNotice({ body, contentType }) {
	const charset = xmlCharset(body);
	if (!charset || labelledCharset(contentType)) return null;
	return html`
		<p class="notice">
			${t(
				"A text message is stored as UTF-8, whatever its XML declaration says. To store bytes in {charset}, give the content type {type}.",
				{ charset, type: html`<code>application/xml; charset=${charset}</code>` },
			)}
		</p>
	`;
}

/**
 * @param {{message: Message}} props
 * @returns {View}
 */
function UneditableBody({ message }) {
	const text = message.body_truncated
		? t("This body has {whole}, and the console edits at most {limit}, so it stays as it is.", {
				whole: size(message.body_bytes),
				limit: size(SHOWN_BODY_BYTES),
			})
		: t("This body cannot be edited as text, so it stays as it is.");
	return html`<p class="notice">${text}</p>`;
}

/**
 * @param {{destination: DestinationRef, onClose: () => void}} props
 * @returns {View}
 */
export function SendDialog({ destination, onClose }) {
	const [body, setBody] = useState("");
	const [rows, setRows] = useState(/** @type {PropertyRow[]} */ ([]));
	const [headers, setHeaders] = useState(USUAL_HEADERS);
	const [persistent, setPersistent] = useState(true);
	const action = () =>
		messageActions.send(destination, {
			body_text: body,
			persistent,
			...changedHeaders(USUAL_HEADERS, headers),
			...changedProperties([], rows),
		});
	return html`
		<${Dialog}
			title=${t("Send a message to {destination}", { destination: destinationName(destination) })}
			submitLabel=${t("Send")}
			action=${action}
			onClose=${onClose}
		>
			<${BodyField} value=${body} set=${setBody} />
			<${XmlCharsetNotice} body=${body} contentType=${headers.content_type} />
			<${PropertyFields} rows=${rows} set=${setRows} />
			<${HeaderFields} headers=${headers} set=${setHeaders} />
			<${Choice}
				label=${t("Persistent")}
				hint=${t("It survives a restart of the broker.")}
				checked=${persistent}
				set=${setPersistent}
			/>
		<//>
	`;
}

/**
 * Sends only the fields that were changed. A change of character set also sends the body, so that
 * the broker encodes it again.
 * @param {{destination: DestinationRef, message: Message, onClose: () => void}} props
 * @returns {View}
 */
export function EditDialog({ destination, message, onClose }) {
	const oldBody = editableText(message);
	const oldRows = propertyRows(message);
	const oldHeaders = {
		priority: String(message.priority),
		correlation_id: message.correlation_id ?? "",
		content_type: message.content_type ?? "",
	};
	const [body, setBody] = useState(/** @type {string | undefined} */ (undefined));
	const [rows, setRows] = useState(oldRows);
	const [headers, setHeaders] = useState(oldHeaders);
	const [retry, setRetry] = useState(Boolean(message.origin));
	const keepsCharset =
		labelledCharset(headers.content_type) === labelledCharset(oldHeaders.content_type);
	const charset = keepsCharset ? message.charset : undefined;
	const action = () => {
		const text = body === undefined ? oldBody : withLineBreaksOf(oldBody ?? "", body);
		return messageActions.edit(destination, message.id, {
			...((text !== oldBody || (text && !keepsCharset)) && { body_text: text }),
			...changedProperties(oldRows, rows),
			...changedHeaders(oldHeaders, headers),
			...(retry && { retry }),
		});
	};
	const submit = async (/** @type {Action} */ it) => {
		await perform(it);
		if (retry && message.origin) location.hash = destinationUrl(message.origin);
	};
	return html`
		<${Dialog}
			title=${t("Edit and resend message {id}", { id: message.id })}
			submitLabel=${t("Replace it")}
			action=${action}
			submit=${submit}
			onClose=${onClose}
		>
			<p>${t("It keeps its id, and the original stays in its history.")}</p>
			${oldBody === undefined
				? html`<${UneditableBody} message=${message} />`
				: html`
						<${BodyField}
							hint=${charset && t("Its character set is {charset}.", { charset })}
							value=${body ?? oldBody}
							set=${setBody}
						/>
						${message.body_type !== "bytes" &&
						!charset &&
						html`
							<${XmlCharsetNotice} body=${body ?? oldBody} contentType=${headers.content_type} />
						`}
					`}
			<${PropertyFields} rows=${rows} set=${setRows} />
			<${HeaderFields} headers=${headers} set=${setHeaders} />
			${message.origin &&
			html`
				<${Choice}
					label=${t("Return it to {destination}", { destination: destinationName(message.origin) })}
					checked=${retry}
					set=${setRetry}
				/>
			`}
		<//>
	`;
}
