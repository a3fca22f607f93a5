/** Starts the console. */

import { render } from "preact";
import { keepFocus } from "./lib/focus.js";
import { html } from "./lib/html.js";
import { may, setReader } from "./lib/rights.js";
import { useLogin } from "./lib/session.js";
import { LoginDialog, LoginPage } from "./pages/login.js";
import { restoreTheme } from "./parts/theme.js";
import { Shell } from "./shell.js";

/**
 * When a session ends, its pages are only hidden, so that the same user finds what was typed.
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
