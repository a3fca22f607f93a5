/** Users, tokens, certificates and backups, what each role is offered, and HTTPS. */

import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import {
	accessibilityFaults,
	confirm,
	consoleTest,
	downloaded,
	follow,
	launchChromium,
	logInAs,
	PASSWORD,
	press,
	sees,
	typePassword,
} from "./support.js";

const WITH_TLS = { settings: ["listen.https=127.0.0.1:0"] };

function statusWith(broker, authorization) {
	const headers = { Authorization: authorization };
	return fetch(`${broker.url}/api/v1/session`, { headers }).then(({ status }) => status);
}

consoleTest("a user is created, changed and deleted", async ({ broker, page, visit, dialog }) => {
	const row = page.getByRole("row").filter({ hasText: "<b>shop" });
	const path = "users/%3Cb%3Eshop";
	await visit("users");
	await press(page, "New user");
	await dialog.getByLabel("Name", { exact: true }).fill("<b>shop");
	await dialog.getByLabel("Only on some destinations").check();
	await dialog.getByLabel("Pattern").fill("orders.>");
	await dialog.getByLabel("Browse").uncheck();
	await typePassword(dialog, "first secret", "a slip");
	await press(dialog, "Create");
	await sees(dialog, "The two passwords differ");
	await typePassword(dialog, "first secret");
	assert.doesNotMatch(await dialog.textContent(), /first secret/);
	await confirm(page, "Create");
	assert.deepEqual((await broker.rest("GET", path)).grants, [
		{ pattern: "orders.>", type: "both", rights: ["send", "consume"] },
	]);

	await press(row, "Rights…");
	await dialog.getByLabel("Role").selectOption("operator");
	await press(dialog, "Add a grant");
	await dialog.getByLabel("Pattern").last().fill("DLQ");
	await broker.shell(await dialog.locator("pre").first().textContent());
	const byCommand = await broker.rest("GET", path);
	await press(dialog, "Save");
	await sees(dialog, "someone else has changed this meanwhile");
	await confirm(page, "Save");
	assert.deepEqual(await broker.rest("GET", path), byCommand);
	await sees(row, "Send, Browse, Manage");

	await press(row, "Password…");
	await typePassword(dialog, "second secret");
	await press(dialog, "Save");
	await sees(dialog, "The password of <b>shop is changed");
	await confirm(page, "Close");
	assert.equal(await statusWith(broker, `Basic ${btoa("<b>shop:second secret")}`), 200);
	await press(row, "Delete…");
	await confirm(page, "Delete");
	await row.waitFor({ state: "detached" });
	await press(page, "Delete…");
	await press(dialog, "Delete");
	await sees(dialog, "is the last admin");
});

consoleTest("an app makes tokens and changes its password", async ({ broker, page, dialog }) => {
	await broker.rest("PUT", "users/shop", { role: "app", password: PASSWORD });
	await logInAs(page, broker.url, "shop");
	const sections = await page.locator(".sidebar a").allTextContents();
	assert.equal(sections.join(), "Dead letters,Find a message,Tokens,Factories,API reference");

	await press(page, "My password…");
	await dialog.getByLabel("Old password").fill("a slip");
	await typePassword(dialog, "second secret");
	await press(dialog, "Save");
	await sees(dialog, "password is wrong");
	await dialog.getByLabel("Old password").fill(PASSWORD);
	// On a slow link, other requests get a 401 for the old session before the new one is open.
	await page.route("**/session", async (route) => {
		if (route.request().method() === "POST") {
			const refused = page.waitForResponse((response) => response.status() === 401);
			await page.evaluate('document.dispatchEvent(new Event("visibilitychange"))');
			await refused;
			await page.waitForResponse((response) => response.status() === 401);
			assert.equal(await page.getByText("Your session has ended").count(), 0);
		}
		await route.continue();
	});
	await press(dialog, "Save");
	await sees(dialog, "Your password is changed");
	await confirm(page, "Close");
	assert.equal(await statusWith(broker, `Basic ${btoa("shop:second secret")}`), 200);

	await press(page, "New token");
	await dialog.getByLabel("Purpose").fill("feed");
	await press(dialog, "Create");
	const token = await dialog.getByRole("group", { name: "Copy the token" }).textContent();
	await confirm(page, "Close");
	assert.equal(await statusWith(broker, `Bearer ${token}`), 200);
	await press(page, "Delete…");
	await confirm(page, "Delete");
	assert.equal(await statusWith(broker, `Bearer ${token}`), 401);
});

for (const [role, grants] of [
	["viewer", null],
	["operator", [{ pattern: "orders", rights: ["manage"] }]],
]) {
	consoleTest(`the role ${role} is offered only what works`, async ({ broker, page }) => {
		const refused = [];
		await broker.rest("PUT", "users/ann", { role, grants, password: PASSWORD });
		await broker.send("orders", "the body");
		await broker.rest("POST", "queues/orders/pause");
		await logInAs(page, broker.url, "ann");
		page.on("response", (response) => response.ok() || refused.push(response.url()));

		for (const name of await page.locator(".sidebar a").allTextContents()) {
			await follow(page.locator(".sidebar"), name);
			await page.getByRole("heading", { name, exact: true }).waitFor();
			await page.getByText("Loading…").first().waitFor({ state: "detached" });
		}
		await page.goto(`${broker.url}/#/queues/orders`);
		await sees(page, role === "viewer" ? "Messages a second" : "the body");
		const offered = await page.locator("main button").allTextContents();

		assert.equal(offered.some((text) => /Resume|Delete/.test(text)), role === "operator");
		assert.deepEqual(refused, []);
		await broker.rest("DELETE", "users/ann");
		await sees(page, "Your session has ended");
	});
}

consoleTest("a backup is downloaded whole", async ({ broker, page, visit, dialog }) => {
	await broker.send("orders", "a", "b");
	await visit("settings");
	await press(page, "Back up…");
	await broker.shell(await dialog.locator("pre").first().textContent());
	const backup = await downloaded(page, () => press(dialog, "Download"));
	await writeFile(`${broker.directory}/saved`, backup);

	for (const file of ["saved", "penstock-*.backup"]) {
		assert.match((await broker.shell(`penstock store check ${file}`)).stdout, /messages: 2\./);
	}
});

consoleTest(
	"the overview warns, and a reload says that it is done",
	async ({ broker, page, visit, dialog }) => {
		await broker.shell(`openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=brief -days 5 \
			-keyout key.pem -out brief.pem`);
		await broker.shell("penstock config set tls.certificate=$PWD/brief.pem tls.key=$PWD/key.pem");
		await visit("");
		await sees(page, /brief.pem is valid only until/);
		await sees(page, "is open to the network without TLS");
		assert.deepEqual(await accessibilityFaults(page), []);
		if (process.env.PENSTOCK_SCREENSHOTS) {
			await page.screenshot({ path: `${process.env.PENSTOCK_SCREENSHOTS}/warnings.png` });
		}

		await broker.shell("penstock config reset tls.certificate tls.key");
		await follow(page, "Certificates");
		await press(page, "Reload…");
		await press(dialog, "Reload");
		await sees(dialog, "Reloaded.");
		await confirm(page, "Close");
		await sees(page, "The broker renews it by itself");
	},
	{ settings: [...WITH_TLS.settings, "listen.messaging=0.0.0.0:0"] },
);

consoleTest(
	"Chromium uses HTTPS once it trusts the authority that the console offers",
	async ({ broker, page, visit }) => {
		await visit("certificates");
		const authority = await downloaded(page, () => follow(page, "Download ca.pem"));
		await writeFile(`${broker.directory}/ca.pem`, authority);
		await assert.rejects(page.goto(broker.httpsUrl), /ERR_CERT_AUTHORITY_INVALID/);
		await broker.shell(`mkdir -p .pki/nssdb && certutil -d sql:.pki/nssdb -N --empty-password &&
			certutil -d sql:.pki/nssdb -A -n penstock -t C,, -i ca.pem`);
		const trusting = await launchChromium({ env: { ...process.env, HOME: broker.directory } });

		try {
			const secure = await trusting.newPage();
			await logInAs(secure, broker.httpsUrl, "admin");
			await broker.send("orders", "a");
			await sees(secure, "orders");
			const [cookie] = await secure.context().cookies();
			assert.deepEqual([cookie.secure, cookie.httpOnly, cookie.sameSite], [true, true, "Strict"]);
		} finally {
			await trusting.close();
		}
	},
	WITH_TLS,
);
