/** The ways to log in: a page at first, and a dialog once a session has expired. */

import { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Field } from "../components/fields.js";
import { Heading } from "../components/layout.js";
import { ProblemNotice } from "../components/notices.js";
import { Preferences } from "../components/preferences.js";
import { call } from "../lib/api.js";
import { useAction } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { openSession } from "../lib/session.js";
import { beginSignOn } from "../lib/single_sign_on.js";

/** @typedef {import("../lib/api.js").Problem} Problem */

/** @returns {LoginMethods | undefined} once they are known; only the password if asking fails */
function useLoginMethods() {
	const [methods, setMethods] = useState(/** @type {LoginMethods | undefined} */ (undefined));
	useEffect(() => {
		const fallBack = () => setMethods({ password: true, single_sign_on: false });
		call("GET", "session/methods").then(setMethods, fallBack);
	}, []);
	return methods;
}

/**
 * @param {{problem?: Problem}} props `problem` is that of the last attempt
 * @returns {View}
 */
function SignOnButton({ problem: former }) {
	const { run, busy, problem } = useAction();
	return html`
		<${ProblemNotice} problem=${problem ?? former} always />
		<button type="button" class="primary" disabled=${busy} onClick=${() => run(beginSignOn)}>
			${t("Log in with single sign-on")}
		</button>
	`;
}

/**
 * @param {{user: string, isOnlyWay: boolean}} props
 * @returns {View}
 */
function PasswordForm({ user: proposed, isOnlyWay }) {
	const [user, setUser] = useState(proposed);
	const [password, setPassword] = useState("");
	const { run, busy, problem } = useAction();
	const form = useRef(/** @type {HTMLFormElement | null} */ (null));
	useLayoutEffect(() => {
		const field = form.current?.querySelector("[type=password]");
		if (isOnlyWay && field instanceof HTMLElement) field.focus();
	}, [isOnlyWay]);
	/** @param {Event} event */
	const submit = (event) => {
		event.preventDefault();
		run(() => openSession(user, password));
	};
	return html`
		<form class="stack" ref=${form} onSubmit=${submit}>
			${!isOnlyWay && html`<p class="muted">${t("Or log in with a password.")}</p>`}
			<${Field} label=${t("User")} autocomplete="username" required value=${user} set=${setUser} />
			<${Field}
				label=${t("Password")}
				type="password"
				autocomplete="current-password"
				required
				value=${password}
				set=${setPassword}
			/>
			<${ProblemNotice} problem=${problem} always />
			<button class=${isOnlyWay ? "primary" : ""} disabled=${busy}>${t("Log in")}</button>
		</form>
	`;
}

/**
 * @param {{methods?: LoginMethods, user: string, problem?: Problem}} props
 * @returns {View}
 */
function LoginChoices({ methods, user, problem }) {
	if (!methods) return null;
	const { password, single_sign_on: hasSignOn } = methods;
	return html`
		${hasSignOn && html`<${SignOnButton} problem=${problem} />`}
		${password && html`<${PasswordForm} user=${user} isOnlyWay=${!hasSignOn} />`}
		${!password &&
		!hasSignOn &&
		html`<p class="notice warn">${t("Nobody can log in here until oidc.client_id is set.")}</p>`}
	`;
}

/**
 * @param {{problem?: Problem}} props `problem` says why a single sign-on has just failed
 * @returns {View}
 */
export function LoginPage({ problem }) {
	const methods = useLoginMethods();
	if (!methods) return null;
	return html`
		<main class="login stack">
			<p class="brand">
				<img src="icon.svg" alt="" width="32" height="32" />
				Penstock
			</p>
			<div class="card stack">
				<${Heading} title=${t("Log in")} />
				<${LoginChoices} methods=${methods} user="admin" problem=${problem} />
			</div>
			${methods.password &&
			!methods.single_sign_on &&
			html`
				<p class="muted">
					${t("A new broker keeps its first password in the file {file} in its data directory.", {
						file: html`<code>admin-password</code>`,
					})}
				</p>
			`}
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
	const methods = useLoginMethods();
	const show = () => element.current?.showModal();
	useLayoutEffect(show, []);
	return html`
		<dialog ref=${element} aria-labelledby=${id} onClose=${show}>
			<h2 id=${id}>${t("Log in")}</h2>
			<div class="stack">
				<p class="notice warn">${t("Your session has ended. Log in to go on.")}</p>
				<${LoginChoices} methods=${methods} user=${user} />
			</div>
		</dialog>
	`;
}
