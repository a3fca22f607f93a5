/** Logging in at a real OpenID Connect provider, and the page that gives groups their rights. */

import assert from "node:assert/strict";
import { after } from "node:test";
import { IdentityProvider } from "../support/identity_provider.js";
import {
	accessibilityFaults,
	columnIs,
	confirm,
	consoleTest,
	field,
	logIn,
	press,
	saved,
	sees,
} from "./support.js";

const SIGN_ON = "Log in with single sign-on";
const provider = await new IdentityProvider().start();
after(() => provider.stop());
const settings = [
	"auth.source=local,oidc",
	`oidc.issuer=${provider.issuer}`,
	"oidc.client_id=console",
	"oidc.groups_claim=realm_access.roles",
	"oidc.refresh_ms=500",
	"directory.admin_groups=admins",
	"directory.operator_groups=ops",
];

function addAccount(name, ...roles) {
	provider.setAccount(name, { preferred_username: name, realm_access: { roles } });
}

async function signOn(page, account) {
	await press(page, SIGN_ON);
	await field(page, "Account").fill(account);
	await press(page, "Sign in");
}

async function signsOn({ broker, page, dialog, step }) {
	const view = `${broker.url}/#/destinations?q=orders`;
	provider.configure({ redirectUris: [`${broker.url}/`] });
	addAccount("ann", "admins");
	addAccount("carl", "chess");

	await step("a refusal by the provider or by the broker is shown as text", async () => {
		await page.goto(view);
		await sees(page, "Or log in with a password.");
		assert.deepEqual(await accessibilityFaults(page), []);
		await press(page, SIGN_ON);
		await press(page, "Cancel");
		await sees(page, "The identity provider has refused the login: <b>cancelled</b>");
		await signOn(page, "carl");
		await sees(page, 'User "carl" is in no group that has a role here');
		await sees(page, 'the identity provider names "chess"');
	});

	await step("a login returns to the view that was wanted", async () => {
		await page.context().clearCookies();
		await signOn(page, "ann");
		await sees(page, "Log out ann");
		assert.equal(page.url(), view);
		await page.reload();
		await sees(page, "Log out ann");
	});

	await step("after a logout, the provider asks again", async () => {
		provider.configure({ lifeSeconds: 5 });
		await press(page, "Log out ann");
		await signOn(page, "ann");
	});

	await step("a session ends with its token, and one click opens the next", async () => {
		await sees(page, /Log out ann|Your session has ended/);
		await sees(dialog, "Your session has ended");
		provider.configure({ lifeSeconds: 600 });
		await press(dialog, SIGN_ON);
		await sees(page, "Log out ann");
		assert.equal(page.url(), view);
	});

	await step("a local admin logs in while the provider is down, and is warned", async () => {
		provider.setFault("/jwks", [503, "down"]);
		await page.goto(`${broker.url}/#/`);
		await sees(page, "of HTTP status 503");
		await press(page, "Log out ann");
		await press(page, SIGN_ON);
		await sees(page, "The identity provider cannot be asked");
		await logIn(page);
		await sees(page, "Log out admin");
	});
}

consoleTest("the console logs in at an identity provider", signsOn, { settings });

async function seesTokens({ broker, page, dialog }) {
	provider.reset();
	provider.configure({ redirectUris: [`${broker.url}/`] });
	addAccount("ann", "admins");
	addAccount("otto", "ops");
	await page.goto(`${broker.url}/#/tokens`);
	await signOn(page, "otto");
	await sees(page, "A token belongs to a stored user");

	await press(page, "Log out otto");
	await page.goto(`${broker.url}/#/tokens`);
	await signOn(page, "ann");
	await press(page, "New token");
	await sees(dialog, "Your own login is not a stored user.");
	assert.equal(await field(dialog, "Owner").inputValue(), "");
	await field(dialog, "Purpose").fill("metrics");
	await field(dialog, "Owner").fill("admin");
	await press(dialog, "Create");
	await sees(dialog, "Copy it now.");
}

consoleTest("the Tokens page tells a provider's user who can own one", seesTokens, { settings });

consoleTest(
	"the Groups page shows the roles that the settings give",
	async ({ broker, page, visit }) => {
		await broker.rest("PUT", "groups/mq-admins", { role: "viewer" });
		await visit("groups");
		await columnIs(page, 1, ["mq-admins", "shop", "mq-admins"]);
		await sees(page, "Also Admin, by the settings");
		await sees(page, "directory.app_groups");
		assert.deepEqual(await accessibilityFaults(page), []);
	},
	{ settings: ["directory.admin_groups=mq-admins", "directory.app_groups=shop"] },
);

consoleTest("invisible spaces in the names of accounts show", async (fixture) => {
	const { broker, page, visit, dialog } = fixture;
	await broker.rest("PUT", "groups/team%20", { role: "viewer" });
	await broker.rest("PUT", "users/bob%20%20b", { role: "viewer", password: null });
	await broker.rest("POST", "tokens", { name: "script ", owner: "bob  b" });
	await visit("users");
	await sees(page, "bob␣␣b");
	await visit("tokens");
	await sees(page, "script␣");
	await sees(page, "bob␣␣b");
	await visit("groups");
	await columnIs(page, 1, ["team␣"]);
	await press(page, "Rights…");
	await sees(dialog, "Rights of team␣");
	await press(dialog, "Cancel");
	await press(page, "Delete…");
	await sees(dialog, "Delete team␣");
});

consoleTest("a group is created, changed and deleted", async ({ broker, page, visit, dialog }) => {
	await visit("groups");
	await sees(page, "No groups");
	await press(page, "New group");
	await dialog.getByLabel("Name").fill("/orders/<team>");
	await dialog.getByLabel("Only on some destinations").check();
	await dialog.getByLabel("Pattern").fill("orders.>");
	await confirm(page, "Create");
	await sees(page, "/orders/<team>");
	assert.equal((await broker.rest("GET", "groups")).items[0].grants[0].pattern, "orders.>");

	await press(page, "Rights…");
	await dialog.getByLabel("Role").selectOption("operator");
	assert.equal((await saved(page)).role, "operator");
	await press(page, "Delete…");
	await confirm(page, "Delete");
	await sees(page, "No groups");
});

consoleTest(
	"in Japanese, the user is not the object of the logout button",
	async ({ page, visit }) => {
		await visit("groups");
		await press(page, "ログアウト (admin)");
		await page.locator("[type=password]").waitFor();
	},
	{ locale: "ja" },
);
