/** @type {Record<string, string>} */
export const SENTENCES = {
	"The file has changed or gone since it was chosen. Choose it again.":
		"ファイルは選択された後に変更または削除されました。もう一度選択してください。",
	"Lines 1 to {line} were imported earlier, and will be passed over.":
		"1～{line} 行目はインポート済みのため、読み飛ばします。",
	"Taken by no subscription: {n}.": "どのサブスクリプションにも入らなかったもの: {n} 件。",
	"Removed again to keep within a limit: {n}.": "上限のために取り除かれたもの: {n} 件。",
	"Other messages removed to make room: {n}.":
		"空きを作るために取り除かれた既存のメッセージ: {n} 件。",
	"Kept {kept} of {messages}.": "{messages}のうち {kept} 件が保持されました。",
	"Cancelled after line {line}, with {messages} imported. Press Import to go on.":
		"{line} 行目までで中止しました。{messages}がインポート済みです。続けるには「インポート」を押してください。",
	"Cancelled. Nothing was imported.": "中止しました。何もインポートされていません。",
	"An interrupted import of this name had other lines, so nothing was imported. Press Import to import all of this file.":
		"中断された同じ名前のインポートとは内容が異なるため、何もインポートしていません。このファイル全体をインポートするには「インポート」を押してください。",
	"For a very large file. If it is interrupted, it can go on from there.":
		"非常に大きなファイル向けです。中断しても、続きから再開できます。",
	"{n} more are not listed.": "ほかに {n} 件ありますが、表示していません。",
};
