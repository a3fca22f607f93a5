/** The login. */

import { useState } from "preact/hooks";
import { logIn } from "../lib/api.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { useAction } from "../lib/requests.js";
import { Field } from "../parts/fields.js";
import { Heading } from "../parts/layout.js";
import { ProblemNotice } from "../parts/notices.js";
import { Preferences } from "../parts/theme.js";

/**
 * @param {{expired: boolean, onLogin: (session: {user: string}) => void}} props
 * @returns {View}
 */
export function LoginPage({ expired, onLogin }) {
	const [user, setUser] = useState("admin");
	const [password, setPassword] = useState("");
	const { run, busy, problem } = useAction();
	/** @param {Event} event */
	const submit = (event) => {
		event.preventDefault();
		run(() => logIn(user, password).then(onLogin));
	};
	return html`
		<main class="login stack">
			<p class="brand">
				<img src="/icon.svg" alt="" width="32" height="32" />
				Penstock
			</p>
			<form class="card stack" onSubmit=${submit}>
				<${Heading} title=${t("Log in")} />
				${expired &&
				html`<p class="notice warn">${t("Your session has ended. Log in to go on.")}</p>`}
				<${Field}
					label=${t("User")}
					autocomplete="username"
					required
					value=${user}
					set=${setUser}
				/>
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
			<p class="quiet">
				${t("A new broker keeps its first password in the file {file} in its data directory.", {
					file: html`<code>admin-password</code>`,
				})}
			</p>
			<div class="row"><${Preferences} /></div>
		</main>
	`;
}
