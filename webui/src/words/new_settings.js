/** @type {Record<string, string>} */
export const SENTENCES = {
	"After a restart: {value}": "再起動後: {value}",
	"An administrator can change them.": "管理者が権限を変更できます。",
	"Command line": "コマンドライン",
	"Configuration file": "設定ファイル",
	"Configured, but not used: {value}": "設定されていますが未使用: {value}",
	Environment: "環境変数",
	"For another machine, also keep {secrets} and {authority} from the data directory. No backup has these keys, which bridges' passwords and the generated certificate need.":
		"別のマシンに復元するには、データディレクトリの {secrets} と {authority} も保管してください。これらの鍵はブリッジのパスワードと自動生成の証明書に必要ですが、バックアップには含まれません。",
	"It applies to every node of the cluster.": "クラスターのすべてのノードに適用されます。",
	"It takes effect at the next restart.": "次回の再起動時に有効になります。",
	"No access": "アクセスできません",
	"No connection is dropped. Settings that are stored stay as they are.":
		"接続は切断されません。保存済みの設定はそのまま残ります。",
	Reset: "リセット",
	"Reset {key}": "{key} をリセット",
	"Reset…": "リセット…",
	Rights: "権限",
	Stored: "保存済み",
	"The configured values of these are not used, since others are stored: {keys}":
		"次の設定は別の値が保存されているため、設定ファイルなどの値は使われません: {keys}",
	"The logout failed, so you are still logged in.": "ログアウトに失敗したため、ログインしたままです。",
	"The password of {name} is changed, and its sessions have ended.":
		"{name} のパスワードを変更しました。このユーザーのセッションは終了しました。",
	"The stored value is removed, and the setting becomes empty.":
		"保存済みの値を削除します。設定は空になります。",
	"The stored value is removed, and the setting becomes {value}.":
		"保存済みの値を削除します。設定は {value} になります。",
	"The value is stored, and wins over the configuration file until you reset it.":
		"値は保存され、リセットするまで設定ファイルより優先されます。",
	"To restore one, stop the broker and run {command}. The broker then starts paused.":
		"復元するには、ブローカーを停止して {command} を実行します。その後、ブローカーは一時停止の状態で起動します。",
	"Without Manage, it cannot pause or repair anything.": "「管理」がないと、一時停止も修復もできません。",
	"Your password is changed, and your sessions elsewhere have ended.":
		"パスワードを変更しました。他の場所のセッションは終了しました。",
	"Your rights do not cover this page": "このページを表示する権限がありません",
};
