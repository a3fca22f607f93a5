/** The login form: a page at first, and a dialog once a session has expired. */

import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Field } from "../components/fields.js";
import { Heading } from "../components/layout.js";
import { ProblemNotice } from "../components/notices.js";
import { Preferences } from "../components/preferences.js";
import { useAction } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { openSession } from "../lib/session.js";

/**
 * @param {{user: string, className: string, children: View}} props
 * @returns {View}
 */
function LoginForm({ user: proposed, className, children }) {
	const [user, setUser] = useState(proposed);
	const [password, setPassword] = useState("");
	const { run, busy, problem } = useAction();
	/** @param {Event} event */
	const submit = (event) => {
		event.preventDefault();
		run(() => openSession(user, password));
	};
	return html`
		<form class=${className} onSubmit=${submit}>
			${children}
			<${Field} label=${t("User")} autocomplete="username" required value=${user} set=${setUser} />
			<${Field}
				label=${t("Password")}
				type="password"
				autocomplete="current-password"
				autofocus
				required
				value=${password}
				set=${setPassword}
			/>
			<${ProblemNotice} problem=${problem} always />
			<button class="primary" disabled=${busy}>${t("Log in")}</button>
		</form>
	`;
}

/** @returns {View} */
export function LoginPage() {
	return html`
		<main class="login stack">
			<p class="brand">
				<img src="icon.svg" alt="" width="32" height="32" />
				Penstock
			</p>
			<${LoginForm} user="admin" className="card stack"><${Heading} title=${t("Log in")} /><//>
			<p class="muted">
				${t("A new broker keeps its first password in the file {file} in its data directory.", {
					file: html`<code>admin-password</code>`,
				})}
			</p>
			<div class="row"><${Preferences} /></div>
		</main>
	`;
}

/**
 * The dialog is modal so that it covers any other open dialog. Only a login closes it.
 * @param {{user: string}} props
 * @returns {View}
 */
export function LoginDialog({ user }) {
	const element = useRef(/** @type {HTMLDialogElement | null} */ (null));
	const id = useId();
	const show = () => element.current?.showModal();
	useLayoutEffect(show, []);
	return html`
		<dialog ref=${element} aria-labelledby=${id} onClose=${show}>
			<h2 id=${id}>${t("Log in")}</h2>
			<${LoginForm} user=${user} className="stack">
				<p class="notice warn">${t("Your session has ended. Log in to go on.")}</p>
			<//>
		</dialog>
	`;
}
