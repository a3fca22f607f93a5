/** The console's entry point: renders the login page or, once logged in, the shell. */

import { render } from "preact";
import { restoreTheme } from "./components/preferences.js";
import { keepFocus } from "./lib/focus.js";
import { html } from "./lib/html.js";
import { may, setCurrentSession } from "./lib/rights.js";
import { useLogin } from "./lib/session.js";
import { LoginDialog, LoginPage } from "./pages/login.js";
import { Shell } from "./shell.js";

/**
 * When a session expires, the pages are hidden but stay mounted, so that the same user finds what
 * they had typed after logging in again.
 * @returns {View}
 */
function Console() {
	const login = useLogin();
	if (!login) return null;
	const { session, ended } = login;
	if (!session) return html`<${LoginPage} problem=${login.problem} />`;
	setCurrentSession(session);
	return html`
		<div style=${{ display: ended ? "none" : "contents" }}>
			<${Shell} key=${JSON.stringify([session.user, may("observe")])} />
		</div>
		${ended && html`<${LoginDialog} user=${session.user} />`}
	`;
}

restoreTheme();
keepFocus();
render(html`<${Console} />`, document.body);
