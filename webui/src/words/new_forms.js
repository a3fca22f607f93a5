/** @type {Record<string, string>} */
export const SENTENCES = {
	"Edit…": "編集…",
	"Edit {name}": "{name} を編集",
	Inherit: "継承",
	"Inherit {name}": "{name} を継承",
	Inherited: "継承した値",
	Unchanged: "変更しない",
	"Use no password": "パスワードを使わない",
	"What is inherited comes from the most specific policy, or else the default.":
		"継承する値は、最も具体的なポリシーの値か、それがなければ既定値です。",
	"The name {name} has a space at an end, which is easily overlooked; remove it.":
		"名前 {name} の先頭か末尾に、見落としやすい空白があります。取り除いてください。",
	"Start over": "最初からやり直す",
	"Imports the earlier lines again, as is needed after their messages were deleted.":
		"インポート済みの行も、もう一度インポートします。そのメッセージを削除した後などに使います。",
	"Search again": "再検索",
	"Add a property": "プロパティを追加",
	"Name of property {n}": "プロパティ {n} の名前",
	"Value of property {n}": "プロパティ {n} の値",
	"Type of property {n}": "プロパティ {n} の型",
	"Remove property {n}": "プロパティ {n} を削除",
	"A property has no name; give it one, or remove it.":
		"名前のないプロパティがあります。名前を付けるか、削除してください。",
	"Two properties are named {name}; remove one.":
		"{name} という名前のプロパティが 2 つあります。どちらかを削除してください。",
	"The value of {name} is no {type}; correct it, or choose another type.":
		"{name} の値は {type} 型ではありません。値を直すか、別の型を選んでください。",
	"Its character set is {charset}.": "文字コードは {charset} です。",
	"Text that you type is stored in the character set that this names.":
		"入力したテキストは、ここで指定した文字コードで保存されます。",
	"The broker would take this password for none; use another.":
		"このパスワードは「なし」と解釈されます。別のパスワードを使ってください。",
};
