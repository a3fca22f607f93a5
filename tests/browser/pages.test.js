/** The basics of the console: login, lists, messages, themes, search and cross-site requests. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import {
	columnIs,
	confirm,
	consoleTest,
	downloaded,
	follow,
	logIn,
	press,
	sees,
} from "./support.js";

consoleTest("a login is needed, survives a reload, and ends", async ({ broker, page }) => {
	await page.goto(`${broker.url}/#/jobs`);
	await logIn(page, "wrong");
	await sees(page.getByRole("alert"), /password/);
	await logIn(page);
	await sees(page, "No jobs yet");
	await page.reload();
	await sees(page, "No jobs yet");
	assert.equal(await page.evaluate("document.cookie"), "");

	await press(page, "Log out admin");
	await page.getByLabel("Password").waitFor();
	await page.reload();
	await page.getByLabel("Password").waitFor();
});

consoleTest("the list is live, with its view in the URL", async ({ broker, page, visit }) => {
	await visit("destinations");
	await sees(page, "No destinations yet");
	await broker.send("alpha", "1");
	await broker.send("beta", "1", "2", "3");
	await broker.send("gamma.beta", "1", "2");
	await columnIs(page, 1, ["alpha", "beta", "gamma.beta"]);

	await follow(page, "Depth");
	await columnIs(page, 4, ["3", "2", "1"]);
	await follow(page, "Depth");
	await page.getByLabel("Search by name").fill("beta");
	await columnIs(page, 1, ["gamma.beta", "beta"]);
	await page.reload();
	await columnIs(page, 1, ["gamma.beta", "beta"]);

	await page.getByLabel("Type").selectOption("topic");
	await follow(page, "Show all destinations");
	await columnIs(page, 1, ["alpha", "beta", "gamma.beta"]);
	assert.equal(await page.getByLabel("Search by name").inputValue(), "");
});

consoleTest("messages come in pages, and by selector", async ({ broker, page, visit }) => {
	const numbered = (_, n) => ({ body: `m${n}`, properties: { n } });
	await broker.send("q", ...Array.from({ length: 52 }, numbered));
	await visit("queues/q");
	await follow(page, "Next page");
	await columnIs(page, 4, ["m50", "m51"]);

	await page.getByLabel("Selector").fill("n <");
	await sees(page.getByRole("alert"), /selector/);
	await page.getByLabel("Selector").fill("'😀' = n AND AND x");
	await sees(page.locator(".selector mark"), "AND");
	assert.equal(
		await page.locator(".selector mark").evaluate((it) => it.previousSibling.data),
		"'😀' = n AND ",
	);
	await page.getByLabel("Selector").fill("n < 2");
	await columnIs(page, 4, ["m0", "m1"]);
});

consoleTest("any name works, and users' text stays text", async ({ broker, page, visit }) => {
	const markup = "<img src=x onerror=alert(1)>";
	await visit("");
	for (const name of ["..", "a/b c%2F?#&", "100%", "a+b c", "注文", markup.slice(0, -1)]) {
		await follow(page, "Destinations");
		await press(page, "New destination");
		await page.getByRole("dialog").getByLabel("Name").fill(name);
		await confirm(page, "Create");
		await press(page, "Send a message…");
		await page.getByLabel("Body", { exact: true }).fill(markup);
		await confirm(page, "Send");
		for (const tab of ["Traffic", "Consumers", "Attributes", "Messages"]) {
			await follow(page.getByLabel("Parts of this page"), tab);
			await page
				.locator("main .card:last-child")
				.locator("canvas, .empty p:empty, tbody")
				.first()
				.waitFor({ state: "attached" });
			assert.equal(await page.getByRole("alert").count(), 0);
		}
		await page.locator("tbody a").click();
		await page.reload();
		await sees(page.locator("pre"), markup);
		await sees(page.getByLabel("Breadcrumbs"), name);
		assert.equal(await page.locator("main img").count(), 0);
	}
	assert.equal((await broker.rest("GET", "broker")).depth, 6);
});

consoleTest("a body is shown exactly, and can be downloaded", async ({ broker, page, visit }) => {
	const json = '{"id":12345678901234567890,"note":"a, {b}: \\"c\\"","none":[]}';
	const [text, binary] = await broker.send("q", json, { body_base64: "AP9B" });
	await visit(`queues/q/messages/${text}`);
	await sees(page, "Headers");
	assert.equal(
		await page.locator("pre").textContent(),
		'{\n  "id": 12345678901234567890,\n  "note": "a, {b}: \\"c\\"",\n  "none": []\n}',
	);

	await visit(`queues/q/messages/${binary}`);
	await sees(page, /00 ff 41 +\.\.A/);
	assert.deepEqual([...(await downloaded(page, () => follow(page, "Download")))], [0, 255, 65]);
});

consoleTest("what does not exist says so", async ({ broker, page, visit }) => {
	await broker.send("q", "a");
	await visit("queues/missing");
	await sees(page.getByRole("alert"), /missing/);
	await visit("queues/q/messages/999");
	await sees(page, "it may have been consumed or moved");
	await visit("nowhere/100%");
	await sees(page, "No such page");
});

consoleTest("the theme follows the system until one is chosen", async ({ page, visit }) => {
	const isDark = async () =>
		Number(/\d+/.exec(await page.evaluate("getComputedStyle(document.body).backgroundColor"))) < 99;
	await page.emulateMedia({ colorScheme: "dark" });
	await visit("");
	assert.ok(await isDark());
	await press(page, "Light theme");
	await page.reload();
	await sees(page, "Dark theme");
	assert.ok(!(await isDark()));
});

consoleTest("maps and streams are shown as JSON, and objects as bytes", async (fixture) => {
	const { broker, page, visit } = fixture;
	await broker.python("support.jms_bodies", broker.port);
	const [map, , object] = await broker.messages("orders");

	await visit("queues/orders");
	for (const text of ['{"customer":"<b>Acme</b>","count":3}', "[true,7]", "Java object"]) {
		await sees(page, text);
	}
	await visit(`queues/orders/messages/${map.id}`);
	await sees(page, "Map, shown as JSON");
	await sees(page, '"customer": "<b>Acme</b>"');
	await visit(`queues/orders/messages/${object.id}`);
	await sees(page, "ac ed 00 05");
});

consoleTest(
	"XML is indented, and a character set can be chosen",
	async ({ broker, page, visit }) => {
		const shiftJis = Buffer.from([0x92, 0x8d, 0x95, 0xb6]).toString("base64");
		const [xml, unnamed, named] = await broker.send(
			"q",
			'<?xml version="1.0"?><a b="x>y"><c> 1 </c><d/><!-- <e> --></a>',
			{ body_base64: shiftJis },
			{ body_base64: shiftJis, content_type: "text/plain; charset=MS_Kanji" },
		);
		await visit(`queues/q/messages/${xml}`);
		assert.equal(
			await page.locator("pre").textContent(),
			'<?xml version="1.0"?>\n<a b="x>y">\n  <c> 1 </c>\n  <d/>\n  <!-- <e> -->\n</a>',
		);
		await page.getByLabel("View").selectOption("hex");
		await sees(page, "3c 3f 78 6d 6c");

		await visit(`queues/q/messages/${unnamed}`);
		await sees(page, "92 8d 95 b6");
		await page.getByLabel("Character set").selectOption("Shift_JIS");
		await sees(page, "注文");
		await visit(`queues/q/messages/${named}`);
		await sees(page, "MS_Kanji");
		await sees(page, "注文");
	},
);

consoleTest("messages are found by time, and everywhere by id", async ({ broker, page, visit }) => {
	await broker.send("a", { body: "first", correlation_id: "c-1" }, "other");
	await broker.send("b", { body: "second", correlation_id: "c-1" });
	await visit("queues/a");
	await page.getByText("Time", { exact: true }).click();
	await page.getByLabel("Before").fill("2020-01-01T00:00");
	await sees(page, "No message matches");
	await page.getByLabel("Before").fill("2099-01-01T00:00");
	await columnIs(page, 4, ["first", "other"]);

	await follow(page, "Find a message");
	await page.getByLabel("Message id or correlation id").fill(" c-1 ");
	await columnIs(page, 2, ["a", "b"]);
	await page.locator("tbody a").nth(2).click();
	await sees(page.locator("pre"), "second");
});

consoleTest("the API's reference comes from its document", async ({ page, visit }) => {
	await visit("api?q=reprioritize");
	await page.getByText("queues/{name}/reprioritize").click();
	await sees(page, "From 0 (last) to 9 (first).");
	await sees(page, /curl .* -X POST .*\/reprioritize/);
});

consoleTest(
	"another site's page cannot post from a logged-in browser",
	async ({ broker, page, visit }) => {
		await broker.send("q", "a");
		await visit("");
		// Another port is the same site, so the browser does send the cookie.
		const site = createServer((_, response) => response.end("<p>elsewhere"))
			.listen(0, "127.0.0.1")
			.unref();
		await once(site, "listening");
		const other = await page.context().newPage();
		await other.goto(`http://127.0.0.1:${site.address().port}/`);
		const post = (action) => {
			document.body
				.appendChild(Object.assign(document.createElement("form"), { action, method: "POST" }))
				.submit();
		};
		await other.evaluate(post, `${broker.url}/api/v1/queues/q/purge`);
		await sees(other, "another site's page");
		assert.deepEqual(await broker.bodies("q"), ["a"]);
	},
);
