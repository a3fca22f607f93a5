#include "admin/bridges/bridge_passwords.h"

#include "auth/crypto/keyring.h"

static void set_one(struct bridge_attributes *attributes, struct slice name, struct slice value)
{
	struct buffer properties = {0};
	struct status unused;

	properties_add(&properties, name, value_string(value));
	schema_set(&bridge_schema, attributes, buffer_slice(&properties), &unused);
	buffer_free(&properties);
}

void bridge_attributes_set_password(struct bridge_attributes *attributes, struct slice password)
{
	set_one(attributes, SLICE("password"), password);
}

bool bridge_encrypt_password(struct admin *admin, const struct bridge_attributes *attributes,
			     struct blob **encrypted, struct status *status)
{
	struct buffer bytes = {0};
	bool done = !*attributes->password ||
		    keyring_encrypt(admin->keyring, slice_of(attributes->password),
				    slice_of(attributes->url), &bytes, status);

	*encrypted = done && bytes.length ? blob_create(buffer_slice(&bytes)) : NULL;
	buffer_free(&bytes);
	return done;
}

void bridge_set_encrypted_password(struct bridge *bridge, struct blob *encrypted)
{
	blob_release(bridge->encrypted_password);
	bridge->encrypted_password = encrypted;
	bridge->password_needs_encrypting = false;
}

void bridge_encode_without_password(const struct bridge_attributes *attributes, struct buffer *out)
{
	struct bridge_attributes shown = *attributes;

	set_one(&shown, SLICE("inherit"), SLICE("password"));
	schema_encode(&bridge_schema, &shown, out);
}

void bridge_encode_attributes(const struct bridge *bridge, struct buffer *out)
{
	if (bridge->encrypted_password)
		bridge_encode_without_password(&bridge->attributes, out);
	else
		schema_encode(&bridge_schema, &bridge->attributes, out);
}

void bridge_restore_password(struct admin *admin, struct bridge *bridge, struct slice encrypted)
{
	struct buffer password = {0};
	enum decryption decryption = keyring_decrypt(admin->keyring, encrypted,
						     slice_of(bridge->attributes.url), &password);

	bridge_set_encrypted_password(bridge, encrypted.length ? blob_create(encrypted) : NULL);
	if (decryption != DECRYPTION_FAILED)
		bridge_attributes_set_password(&bridge->attributes, buffer_slice(&password));
	bridge->password_needs_encrypting =
		*bridge->attributes.password && decryption != DECRYPTION_BY_CURRENT_KEY;
	buffer_free(&password);
}
