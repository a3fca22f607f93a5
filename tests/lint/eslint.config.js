import js from "@eslint/js";
import globals from "globals";

export default [
	js.configs.recommended,
	{
		languageOptions: { globals: globals.browser },
		rules: {
			eqeqeq: "error",
			// A sentence to translate has to stay one literal.
			"max-len": ["error", { code: 100, tabWidth: 2, ignorePattern: `^\\s*(".*"|'.*')[,:]$` }],
			"no-shadow": "error",
			"no-var": "error",
			"prefer-const": "error",
			"no-restricted-syntax": [
				"error",
				{
					selector: "Identifier[name=/^(inner|outer|insertAdjacent|dangerouslySetInner)HTML$/]",
					message: "Users' text must stay text; use the html template.",
				},
			],
		},
	},
	{ files: ["tests/**"], languageOptions: { globals: globals.node } },
];
