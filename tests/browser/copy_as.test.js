/**
 * Each command and curl line that the console offers does, in a real shell, what its button does.
 */

import assert from "node:assert/strict";
import { consoleTest, follow, PASSWORD, press } from "./support.js";

const NAME = "--it's $(a) `b`";
const PATH = `queues/${encodeURIComponent(NAME)}`;
const BODY = "-line\n\u001b[2J '\\ \u009b注文";

for (const form of ["Copy as a command", "Copy as curl"]) {
	consoleTest(
		form,
		async ({ broker, page, visit, dialog }) => {
			const run = async (button, fields = {}) => {
				await press(page, button);
				for (const [label, text] of Object.entries(fields))
					await dialog.getByLabel(label, { exact: true }).fill(text);
				if (!button.startsWith("As curl"))
					await dialog.getByText("As curl, or as a command").click();
				await press(dialog, form);
				const line = await page.evaluate("navigator.clipboard.readText()");
				assert.doesNotMatch(line, /\p{Cc}/u);
				await page.keyboard.press("Escape");
				return broker.shell(line);
			};
			const shown = () => broker.rest("GET", PATH);
			const ended = async () =>
				broker.rest("GET", `jobs/${(await broker.rest("GET", "jobs")).items[0].id}?wait=9`);

			await visit("destinations");
			await run("New destination", { Name: NAME });
			await follow(page, NAME);
			await run("Send a message…", { Body: BODY, "Correlation id": "a'b" });
			const [message] = (await broker.rest("GET", `${PATH}/messages`)).items;
			assert.deepEqual([message.body, message.correlation_id], [BODY, "a'b"]);

			await run("Pause…", { Reason: "it's; late" });
			assert.equal((await shown()).pause.reason, "it's; late");
			await page.getByRole("button", { name: "Resume" }).waitFor();
			await run("As curl, or as a command");
			assert.equal((await shown()).state, "running");

			await run("Change priority…", { Selector: "JMSCorrelationID = 'a''b'" });
			assert.equal((await ended()).done, 1);
			await run("Export…");
			assert.match((await broker.shell("cat messages.jsonl")).stdout, /"priority":9/);
			await run("CSV…");
			assert.match((await broker.shell("cat message.csv")).stdout, /"'-line/);
			await broker.rest("PUT", "queues/other");
			await run("Move…", { Target: "other" });
			await ended();
			assert.deepEqual(await broker.bodies("other"), [BODY]);

			await follow(page, "Jobs");
			await run("Undo…");
			assert.equal((await ended()).done, 1);
			await visit(`${PATH}/messages/${message.id}`);
			await run("Edit and resend…", { Body: "edited" });
			assert.equal((await shown()).bytes, "edited".length);
			await visit(`${PATH}?tab=attributes`);
			await run("Change…", { max_messages: "5" });
			assert.equal((await shown()).attributes.max_messages, 5);
			await run("Change…", { max_messages: "" });
			assert.equal((await shown()).attributes.max_messages, null);
			await run("Delete queue…");
			assert.equal((await broker.rest("GET", "broker")).queues, 1);

			// A curl line is the button's own request, so the rest has a risk only as commands.
			if (form === "Copy as curl") return;
			await follow(page, "Trash");
			await run("Restore…");
			assert.equal((await ended()).done, 1);
			await broker.rest("PATCH", PATH, { retain_ms: 600_000 });
			await broker.consume(PATH);
			await visit(`${PATH}?tab=retained&left_by=acknowledged&consumer=admin`);
			await run("Replay…");
			assert.equal((await ended()).done, 1);
			await run("Export…");
			assert.match((await broker.shell("cat retained.jsonl")).stdout, /"edited"/);
			await run("Delete all…");
			assert.equal((await broker.rest("GET", `${PATH}/retention`)).messages, 0);
		},
		{ permissions: ["clipboard-read", "clipboard-write"] },
	);
}

consoleTest("the API page's curl lines log in as the user", async ({ broker, page, visit }) => {
	await visit("api?q=GET /api/v1/policies");
	await page.locator(".api-entry summary").first().click();
	const line = await page.locator(".snippet pre").textContent();
	assert.ok(!line.includes(PASSWORD));
	assert.deepEqual(JSON.parse((await broker.shell(line)).stdout).items, []);
});
