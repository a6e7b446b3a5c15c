#include "unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "binary/binary.h"
#include "binary/cache.h"
#include "binary/demangle.h"
#include "binary/keep.h"
#include "binary/symbol_table.h"

static int enter_folder(void **state)
{
	char *folder = *state = xstrdup("/tmp/takt-test-XXXXXX");
	return !mkdtemp(folder) || chdir(folder) || setenv("XDG_CACHE_HOME", folder, 1) ||
	       setenv("HOME", folder, 1) || mkdir("tmp", 0700);
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
			UNUSED struct FTW *place)
{
	return remove(path);
}

static int remove_folder(void **state)
{
	AUTO_FREE char *folder = *state;
	return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void write_text(const char *path, const char *text)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	assert_true(file_write_all(fd, text, strlen(text)));
}

static const char *name_at(struct binary *binary, uint64_t offset)
{
	struct function function;
	if (!binary_find_function(binary, offset, &function))
		return "";
	return binary_function_name(binary, function.id) ?: "?";
}

TEST(the_innermost_symbol_wins)
{
	for (uint64_t round = 0, seed = 1; round < 300; round++) {
		AUTO(symbol_table_free) struct symbol_table table = { 0 };
		uint64_t sizes[256] = { 0 };
		uint64_t base = random_u64(&seed) >> 1;
		for (uint64_t left = random_below(&seed, 60); left; left--) {
			uint64_t start = random_below(&seed, COUNT_OF(sizes));
			uint64_t size = 1 + random_below(&seed, left % 4 ? 8 : 100);
			sizes[start] = MAX(sizes[start], size);
			symbol_table_add(&table, base + start, size, 0);
		}
		symbol_table_finish(&table);
		for (uint64_t at = 0; at < 400; at++) {
			uint64_t expected = UINT64_MAX;
			for (uint64_t start = 0; start <= at && start < COUNT_OF(sizes); start++)
				expected = at < start + sizes[start] ? start : expected;
			struct reach reach = { 20, 20 };
			uint32_t id = symbol_table_find_with_reach(&table, base + at, &reach);
			for (uint64_t step = 0; step <= reach.below + reach.above; step++)
				assert_int_equal(
					symbol_table_find(&table, base + at - reach.below + step),
					id);
			assert_int_equal(id == NO_SYMBOL ? UINT64_MAX
							 : table.symbols.items[id].start - base,
					 expected);
		}
	}
}

static void assert_demangles(const char *mangled, const char *expected)
{
	AUTO(buffer_free) struct buffer name = { 0 };
	buffer_add_text(&name, mangled);
	demangle_in_place(&name);
	assert_string_equal(buffer_string(&name), expected);
}

TEST(names_are_demangled_within_bounds)
{
	assert_demangles("_ZN3foo3barIiEEvi", "foo::bar<int>");
	assert_demangles("_Znwm@plt", "operator new@plt");
	assert_demangles("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
	assert_demangles("_RNvCs1234_7mycrate3foo", "mycrate::foo");
	assert_demangles("_Zoo", "operator||");
	assert_demangles("_Z", "_Z");

	/* Each argument holds the one before it twice. */
	AUTO(buffer_free) struct buffer bomb = { 0 };
	buffer_add_text(&bomb, "_Z1fI1AIiiE");
	for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		buffer_format(&bomb, "S0_IS%c_S%c_E", *digit, *digit);
	buffer_add_text(&bomb, "Evv");
	assert_demangles(buffer_string(&bomb), bomb.data);
}

TEST(the_last_line_of_a_jit_map_wins)
{
	for (uint64_t round = 0, seed = 2; round < 100; round++) {
		AUTO(buffer_free) struct buffer map = { 0 };
		char owners[200] = { 0 };
		for (int letter = 'a'; letter <= 'z'; letter++) {
			unsigned start = random_below(&seed, 150);
			unsigned size = random_below(&seed, 30);
			memset(owners + start, letter, size);
			buffer_format(&map, round % 2 ? "0x%X\t0x%X %c \r\n\r\n" : "%x %x %c\n",
				      start, size, letter);
		}
		write_text("tmp/perf-7.map", buffer_string(&map));
		struct binary_set *set = binary_set_new(&(struct binary_options){ .symfs = "." });
		struct binary *jit =
			binary_set_add(set, &(struct binary_ref){ BINARY_JIT, .pid = 7 });
		for (size_t at = 0; at < sizeof(owners); at++)
			assert_string_equal(name_at(jit, at), ((char[]){ owners[at], 0 }));
		binary_set_free(set);
	}
}

TEST(kernel_and_modules_move_by_their_anchors)
{
	write_text("kallsyms",
		   "ffffffff81000000 T _text\nffffffff81000000 T first\r\n"
		   "ffffffff81000100 t second\nffffffff81000200 T _etext\n"
		   "ffffffffc0001000 t play\t[snd_hda]\nffffffffc0001040 t stop\t[snd_hda]\n");
	struct binary_set *set = binary_set_new(&(struct binary_options){ .kallsyms = "kallsyms" });
	uint64_t text = 0xffffffff9a000000;
	uint64_t start = 0xffffffffc0500000;
	struct binary *kernel = binary_set_add(
		set, &(struct binary_ref){ BINARY_KERNEL, .anchor_name = "_text", .anchor = text });
	struct binary *module = binary_set_add(
		set, &(struct binary_ref){ BINARY_MODULE, "/lib/snd-hda.ko.xz", .anchor = start });
	assert_string_equal(binary_name(module), "[snd_hda]");
	assert_string_equal(name_at(module, start + 0x3f), "play");
	assert_string_equal(name_at(module, start + 0x40), "stop");
	assert_string_equal(name_at(module, start + 0x9000), "");
	assert_string_equal(name_at(kernel, text + 0xff), "first");
	assert_string_equal(name_at(kernel, text + 0x1ff), "second");
	assert_string_equal(name_at(kernel, text + 0x200), "");
	assert_string_equal(name_at(kernel, text - 1), "");
	binary_set_free(set);
}

TEST(only_the_recorded_kernel_gives_names)
{
	struct kernel_text text;
	struct binary_ref ref = { BINARY_KERNEL };
	if (!find_running_kernel_text(&text) || !identify_running_kernel(&ref.id))
		skip();
	ref.anchor_name = text.anchor_name;
	ref.anchor = text.start;
	struct binary_set *set = binary_set_new(&(struct binary_options){ 0 });
	uint64_t middle = (text.end - text.start) / 2;
	const char *name = name_at(binary_set_add(set, &ref), ref.anchor + middle);
	assert_string_not_equal(name, "");
	ref.anchor += 0x200000;
	assert_string_equal(name_at(binary_set_add(set, &ref), ref.anchor + middle), name);
	ref.id.bytes[0] ^= 1;
	assert_string_equal(name_at(binary_set_add(set, &ref), ref.anchor + middle), "");
	assert_int_equal(binary_state(binary_set_add(set, &ref)), BINARY_MISMATCHED);
	binary_set_free(set);
}

static bool has_function_named(const struct binary_ref *ref, uint64_t size, const char *name)
{
	struct binary_set *set = binary_set_new(&(struct binary_options){ 0 });
	struct binary *binary = binary_set_add(set, ref);
	bool is_found = false;
	for (uint64_t at = 0; at < size && !is_found; at += 16)
		is_found = strcmp(name_at(binary, at), name) == 0;
	binary_set_free(set);
	return is_found;
}

TEST(a_kept_copy_outlives_the_file_while_it_is_private)
{
	struct stat status;
	struct binary_ref ref = { BINARY_FILE, "/gone" };
	AUTO_CLOSE int fd = file_open_regular("/proc/self/exe", &status);
	uint64_t size = status.st_size;
	assert_true(identify_file(fd, &ref.id));
	assert_false(has_function_named(&ref, size, "main"));
	assert_null(keep_file(fd, -1, ref.path, &ref.id));
	assert_true(has_function_named(&ref, size, "main"));

	AUTO_FREE char *name = cache_binary_name(&ref.id);
	AUTO_CLOSE int copy = cache_open(name);
	assert_int_equal(fstat(copy, &status), 0);
	assert_int_equal(status.st_mode & 0777, 0600);
	assert_int_equal(status.st_nlink, 1);
	assert_int_equal(fchmod(copy, 0666), 0);
	assert_false(has_function_named(&ref, size, "main"));
}

TEST(the_entry_used_longest_ago_goes_first)
{
	assert_int_equal(mkdir("takt", 0700), 0);
	static const char *const paths[] = { "takt/a", "takt/b", "takt/c" };
	for (int i = 0; i < 3; i++) {
		write_text(paths[i], "");
		assert_int_equal(truncate(paths[i], 500000), 0);
		assert_int_equal(
			utimensat(AT_FDCWD, paths[i], (struct timespec[]){ { i }, { i } }, 0), 0);
	}
	AUTO_CLOSE int used = cache_open("a");
	assert_true(used >= 0);
	setenv("TAKT_CACHE_MB", "1", 1);
	keep_within_cap();
	unsetenv("TAKT_CACHE_MB");
	for (int i = 0; i < 3; i++)
		assert_int_equal(access(paths[i], F_OK) == 0, i != 1);
}

TEST(damaged_files_are_survived)
{
	AUTO(buffer_free) struct buffer image = { 0 };
	assert_true(file_read("/bin/true", 64 << 20, &image));
	AUTO_CLOSE int fd = open("damaged", O_WRONLY | O_CREAT, 0600);
	for (uint64_t round = 0, seed = 3; round < 200; round++) {
		assert_int_equal(pwrite(fd, image.data, image.size, 0), image.size);
		for (int i = 0; i < 60; i++) {
			uint64_t at = random_below(&seed, i % 2 ? image.size : 2048);
			assert_int_equal(
				pwrite(fd, &seed, 1, (off_t)(i % 4 ? at : image.size - 1 - at)), 1);
		}
		struct binary_set *set = binary_set_new(&(struct binary_options){ .symfs = "." });
		struct binary *binary =
			binary_set_add(set, &(struct binary_ref){ BINARY_FILE, "/damaged" });
		struct function function;
		for (uint64_t at = 0; at < image.size; at += 1 + image.size / 500) {
			if (!binary_find_function(binary, at, &function))
				continue;
			assert_true(at - function.start < function.size);
			assert_int_equal(binary_function_name(binary, function.id) != NULL,
					 function.has_name);
		}
		binary_set_free(set);
	}
}

static uint32_t id_at(struct binary *binary, uint64_t offset, uint64_t moment, struct reach *reach)
{
	struct function function;
	return binary_find_function_at(binary, offset, moment, &function, reach) ? function.id
										 : NO_SYMBOL;
}

/* Returns how many neighbours the reaches took in. */
static size_t check_reaches(struct binary *binary, uint64_t end, uint64_t step, uint64_t moment)
{
	size_t neighbours = 0;
	for (uint64_t at = 0; at < end; at += step) {
		struct reach reach = { MIN(at, 40), 40 };
		uint32_t id = id_at(binary, at, moment, &reach);
		for (uint64_t near = at - reach.below; near <= at + reach.above; near++)
			assert_int_equal(id_at(binary, near, moment, &REACH_ANY), id);
		neighbours += reach.below + reach.above;
	}
	return neighbours;
}

TEST(a_function_holds_as_far_as_its_reach_says)
{
	struct binary_set *set = binary_set_new(&(struct binary_options){ .symfs = "/" });
	struct binary *stripped =
		binary_set_add(set, &(struct binary_ref){ BINARY_FILE, "/bin/ls" });
	assert_true(check_reaches(stripped, 128 << 10, 29, 0) > 100000);
	uint64_t seed = 6;
	for (uint32_t round = 1; round < 40; round++) {
		struct binary *jit = binary_set_add(
			set, &(struct binary_ref){ BINARY_JIT, .pid = INT32_MAX - round });
		for (uint32_t line = 0; line < round; line++) {
			struct jit_name name = { .name = "f", .line = line };
			name.start = random_below(&seed, 300);
			name.size = 1 + random_below(&seed, 1 + random_below(&seed, 100));
			name.since = random_below(&seed, 3);
			binary_add_jit_name(jit, &name);
		}
		assert_true(check_reaches(jit, 600, 1, round % 3) > 600);
	}
	binary_set_free(set);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, remove_folder)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_innermost_symbol_wins),
		cmocka_unit_test(a_function_holds_as_far_as_its_reach_says),
		cmocka_unit_test(names_are_demangled_within_bounds),
		IN_FOLDER(the_last_line_of_a_jit_map_wins),
		IN_FOLDER(kernel_and_modules_move_by_their_anchors),
		IN_FOLDER(only_the_recorded_kernel_gives_names),
		IN_FOLDER(a_kept_copy_outlives_the_file_while_it_is_private),
		IN_FOLDER(the_entry_used_longest_ago_goes_first),
		IN_FOLDER(damaged_files_are_survived),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
