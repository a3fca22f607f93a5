/** Sessions that end or change, the form that edits rights, and the buttons that rights allow. */

import assert from "node:assert/strict";
import { confirm, consoleTest, follow, logIn, logInAs, PASSWORD, press, sees } from "./support.js";

const ORDERS = [{ pattern: "orders.>", type: "both", rights: ["send", "browse", "manage"] }];

consoleTest("the console follows its session, and reports a failed logout", async (fixture) => {
	const { broker, page, visit } = fixture;
	await broker.rest("PUT", "users/ann", { role: "admin", password: PASSWORD });
	await visit("users");
	await page.context().setOffline(true);
	await press(page, "Log out admin");
	await sees(page, "The logout failed, so you are still logged in");
	await page.context().setOffline(false);

	const other = await page.context().newPage();
	await page.context().clearCookies();
	await logInAs(other, broker.url, "ann");
	await sees(page, "Log out ann");
	await sees(page, "New user");
	await broker.rest("PATCH", "users/ann", { role: "operator" });
	await sees(page, "Your rights do not cover this page");
	assert.equal(await page.getByRole("link", { name: "Settings" }).count(), 0);

	await press(other, "Log out ann");
	await sees(page, "A new broker keeps its first password");
});

consoleTest("a session outlasts a restart, and its end keeps what was typed", async (fixture) => {
	const { broker, page, visit, dialog } = fixture;
	await visit("tokens");
	await broker.end("SIGTERM");
	await broker.start();
	await page.reload();
	await press(page, "New token");
	await dialog.getByLabel("Purpose").fill("half typed");

	await page.context().clearCookies();
	await press(dialog, "Create");
	await sees(dialog, "Your session has ended");
	await page.keyboard.press("Escape");
	assert.equal(await page.locator(".app-header").isVisible(), false);
	await logIn(dialog);

	await sees(dialog, "New token");
	await press(dialog, "Create");
	await sees(dialog, "Copy it now");
	assert.equal((await broker.rest("GET", "tokens")).items[0].name, "half typed");
});

consoleTest("the form of rights explains variables, and saves one", async (fixture) => {
	const { broker, page, visit, dialog } = fixture;
	await visit("users");
	await press(page, "New user");
	await dialog.getByLabel("Name", { exact: true }).fill("ann");
	await dialog.getByLabel("It logs in by a certificate").check();
	await dialog.getByLabel("Only on some destinations").check();
	await sees(dialog, "so only ${user} keeps users apart");
	await dialog.getByLabel("Pattern").fill("devices.${user}.>");
	await confirm(page, "Create");
	await sees(page.getByRole("row", { name: /ann/ }), "devices.${user}.>");
	assert.equal((await broker.rest("GET", "users/ann")).grants[0].pattern, "devices.${user}.>");
});

consoleTest("the form of rights loses none, and a token shows its real ones", async (fixture) => {
	const { broker, page, visit, dialog } = fixture;
	const role = dialog.getByLabel("Role");
	await visit("users");
	await press(page, "New user");
	await dialog.getByLabel("Name", { exact: true }).fill("ann");
	await dialog.getByLabel("It logs in by a certificate").check();
	await dialog.getByLabel("Only on some destinations").check();
	await dialog.getByLabel("Pattern").fill("orders.>");
	await role.selectOption("operator");
	await confirm(page, "Create");
	assert.deepEqual((await broker.rest("GET", "users/ann")).grants, ORDERS);

	await press(page.getByRole("row", { name: /ann/ }), "Rights…");
	for (const each of ["admin", "viewer", "operator"]) await role.selectOption(each);
	await dialog.getByLabel("Type").selectOption("queue");
	await confirm(page, "Save");
	const { grants } = await broker.rest("GET", "users/ann");
	assert.deepEqual(grants, [{ ...ORDERS[0], type: "queue" }]);

	const wanted = ["orders.eu", "billing"].map((pattern) => ({ pattern, rights: ["browse"] }));
	await broker.rest("POST", "tokens", { name: "wide", owner: "ann", grants: wanted });
	await follow(page, "Tokens");
	const row = page.getByRole("row", { name: /wide/ });
	await sees(row, "orders.eu");
	assert.doesNotMatch(await row.textContent(), /billing|Manage/);
});

consoleTest("an operator is offered no button beyond its rights", async ({ broker, page }) => {
	const grants = [...ORDERS, { pattern: "news", rights: ["send"] }];
	await broker.rest("PUT", "users/ann", { role: "operator", grants, password: PASSWORD });
	await broker.rest("PUT", "policies/orders.>", { max_messages: 9 });
	await broker.rest("PUT", "factories/shop", {});
	for (const queue of ["orders.eu", "news"]) {
		await broker.send(queue, "a".repeat(2000));
		await broker.rest("POST", `queues/${queue}/pause`, { scope: "consumers" });
	}
	await broker.rest("PATCH", "settings", { "limits.disk_bytes": "1KiB" });
	await logInAs(page, broker.url, "ann");
	const offered = async (path, text) => {
		await page.goto(`${broker.url}/#/${path}`);
		await sees(page.locator("main"), text);
		return (await page.locator("main :is(button, .button)").allTextContents()).join();
	};
	const changes = /New |Edit…|Change|Delete|Apply|Import|Pause…|Resume/;

	assert.match(await offered("queues/orders.eu", "Import…"), /Delete queue/);
	await page.goto(`${broker.url}/#/queues/news`);
	await page.getByRole("heading", { name: "news" }).waitFor();
	assert.doesNotMatch(await offered("queues/news", "Send a message…"), changes);
	assert.doesNotMatch(await offered("policies", "orders.>"), changes);
	assert.doesNotMatch(await offered("factories", "shop"), changes);
	for (const path of ["settings", "users"]) {
		assert.doesNotMatch(await offered(path, "Your rights do not cover this page"), changes);
	}
});
