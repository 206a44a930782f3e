/* Functions that the libraries refer to, but whose source files libraries.mk leaves out. */
#include <archive.h>
#include <stdlib.h>

#define OMIT(function)                                                                                                 \
	int function(struct archive *archive)                                                                          \
	{                                                                                                              \
		return ARCHIVE_FATAL;                                                                                  \
	}

/* archive_write_set_format() refers to every format, and lib/storage writes only GNU tar. */
OMIT(archive_write_set_format_7zip)
OMIT(archive_write_set_format_cpio)
OMIT(archive_write_set_format_cpio_bin)
OMIT(archive_write_set_format_cpio_newc)
OMIT(archive_write_set_format_cpio_odc)
OMIT(archive_write_set_format_cpio_pwb)
OMIT(archive_write_set_format_iso9660)
OMIT(archive_write_set_format_mtree)
OMIT(archive_write_set_format_pax)
OMIT(archive_write_set_format_pax_restricted)
OMIT(archive_write_set_format_raw)
OMIT(archive_write_set_format_shar)
OMIT(archive_write_set_format_shar_dump)
OMIT(archive_write_set_format_ustar)
OMIT(archive_write_set_format_warc)
OMIT(archive_write_set_format_xar)
OMIT(archive_write_set_format_zip)

/* archive_read_append_filter() refers to every filter, and lib/storage asks it only for bzip2 and zstd. */
OMIT(archive_read_support_filter_compress)
OMIT(archive_read_support_filter_gzip)
OMIT(archive_read_support_filter_lrzip)
OMIT(archive_read_support_filter_lz4)
OMIT(archive_read_support_filter_lzip)
OMIT(archive_read_support_filter_lzma)
OMIT(archive_read_support_filter_lzop)
OMIT(archive_read_support_filter_rpm)
OMIT(archive_read_support_filter_uu)
OMIT(archive_read_support_filter_xz)

int archive_read_support_filter_program_signature(struct archive *archive, const char *command, const void *signature,
                                                  size_t signature_size)
{
	return ARCHIVE_FATAL;
}

/* For the names of temporary files, which only other formats need. */
int archive_random(void *bytes, size_t size)
{
	return ARCHIVE_FATAL;
}

/* Without stdio, bzip2 leaves its assertion handler to the program. */
void bz_internal_error(int code)
{
	abort();
}
