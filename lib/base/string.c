#include "base/base.h"

#include <stdio.h>
#include <utf8proc.h>

char *vformat(const char *pattern, va_list arguments)
{
	char buffer[256];
	va_list arguments_copy;

	va_copy(arguments_copy, arguments);
	size_t length = (size_t)max_int(vsnprintf(buffer, sizeof buffer, pattern, arguments), 0);
	char *text = NEW_ARRAY(char, length + 1);

	if (length < sizeof buffer)
		memcpy(text, buffer, length);
	else
		vsnprintf(text, length + 1, pattern, arguments_copy);
	va_end(arguments_copy);
	return text;
}

char *format(const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	char *text = vformat(pattern, arguments);
	va_end(arguments);
	return text;
}

char *copy_string(const char *text, size_t length)
{
	return arena_strndup(get_default_arena(), length ? text : "", length);
}

const char *get_directory(const char *path)
{
	return copy_string(path, (size_t)(get_basename(path) - path));
}

/* Returns the byte length of the first character, or 0 if it is not valid UTF-8. */
static size_t decode_character(const char *text, utf8proc_int32_t *code_point)
{
	return (size_t)max_int(utf8proc_iterate((const uint8_t *)text, (utf8proc_ssize_t)strnlen(text, 4), code_point),
	                       0);
}

size_t decode_control_character(const char *text, unsigned *code_point)
{
	/* U+200C and U+200D are not listed: Persian and Indic tokens need them. */
	static const unsigned ranges[][2] = {
		{ 0x7f, 0x9f },     { 0x61c, 0x61c },   { 0x200b, 0x200b }, { 0x200e, 0x200f },
		{ 0x2028, 0x202e }, { 0x2060, 0x206f }, { 0xfeff, 0xfeff },
	};
	size_t length = decode_character(text, (utf8proc_int32_t *)code_point);

	for (size_t index = 0; index < countof(ranges); index++)
		if (*code_point >= ranges[index][0] && *code_point <= ranges[index][1])
			return length;
	return 0;
}

/* Returns the byte length of the first character if it is printable, or else 0. */
static size_t measure_printable_character(const char *text)
{
	utf8proc_int32_t code_point;
	size_t length = decode_character(text, &code_point);
	utf8proc_category_t category = utf8proc_category(code_point);

	if (category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CN ||
	    decode_control_character(text, &(unsigned){}))
		return 0;
	return length;
}

const char *escape_string(const char *text)
{
	const char *ascii_end = text;

	while (*ascii_end >= ' ' && *ascii_end <= '~')
		ascii_end++;
	if (!*ascii_end)
		return text;

	char *escaped = NEW_ARRAY(char, 4 * strlen(text) + 1), *end = escaped;

	for (size_t length; *text; text += length ? length : 1) {
		length = measure_printable_character(text);
		end += length ? sprintf(end, "%.*s", (int)length, text) : sprintf(end, "\\x%02x", (unsigned char)*text);
	}
	return escaped;
}

bool is_valid_utf8(const char *text)
{
	for (size_t length; *text; text += length) {
		length = (signed char)*text > 0 ? 1 : decode_character(text, &(utf8proc_int32_t){});
		if (!length)
			return false;
	}
	return true;
}

int find_token(const char *tokens, const char *token)
{
	size_t length = strlen(token);

	for (int index = 0; *tokens; index++) {
		const char *end = strchrnul(tokens, ' ');

		if ((size_t)(end - tokens) == length && memcmp(tokens, token, length) == 0)
			return index;
		tokens = end + (*end == ' ');
	}
	return -1;
}

const char *format_names(const char **names)
{
	constexpr int MAX_LISTED = 40;
	const char *text = arrlen(names) ? names[0] : "none";

	for (int index = 1; index < arrlen(names) && index < MAX_LISTED; index++)
		text = format("%s, %s", text, names[index]);
	return arrlen(names) > MAX_LISTED ? format("%s and %td more", text, arrlen(names) - MAX_LISTED) : text;
}
