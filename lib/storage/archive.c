/* A member's name is only ever compared: nothing is unpacked under it. */
#include "storage/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <zlib.h>

#include "base/limits.h"
#include "os/process.h"
#include "storage/file_type.h"

#include "storage/xz.h"

constexpr int BLOCK_BYTES = 64 << 10;

/*
 * A compressed archive is read in two layers, so that the outer one can be read up to its final checksum. libarchive
 * ignores gzip's checksum and has no memory limit for xz, so zlib and liblzma decompress those.
 */
typedef struct {
	Source source;
	struct archive *archive;
	gzFile gzip;
	XzReader *xz;
	struct archive *compressed; /* for bzip2 and zstd */
	const char *error;          /* of the outer layer */
	Source target;              /* of unpacking; its fd is -1 until there is something to unpack */
	const char *tar_path;       /* of the target, if it is to be a tar */
	TarWriter *tar;
	void *previous_locale;
	int64_t header_count, decompressed_size, unpacked_size;
	char block[BLOCK_BYTES], decompressed[BLOCK_BYTES];
} Reader;

static void release_reader(void *resource)
{
	const Reader *reader = resource;

	archive_read_free(reader->archive);
	archive_read_free(reader->compressed);
	if (reader->gzip)
		gzclose(reader->gzip);
	if (reader->xz)
		xz_close(reader->xz);
	os_restore_locale(reader->previous_locale);
}

[[noreturn]] static void raise_archive_error(const Reader *reader, const char *error)
{
	raise_error("%s: %s", reader->source.name, error);
}

static const char *format_corruption_error(const char *cause)
{
	return format(
	        "the archive can't be read (%s); if it is truncated or corrupt, download it again, or else unpack "
	        "it yourself",
	        cause ? cause : "it ends early");
}

[[noreturn]] static void raise_corruption_error(const Reader *reader)
{
	raise_archive_error(reader, reader->error ? reader->error
	                                          : format_corruption_error(archive_error_string(reader->archive)));
}

/* nullptr if `size` is a plausible unpacked size for the archive. */
static const char *get_size_ratio_error(const Reader *reader, int64_t size)
{
	if (size <= MAX_UNCHECKED_UNPACKED_BYTES || size / MAX_UNPACKED_RATIO <= reader->source.size)
		return nullptr;
	return format("unpacks to over %d times its size, which no trained model does; "
	              "if you trust it, unpack it yourself",
	              MAX_UNPACKED_RATIO);
}

static void check_unpacked_size(const Reader *reader, int64_t size)
{
	const char *error = get_size_ratio_error(reader, size);

	if (error)
		raise_archive_error(reader, error);
}

static bool is_compressed(const Reader *reader)
{
	return reader->gzip || reader->xz || reader->compressed;
}

static const char *format_memory_limit_error(void)
{
	return format(
	        "needs more than the limit of %d MiB of memory to decompress; if you trust it, unpack it yourself",
	        MAX_DECOMPRESSOR_BYTES >> 20);
}

/* These three fill `decompressed`, and set `error` on failure. */
static la_ssize_t read_gzip_block(Reader *reader)
{
	int size = gzread(reader->gzip, reader->decompressed, BLOCK_BYTES), status;

	gzerror(reader->gzip, &status);
	if (status == Z_ERRNO || status == Z_MEM_ERROR)
		reader->error = strerror(errno);
	else if (status != Z_OK)
		reader->error = format_corruption_error(status == Z_BUF_ERROR ? nullptr : "its gzip data is corrupt");
	return size;
}

static la_ssize_t read_xz_block(Reader *reader)
{
	lzma_ret status;
	size_t size = xz_read(reader->xz, reader->decompressed, BLOCK_BYTES, &status);

	if (status == LZMA_PROG_ERROR || status == LZMA_MEM_ERROR)
		reader->error = strerror(errno);
	else if (status == LZMA_MEMLIMIT_ERROR)
		reader->error = format_memory_limit_error();
	else if (status != LZMA_OK)
		reader->error = format_corruption_error(status == LZMA_BUF_ERROR ? nullptr : "its xz data is corrupt");
	return (la_ssize_t)size;
}

static la_ssize_t read_filtered_block(Reader *reader)
{
	la_ssize_t size = archive_read_data(reader->compressed, reader->decompressed, BLOCK_BYTES);

	if (size < 0)
		reader->error = format_corruption_error(archive_error_string(reader->compressed));
	return size;
}

static la_ssize_t decompress_block(struct archive *, void *context, const void **bytes)
{
	Reader *reader = context;

	*bytes = reader->decompressed;
	if (reader->error)
		return -1;

	la_ssize_t size = reader->gzip ? read_gzip_block(reader)
	                  : reader->xz ? read_xz_block(reader)
	                               : read_filtered_block(reader);

	if (!reader->error)
		reader->error = get_size_ratio_error(reader, reader->decompressed_size += size);
	return reader->error ? -1 : size;
}

/*
 * The filter is set explicitly: libarchive's detection would stack filters, and only the last one's output is limited.
 * It returns a warning if it would have to run an external program.
 */
static void open_outer_layer(Reader *reader)
{
	static const int filters[] = { [COMPRESSION_BZIP2] = ARCHIVE_FILTER_BZIP2,
		                       [COMPRESSION_ZSTD] = ARCHIVE_FILTER_ZSTD };
	size_t size = (size_t)min_int(reader->source.size, FILE_PREFIX_BYTES);
	struct archive_entry *entry;

	source_read(reader->source, 0, reader->block, size);
	Compression compression = detect_compression(reader->block, size);

	if (compression == COMPRESSION_GZIP) {
		reader->gzip = gzdopen(os_duplicate(reader->source.fd), "r");
		if (!reader->gzip)
			raise_archive_error(reader, strerror(errno));
	} else if (compression == COMPRESSION_XZ) {
		reader->xz = xz_open(reader->source.fd);
	} else if (compression != COMPRESSION_NONE) {
		reader->compressed = check_allocation(archive_read_new());
		archive_read_support_format_raw(reader->compressed);
		if (archive_read_append_filter(reader->compressed, filters[compression]) != ARCHIVE_OK ||
		    archive_read_open_fd(reader->compressed, reader->source.fd, BLOCK_BYTES) != ARCHIVE_OK ||
		    archive_read_next_header(reader->compressed, &entry) != ARCHIVE_OK)
			raise_archive_error(reader, format_corruption_error("its start can't be decompressed"));
	}
}

static Reader *open_reader(Source source)
{
	Reader *reader = NEW(Reader);

	add_cleanup(release_reader, reader);
	/* libarchive converts names to the encoding of the locale, and the streams hold UTF-8. */
	reader->previous_locale = os_use_utf8_locale();
	reader->source = source;
	reader->target.fd = -1;
	open_outer_layer(reader);
	reader->archive = check_allocation(archive_read_new());
	archive_read_support_format_tar(reader->archive);
	/* The other zip reader needs no index at the end, and so accepts a truncated file. */
	archive_read_support_format_zip_seekable(reader->archive);

	int status = is_compressed(reader)
	                     ? archive_read_open(reader->archive, reader, nullptr, decompress_block, nullptr)
	                     : archive_read_open_fd(reader->archive, source.fd, BLOCK_BYTES);

	if (status < ARCHIVE_WARN)
		raise_corruption_error(reader);
	return reader;
}

static bool is_tar(const Reader *reader)
{
	return (archive_format(reader->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
}

/* Whether the member's bytes are stored in the archive uncompressed. */
static bool is_stored_uncompressed(const Reader *reader, struct archive_entry *entry)
{
	return !is_compressed(reader) && is_tar(reader) && archive_entry_sparse_count(entry) == 0;
}

/* libarchive doesn't require the zeros that end a tar, so it accepts one that is truncated between members. */
static bool is_missing_end_marker(const Reader *reader)
{
	return is_tar(reader) &&
	       archive_filter_bytes(reader->archive, 0) == archive_read_header_position(reader->archive);
}

/* Other warnings mean that a header was read only in part. */
static bool has_kept_raw_name(const Reader *reader, struct archive_entry *entry, int status)
{
	return status == ARCHIVE_WARN && archive_errno(reader->archive) == EILSEQ && archive_entry_pathname(entry);
}

/*
 * libarchive decompresses a zip member with no memory limit. The decoder fills its dictionary with at most the whole
 * member. An LZMA member states the dictionary size at its start; an xz member can change it in any block.
 */
static int64_t get_dictionary_size(const Reader *reader, struct archive_entry *entry)
{
	constexpr int LZMA_DICTIONARY_OFFSET = 5;
	const char *format_name = archive_format_name(reader->archive);
	int64_t offset = archive_filter_bytes(reader->archive, 0) + LZMA_DICTIONARY_OFFSET;
	uint32_t declared_size;

	if (strstr(format_name, "(xz)"))
		return archive_entry_size(entry);
	if (!strstr(format_name, "(lzma)") ||
	    os_read_at(reader->source.fd, &declared_size, sizeof declared_size, offset) != sizeof declared_size)
		return 0;
	return archive_entry_size(entry) ? declared_size : 0;
}

/* Returns nullptr at the end. The sizes that headers declare are checked, since skipping a member unpacks it too. */
static struct archive_entry *read_next_entry(Reader *reader)
{
	struct archive_entry *entry;
	int status = archive_read_next_header(reader->archive, &entry);

	if (status == ARCHIVE_EOF && !is_missing_end_marker(reader))
		return nullptr;
	if (status != ARCHIVE_OK && !has_kept_raw_name(reader, entry, status))
		raise_corruption_error(reader);
	if (archive_entry_is_encrypted(entry))
		raise_archive_error(reader, "is encrypted; unpack it with its password first");
	if (++reader->header_count > MAX_ARCHIVE_MEMBERS)
		raise_archive_error(reader, format("has over %d members; unpack the model first", MAX_ARCHIVE_MEMBERS));

	int64_t end;

	if (ckd_add(&end, archive_filter_bytes(reader->archive, 0), archive_entry_size(entry)))
		end = INT64_MAX;
	/* libarchive seeks over a plain member, and so misses a truncation. */
	if (is_stored_uncompressed(reader, entry) && end > reader->source.size)
		raise_corruption_error(reader);
	check_unpacked_size(reader, end);
	if (get_dictionary_size(reader, entry) > MAX_DECOMPRESSOR_BYTES)
		raise_archive_error(reader, format_memory_limit_error());
	return entry;
}

/* A copy. libarchive converts the backslashes of Windows only in names that are UTF-8. */
static const char *normalize_member_name(const Reader *reader, const char *path)
{
	char *name = format("%s", path);

	for (char *backslash = name; !is_tar(reader) && (backslash = strchr(backslash, '\\'));)
		*backslash = '/';
	while (name[0] == '.' && name[1] == '/')
		name += 2;
	return name;
}

static bool read_next_member(Reader *reader, Member *member)
{
	for (struct archive_entry *entry; (entry = read_next_entry(reader));) {
		const char *path = archive_entry_pathname(entry), *link_target = archive_entry_hardlink(entry);
		bool is_link = archive_entry_filetype(entry) == AE_IFLNK || link_target;

		if (!path || (archive_entry_filetype(entry) != AE_IFREG && !is_link))
			continue;
		const char *name = normalize_member_name(reader, path);

		/* A file that tar is given twice becomes a link to itself. */
		if (link_target && is_same_string(normalize_member_name(reader, link_target), name))
			continue;
		/* macOS stores each file's attributes in a member named like this. */
		if (!*get_basename(name) || strncmp(get_basename(name), "._", 2) == 0)
			continue;
		*member = (Member){ name, archive_entry_size(entry), archive_filter_bytes(reader->archive, 0),
			            .is_unpacked = !is_stored_uncompressed(reader, entry) };
		if (is_link)
			*member = (Member){ name, .offset = -1, .is_link = true,
				            .hard_link_name = link_target ? normalize_member_name(reader, link_target)
				                                          : nullptr };
		return true;
	}
	return false;
}

static size_t read_block(Reader *reader)
{
	la_ssize_t size = archive_read_data(reader->archive, reader->block, sizeof reader->block);

	if (size < 0)
		raise_corruption_error(reader);
	reader->unpacked_size += size;
	check_unpacked_size(reader, reader->unpacked_size);
	return (size_t)size;
}

/* libarchive fails on an empty LZMA member of a zip file. */
static size_t read_first_block(Reader *reader, const Member *member)
{
	return member->size ? read_block(reader) : 0;
}

static void append_to_target(void *reader, const void *bytes, size_t size)
{
	source_append(&((Reader *)reader)->target, bytes, size);
}

static void open_target(Reader *reader)
{
	reader->target = reader->tar_path ? source_open_empty(reader->tar_path) : source_create(reader->source.name);
	reader->target.name = reader->source.name;
	if (reader->tar_path)
		reader->tar = tar_open(append_to_target, reader);
}

/* Appends the block that was just read, and the rest of its member. Returns where they start. */
static int64_t unpack_member_data(Reader *reader, const Member *member, size_t size)
{
	if (reader->target.fd < 0)
		open_target(reader);
	if (reader->tar)
		tar_begin_member(reader->tar, member->name, member->size);
	int64_t start = reader->target.size, rest = member->size;

	for (; size > 0 && (rest -= (int64_t)size) >= 0; size = read_block(reader)) {
		if (reader->tar)
			tar_write(reader->tar, reader->block, size);
		else
			append_to_target(reader, reader->block, size);
	}
	if (rest != 0)
		raise_archive_error(reader, format_corruption_error("the size of a member differs from its header"));
	return start;
}

static Source close_reader(Reader *reader)
{
	for (const void *rest; is_compressed(reader) && decompress_block(nullptr, reader, &rest) > 0;)
		continue;
	if (reader->error)
		raise_corruption_error(reader);
	if (reader->tar)
		tar_close(reader->tar);
	run_cleanup(release_reader, reader);
	source_close(reader->source);
	return reader->target;
}

ArchiveIndex index_archive(Source archive, bool (*is_selected)(const char *name, const void *start, size_t size),
                           const char *tar_path)
{
	Reader *reader = open_reader(archive);
	Member *members = nullptr;

	reader->tar_path = tar_path;
	for (Member member; read_next_member(reader, &member);) {
		if (member.is_unpacked) {
			size_t size = read_first_block(reader, &member);

			member.offset = is_selected(member.name, reader->block, size)
			                        ? unpack_member_data(reader, &member, size)
			                        : -1;
		}
		arrput(members, member);
	}
	return (ArchiveIndex){ members, close_reader(reader) };
}

bool is_in_directory(const char *name, const char *directory)
{
	size_t length = (size_t)(get_basename(name) - name);

	return length ? strlen(directory) == length && memcmp(name, directory, length) == 0
	              : is_same_string(directory, "./");
}

/* Considers only the first `member_count` members. */
static Source unpack_from_first_members(Source archive, const char *name, int64_t member_count, bool follows_hard_link)
{
	Reader *reader = open_reader(archive);
	const char *target_name = nullptr;
	int64_t link_index = 0;
	Member member;

	for (int64_t index = 0; index < member_count && read_next_member(reader, &member); index++) {
		bool is_requested = is_same_string(member.name, name);

		if (is_requested) {
			target_name = member.hard_link_name;
			link_index = index;
			reader->target.size = 0;
		}
		if (!member.is_link && (is_requested || is_in_directory(member.name, name)))
			unpack_member_data(reader, &member, read_first_block(reader, &member));
	}
	/* The data precedes the link, so it takes a second pass. */
	if (target_name && follows_hard_link) {
		run_cleanup(release_reader, reader);
		if (reader->target.fd >= 0)
			source_close(reader->target);
		if (!os_rewind(archive.fd))
			raise_os_error(archive.name);
		return unpack_from_first_members(archive, target_name, link_index, false);
	}
	if (reader->target.fd < 0 || target_name)
		raise_archive_error(reader, format("has no member named %s", name));
	reader->target.name = format("%s: %s", archive.name, name);
	return close_reader(reader);
}

Source unpack_member(Source archive, const char *name)
{
	return unpack_from_first_members(archive, name, INT64_MAX, true);
}
