#include "storage/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include "os/process.h"

struct TarWriter {
	struct archive *archive;
	void (*write)(void *context, const void *bytes, size_t size);
	void *context;
	void *previous_locale;
	struct archive_entry *entry;
};

static void check_tar_status(const TarWriter *tar, bool succeeded)
{
	if (succeeded)
		return;
	const char *cause = archive_error_string(tar->archive);

	raise_error("the tar can't be written: %s", cause ? cause : "a member is longer than was declared");
}

static la_ssize_t forward_bytes(struct archive *, void *context, const void *bytes, size_t size)
{
	TarWriter *tar = context;

	if (!tar->write)
		return -1;
	tar->write(tar->context, bytes, size);
	return (la_ssize_t)size;
}

static void release_tar(void *resource)
{
	TarWriter *tar = resource;

	/* After an error, freeing would write the end of the archive. */
	tar->write = nullptr;
	archive_write_free(tar->archive);
	archive_entry_free(tar->entry);
	os_restore_locale(tar->previous_locale);
}

TarWriter *tar_open(void (*write)(void *context, const void *bytes, size_t size), void *context)
{
	TarWriter *tar = NEW(TarWriter);

	*tar = (TarWriter){ archive_write_new(), write, context, os_use_utf8_locale(), archive_entry_new() };
	add_cleanup(release_tar, tar);
	check_allocation(tar->archive);
	check_allocation(tar->entry);
	/* This format keeps names unchanged; in pax, libarchive normalizes their accents. */
	check_tar_status(tar, archive_write_set_format_gnutar(tar->archive) == ARCHIVE_OK);
	/* Without blocking, libarchive has no buffer to copy the data through. */
	check_tar_status(tar, archive_write_set_bytes_per_block(tar->archive, 0) == ARCHIVE_OK);
	check_tar_status(tar, archive_write_open(tar->archive, tar, nullptr, forward_bytes, nullptr) == ARCHIVE_OK);
	return tar;
}

void tar_begin_member(TarWriter *tar, const char *name, int64_t size)
{
	struct archive_entry *entry = archive_entry_clear(tar->entry);

	archive_entry_set_pathname(entry, name);
	archive_entry_set_mode(entry, AE_IFREG | 0644);
	archive_entry_set_size(entry, size);
	check_tar_status(tar, archive_write_header(tar->archive, entry) == ARCHIVE_OK);
}

void tar_write(TarWriter *tar, const void *bytes, size_t size)
{
	check_tar_status(tar, archive_write_data(tar->archive, bytes, size) == (la_ssize_t)size);
}

void tar_close(TarWriter *tar)
{
	check_tar_status(tar, archive_write_close(tar->archive) == ARCHIVE_OK);
	run_cleanup(release_tar, tar);
}
