/*
 * A document of definitions: read from JSON, checked whole, and applied. Loop thread.
 */
#pragma once

#include <jansson.h>

#include "admin/definitions.h"

/* The document's field for each kind of definition. */
extern const char *const definition_list_names[];

/* A user's password, which must be hashed into `verifier` before the document is applied. */
struct declared_password {
	size_t item;       /* the index of the user's definition */
	struct slice text; /* NULL data to remove the password */
	struct password_verifier verifier;
};

/* It borrows from the JSON. The zero document is empty. */
struct definitions_document {
	ARRAY_OF(struct definition) items;
	ARRAY_OF(struct buffer) attributes; /* storage for those of the items */
	ARRAY_OF(struct declared_password) passwords;
	size_t firsts[DEFINITION_KIND_COUNT];
};

/* Makes every check that needs no running broker. The caller frees the document in any case. */
bool definitions_document_read(struct definitions_document *document, json_t *root,
			       struct status *status);
void definitions_document_free(struct definitions_document *document);

/* The verifier that the password would replace, or NULL if its user is new. */
const struct password_verifier *
definitions_document_stored_verifier(const struct definitions_document *document,
				     const struct declared_password *password, struct auth *auth);

/* Applies the document as `request` says, whose items it fills in. An error names the item. */
bool definitions_document_apply(const struct definitions_document *document,
				const struct admin_op *op, struct definitions_request request,
				struct status *status);
