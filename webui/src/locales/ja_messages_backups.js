/**
 * The broker's sentences on scheduled backups in Japanese, by their templates.
 * @type {Record<string, string>}
 */
export const BACKUP_MESSAGES = {
	"The directory {1} does not exist; create or mount it, or correct backup.directory.":
		"ディレクトリ {1} がありません。作成またはマウントするか、backup.directory を修正してください。",
	"The directory {1} is read-only. Under systemd, use /var/backups/penstock, or add ReadWritePaths={2} with \"systemctl edit penstock\" and restart; otherwise check how it is mounted.":
		"ディレクトリ {1} は読み取り専用です。systemd では /var/backups/penstock を使うか、\"systemctl edit penstock\" で ReadWritePaths={2} を追加して再起動してください。それ以外ではマウントの設定を確認してください。",
	"The broker may not write to {1}; give that directory to the broker's user. Under systemd, choose one outside /home and /root, such as /var/backups/penstock.":
		"ブローカーには {1} への書き込み権限がありません。ディレクトリの所有者をブローカーのユーザーにしてください。systemd では /var/backups/penstock など、/home と /root の外を選んでください。",
	"The disk of {1} is full; free some space. It needs room for one backup more than backup.keep.":
		"{1} のディスクに空きがありません。空きを作ってください。backup.keep より 1 つ多いバックアップが入る容量が必要です。",
	"systemd empties {1} whenever the broker stops; set backup.directory to /var/backups/penstock.":
		"{1} はブローカーが停止するたびに systemd が空にします。backup.directory を /var/backups/penstock にしてください。",
	"The backup would leave less than {1} MiB free for messages on the disk of the data directory, where it is built; free some space there.":
		"バックアップを作成するデータディレクトリのディスクで、メッセージ用の空きが {1} MiB を下回ります。空きを作ってください。",
	"The copy in the data directory cannot be read: {1}; check that disk.":
		"データディレクトリ内のコピーを読み取れません: {1}。ディスクを確認してください。",
	"The new backup fails its check; check the disk of {1}, then stop the broker and run \"penstock store check\". The first fault: {2}":
		"新しいバックアップの検証に失敗しました。{1} のディスクを確認してから、ブローカーを停止して \"penstock store check\" を実行してください。最初の異常: {+2}",
	"The old backup {1} cannot be deleted: {2}; check its permissions.":
		"古いバックアップ {1} を削除できません: {2}。権限を確認してください。",
	"The directory {1} does not answer; check its disk or its server, or raise backup.stall_ms.":
		"ディレクトリ {1} が応答しません。ディスクやサーバーを確認するか、backup.stall_ms を上げてください。",
	"Backups have nowhere to go; set backup.directory, for example to /var/backups/penstock.":
		"バックアップの保存先がありません。backup.directory を設定してください (例: /var/backups/penstock)。",
	"The broker stopped during each of {1} attempts; see its log for the cause.":
		"{1} 回の試行すべてで、途中でブローカーが停止しました。原因はログを確認してください。",
	"The earlier backups are gone, since {1} is another directory now; mount its disk again, or copy them back. If that is intended, clear backup.directory and set it again.":
		"{1} が別のディレクトリに替わり、以前のバックアップが見つかりません。ディスクをマウントし直すか、バックアップを戻してください。意図した変更なら、backup.directory をいったん空にしてから設定し直してください。",
	"The broker does not expand the ~ in backup.directory; give the whole path.":
		"ブローカーは backup.directory の ~ を展開しません。完全なパスを指定してください。",
	"The path {1} leads to a file, not a directory; correct backup.directory.":
		"パス {1} はディレクトリではなくファイルです。backup.directory を修正してください。",
	"The last backup failed. {1}": "前回のバックアップは失敗しました。{+1}",
	"Backups need attention. {1}": "バックアップに対応が必要です。{+1}",
	"No backup has succeeded since one was due at {1}; see why with \"penstock backup list\".":
		"{1} の予定以降、成功したバックアップがありません。\"penstock backup list\" で理由を確認してください。",
	"The cron line": "cron 式",
	"A backup holds every destination, so the role backup takes no grants; set them to null.":
		"バックアップにはすべての宛先が含まれるため、ロール backup には宛先ごとの権限を指定できません。null にしてください。",
	"the data directory, where it is built, ran short of space; free some, or lower limits.disk_free_bytes.":
		"作成先のデータディレクトリの空きが不足しました。空きを作るか、limits.disk_free_bytes を下げてください。",
};
