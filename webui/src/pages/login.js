import { useState } from "preact/hooks";
import { logIn } from "../lib/api.js";
import { html } from "../lib/html.js";
import { useAction } from "../lib/requests.js";
import { Field } from "../parts/fields.js";
import { Heading } from "../parts/layout.js";
import { ProblemNotice } from "../parts/notices.js";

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
	return html`<main class="login stack">
		<p class="brand"><img src="/icon.svg" alt="" width="32" height="32" />Penstock</p>
		<form class="card stack" onSubmit=${submit}>
			<${Heading} title="Log in" />
			${expired && html`<p class="notice warn">Your session has ended. Log in to go on.</p>`}
			<${Field} label="User" autocomplete="username" required value=${user} set=${setUser} />
			<${Field}
				label="Password"
				type="password"
				autocomplete="current-password"
				autofocus
				required
				value=${password}
				set=${setPassword}
			/>
			<${ProblemNotice} problem=${problem} always />
			<button class="primary" disabled=${busy}>Log in</button>
		</form>
		<p class="quiet">
			A new broker keeps its first password in the file <code>admin-password</code> in its data
			directory.
		</p>
	</main>`;
}
