/** The console's entry point: renders the login page or, once logged in, the shell. */

import { render } from "preact";
import { keepFocus } from "./lib/focus.js";
import { html } from "./lib/html.js";
import { may, setReader } from "./lib/rights.js";
import { useLogin } from "./lib/session.js";
import { LoginDialog, LoginPage } from "./pages/login.js";
import { restoreTheme } from "./parts/theme.js";
import { Shell } from "./shell.js";

/**
 * When a session expires, the pages are hidden but stay mounted, so that the same user finds what
 * they had typed after logging in again.
 * @returns {View}
 */
function Console() {
	const login = useLogin();
	if (!login) return null;
	const { reader, ended } = login;
	if (!reader) return html`<${LoginPage} />`;
	setReader(reader);
	return html`
		<div style=${{ display: ended ? "none" : "contents" }}>
			<${Shell} key=${JSON.stringify([reader.user, may("observe")])} />
		</div>
		${ended && html`<${LoginDialog} user=${reader.user} />`}
	`;
}

restoreTheme();
keepFocus();
render(html`<${Console} />`, document.body);
