/** The Backups page, its card on the overview, and a token that can only back up. */

import assert from "node:assert/strict";
import { readdir } from "node:fs/promises";
import { accessibilityFaults, confirm, consoleTest, press, sees } from "./support.js";

async function checkPage(page, name) {
	assert.deepEqual(await accessibilityFaults(page), []);
	const folder = process.env.PENSTOCK_SCREENSHOTS;
	if (folder) await page.screenshot({ path: `${folder}/backups-${name}.png`, fullPage: true });
}

consoleTest("backups are scheduled, taken and shown", async (fixture) => {
	const { broker, page, visit, dialog, step } = fixture;
	const directory = `${broker.directory}/<b>nightly`;

	await step("a bad schedule is refused, and a good one is stored", async () => {
		await visit("backups");
		await sees(page, "Not scheduled");
		assert.ok(await page.getByRole("button", { name: "Back up now…" }).isDisabled());
		await press(page, "Change…");
		await dialog.getByLabel("Directory").fill(directory);
		await dialog.getByLabel("Backups to keep").fill("1");
		await dialog.getByLabel("Cron line").fill("nightly");
		await press(dialog, "Save");
		await sees(dialog, "must have five fields");
		await checkPage(page, "dialog");
		await dialog.getByLabel("Cron line").fill("0 3 1 1 *");
		await confirm(page, "Save");
		await sees(page, "0 3 1 1 *");
	});

	await step("a backup is taken now, and the overview shows it", async () => {
		await press(page, "Back up now…");
		await confirm(page, "Start the backup");
		await sees(page, "Verified");
		const [name] = await readdir(directory);
		await sees(page.getByRole("row"), `${directory}/${name}`);
		await checkPage(page, "page");
		await press(page, "Back up now…");
		await sees(dialog, "the oldest backups are deleted");
		await confirm(page, "Cancel");
		await visit("");
		await sees(page.getByLabel("Backups"), "Verified");
		await checkPage(page, "overview");
	});

	await step("someone else's change is overwritten only after a notice", async () => {
		await visit("backups");
		await press(page, "Change…");
		await dialog.getByLabel("Backups to keep").fill("3");
		await broker.shell("penstock config set backup.keep=9 backup.schedule=@daily");
		await press(dialog, "Save");
		await sees(dialog, "changed this meanwhile: backup.keep = 9.");
		assert.equal((await broker.rest("GET", "backups")).keep, 9);
		await confirm(page, "Save");
		const { keep, schedule } = await broker.rest("GET", "backups");
		assert.deepEqual([keep, schedule], [3, "@daily"]);
	});

	await step("the token form offers the role, without grants", async () => {
		await visit("tokens");
		await press(page, "New token");
		await dialog.getByLabel("Purpose").fill("offsite");
		await dialog.getByLabel("Only on some destinations").check();
		await dialog.getByLabel("Role").selectOption("backup");
		await checkPage(page, "token");
		await press(dialog, "Create");
		await sees(dialog, "Copy it now");
		const [token] = (await broker.rest("GET", "tokens")).items;
		assert.deepEqual(token.effective, { rights: ["backup"], grants: null });
	});
});

consoleTest(
	"a failed backup is explained in Japanese",
	async ({ broker, page, visit }) => {
		await broker.shell("penstock config set backup.directory=good; penstock backup run");
		await broker.rest("PATCH", "settings", { "backup.directory": "no/such" });
		await broker.rest("POST", "backups");
		for (const path of ["backups", ""]) {
			await visit(path);
			await sees(page, /前回のバックアップは失敗しました。ディレクトリ .*no\/such がありません/);
			await sees(page, "最後に成功したバックアップ");
			await checkPage(page, `japanese-${path}`);
		}
	},
	{ locale: "ja" },
);
