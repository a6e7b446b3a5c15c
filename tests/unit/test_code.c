/* The disassembler against objdump. */
#include "unit.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#include "base/map.h"
#include "binary/code.h"
#include "binary/decoder.h"
#include "binary/loading.h"

#define ARM64_LIBC "/usr/aarch64-linux-gnu/lib/libc.so.6"

struct tally {
	size_t instructions, same_text, targets, references;
};

/* objdump's lines. */
struct truth {
	struct map by_address;
	VEC(const char *) texts;
	struct arena storage;
};

static void truth_free(struct truth *truth)
{
	map_free(&truth->by_address);
	VEC_FREE(&truth->texts);
	arena_free(&truth->storage);
}

static void read_objdump(const char *command, const char *path, struct truth *out)
{
	AUTO_FREE char *line = xasprintf("%s -dz --no-show-raw-insn '%s'", command, path);
	FILE *pipe = popen(line, "r"); /* NOLINT(cert-env33-c) */
	assert_non_null(pipe);
	for (size_t size = strlen(line); getline(&line, &size, pipe) > 0;) {
		char *end;
		uint64_t address = strtoull(line, &end, 16);
		if (end == line || strncmp(end, ":\t", 2) != 0)
			continue;
		map_put(&out->by_address, address, out->texts.count);
		VEC_PUSH(&out->texts, arena_copy(&out->storage, end + 2, strcspn(end + 2, "\n")));
	}
	assert_int_equal(pclose(pipe), 0);
}

/* Aliases and blanks are a matter of taste, so names, comments and blanks do not count. */
static bool is_same_text(const char *ours, const char *theirs)
{
	for (;; ours++, theirs++) {
		ours += strspn(ours, " \t");
		theirs += strspn(theirs, " \t");
		if (strchr("</", *ours) && strchr("</", *theirs))
			return true;
		if (*ours != *theirs)
			return false;
	}
}

/* The number before objdump's "<name>". */
static uint64_t named_address(const char *text)
{
	const char *start = strstr(text, " <");
	assert_non_null(start);
	while (start > text && strchr("0123456789abcdef", start[-1]))
		start--;
	return strtoull(start, NULL, 16);
}

static void check_instruction(const struct truth *truth, const struct instruction *instruction,
			      struct tally *tally)
{
	uint32_t index = map_get(&truth->by_address, instruction->address);
	uint32_t next = map_get(&truth->by_address, instruction->address + instruction->size);
	if (index == MAP_ABSENT || (next != MAP_ABSENT && next != index + 1))
		fail_msg("objdump differs at %llx: %s", (long long)instruction->address,
			 instruction->text);
	const char *theirs =
		index < truth->texts.count && truth->texts.items ? truth->texts.items[index] : "";
	tally->instructions++;
	tally->same_text += is_same_text(instruction->text, theirs);
	tally->targets += instruction->has_target;
	tally->references += !instruction->has_target && strchr(instruction->text, '<');
	if (instruction->has_target)
		assert_int_equal(instruction->target, named_address(theirs));
	if (strstr(theirs, "@plt>") && !strstr(theirs, "*ABS*") && instruction->has_target)
		assert_string_equal(strchr(instruction->text, '<') ?: "", strchr(theirs, '<'));
	if (strstr(theirs, "(%rip)") && strstr(theirs, " <") && strstr(instruction->text, "# "))
		assert_int_equal(strtoull(strchr(instruction->text, '#') + 1, NULL, 16),
				 named_address(theirs));
	if (strncmp(theirs, "ret", 3) == 0)
		assert_int_equal(instruction->flow, FLOW_END);
	if (strncmp(theirs, "call", 4) == 0 || strncmp(theirs, "bl\t", 3) == 0)
		assert_int_equal(instruction->flow, FLOW_CALL);
	if (strncmp(theirs, "jne", 3) == 0 || strncmp(theirs, "b.", 2) == 0)
		assert_int_equal(instruction->flow, FLOW_BRANCH);
}

static void check_library(const char *objdump, const char *path, enum code_syntax syntax,
			  unsigned least_percent_same)
{
	AUTO(truth_free) struct truth truth = { 0 };
	read_objdump(objdump, path, &truth);
	struct binary_set *set = binary_set_new(&(struct binary_options){ 0 });
	struct binary *binary = binary_set_add(set, &(struct binary_ref){ BINARY_FILE, path });
	assert_int_equal(binary_load(binary), BINARY_READ);
	struct segment segment = binary->segments.items[0];
	struct tally tally = { 0 };
	for (uint64_t at = segment.offset; at < segment.offset + segment.size; at++) {
		struct function function;
		/* The unwind entry of a signal trampoline starts inside the padding before it. */
		if (!binary_find_function(binary, at, &function) || function.start != at ||
		    (!function.has_name &&
		     map_get(&truth.by_address, function.address) == MAP_ABSENT))
			continue;
		AUTO(code_free) struct code code = { 0 };
		assert_null(binary_disassemble(binary, &function, syntax, &code));
		uint64_t size = 0;
		VEC_FOR_EACH(instruction, &code.instructions) {
			check_instruction(&truth, instruction, &tally);
			size += instruction->size;
		}
		assert_int_equal(size, function.size);
	}
	binary_set_free(set);
	print_message("%zu of %zu instructions, %zu with objdump's text\n", tally.instructions,
		      truth.texts.count, tally.same_text);
	assert_true(tally.instructions * 100 > truth.texts.count * 90);
	assert_true(tally.same_text * 100 >= tally.instructions * least_percent_same);
	assert_true(tally.targets > 10000 && tally.references > 100);
}

static void check_own_libc(const char *objdump, enum code_syntax syntax)
{
	Dl_info libc;
	assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &libc));
#ifdef __x86_64__
	check_library(objdump, libc.dli_fname, syntax, 97);
#else
	print_message("%s: no test of '%s' (%d) on this kind of CPU\n", libc.dli_fname, objdump,
		      syntax);
	skip();
#endif
}

TEST(libc_in_att_syntax)
{
	check_own_libc("objdump", SYNTAX_ATT);
}

TEST(libc_in_intel_syntax)
{
	check_own_libc("objdump -M intel", SYNTAX_INTEL);
}

TEST(libc_for_arm64)
{
	if (access(ARM64_LIBC, R_OK) != 0) {
		print_message("libc6-arm64-cross is not installed\n");
		skip();
	}
	/* Capstone and objdump choose differently between decimal and hexadecimal. */
	check_library("aarch64-linux-gnu-objdump", ARM64_LIBC, SYNTAX_ATT, 50);
}

TEST(any_bytes_are_covered)
{
	struct decoder *decoders[4];
	assert_null(x86_decoder_new(&decoders[0], true, SYNTAX_ATT));
	assert_null(x86_decoder_new(&decoders[1], true, SYNTAX_INTEL));
	assert_null(x86_decoder_new(&decoders[2], false, SYNTAX_ATT));
	assert_null(arm64_decoder_new(&decoders[3]));
	AUTO(buffer_free) struct buffer text = { 0 };
	for (uint64_t round = 0, seed = 1; round < 100000; round++) {
		uint64_t bytes[] = { random_u64(&seed), random_u64(&seed) };
		size_t size = 1 + random_below(&seed, sizeof(bytes));
		struct decoder *decoder = decoders[round % COUNT_OF(decoders)];
		struct decoded decoded = { 0 };
		text.size = 0;
		decoder->decode(decoder, cursor_over(bytes, size), &decoded, &text);
		assert_in_range(decoded.instruction.size, 1, size);
		assert_true(text.size > 0);
	}
	for (size_t i = 0; i < COUNT_OF(decoders); i++)
		decoders[i]->release(decoders[i]);
}

static void expect_refusal(const struct binary_ref *ref, const char *reason)
{
	struct binary_set *set = binary_set_new(&(struct binary_options){ 0 });
	AUTO(code_free) struct code code = { 0 };
	struct error *error = binary_disassemble(
		binary_set_add(set, ref), &(struct function){ .size = 1 }, SYNTAX_ATT, &code);
	assert_non_null(error);
	assert_non_null(strstr(error->message, reason));
	assert_int_equal(code.instructions.count, 0);
	error_free(error);
	binary_set_free(set);
}

TEST(only_the_recorded_code_is_shown)
{
	struct build_id other = { "another build", 13 };
	expect_refusal(&(struct binary_ref){ BINARY_FILE, "/proc/self/exe", other },
		       "different build");
	expect_refusal(&(struct binary_ref){ BINARY_KERNEL, NULL, other }, "--vmlinux");
	expect_refusal(&(struct binary_ref){ BINARY_JIT, .pid = UINT32_MAX }, "made at run time");

	char path[] = "/tmp/takt-test-XXXXXX";
	assert_int_equal(close(mkstemp(path)), 0);
	AUTO_FREE char *command =
		xasprintf("objcopy --only-keep-debug /proc/%d/exe %s", getpid(), path);
	assert_int_equal(system(command), 0); /* NOLINT(cert-env33-c) */
	expect_refusal(&(struct binary_ref){ BINARY_FILE, path }, "only debug information");
	unlink(path);
}

#ifdef __x86_64__
/* Builds `source` with the compiler's `flags`, and expects these lines of the function at `offset`.
 */
static void check_assembled(const char *flags, struct binary_ref ref, uint64_t offset,
			    const char *source, const char *expected)
{
	char path[] = "/tmp/takt-test-XXXXXX";
	assert_int_equal(close(mkstemp(path)), 0);
	AUTO_FREE char *command =
		xasprintf("echo '%s' | cc -x assembler - -nostdlib %s -o %s", source, flags, path);
	assert_int_equal(system(command), 0); /* NOLINT(cert-env33-c) */
	struct binary_set *set = binary_set_new(&(struct binary_options){ .vmlinux = path });
	ref.path = path;
	struct binary *binary = binary_set_add(set, &ref);
	struct function function;
	assert_true(binary_find_function(binary, offset, &function));
	AUTO(code_free) struct code code = { 0 };
	assert_null(binary_disassemble(binary, &function, SYNTAX_ATT, &code));
	binary_set_free(set);
	unlink(path);
	AUTO(buffer_free) struct buffer text = { 0 };
	VEC_FOR_EACH(instruction, &code.instructions)
		buffer_format(&text, "%s\n", instruction->text);
	assert_string_equal(buffer_string(&text), expected);
}

#define FUNCTION(name, body) \
	".type " name ",@function\n" name ":\n" body ".size " name ",.-" name "\n"
#define MODULE ((struct binary_ref){ BINARY_MODULE, .anchor = 0x1000 })

TEST(text_is_what_was_assembled)
{
#define LINES                                        \
	"vaddps (%rax){1to16},%zmm1,%zmm2{%k1}{z}\n" \
	"vfmadd231pd {rz-sae},%zmm30,%zmm1,%zmm2\n"  \
	"vgatherdps 0x40(%rax,%zmm1,4),%zmm2{%k2}\n" \
	"vpternlogd $0xca,%zmm1,%zmm2,%zmm3\n"       \
	"vcmpltps %zmm1,%zmm2,%k1{%k2}\n"            \
	"vmovdqu8 %zmm1,-0x80(%rdi){%k1}\n"          \
	"cmpnlesd %xmm1,%xmm0\n"                     \
	"cvtsi2sdq (%rax),%xmm0\n"                   \
	"lock cmpxchg %edx,%fs:0x28\n"               \
	"notrack jmp *%rax\n"
	check_assembled("-c", MODULE, 0x1000, FUNCTION("f", LINES), LINES);
}

TEST(i386_code)
{
	const char *lines = "inc    %eax\npush   %ebp\nret\n";
	AUTO_FREE char *source = xasprintf(FUNCTION("f", "%s"), lines);
	check_assembled("-c -m32", MODULE, 0x1000, source, lines);
}

TEST(a_modules_placeholders_are_named_by_their_relocations)
{
	check_assembled("-c", MODULE, 0x1001,
			"nop\n.section .text.hot,\"ax\"\n" FUNCTION(
				"f", "call kfree\nincl jiffies(%rip)\njmp f\n"),
			"call   <kfree>\nincl   0x0(%rip)  # <jiffies>\njmp    1 <f>\n");
}

TEST(a_kernel_that_moved_is_read_from_vmlinux)
{
	check_assembled(
		"-static -Wl,-Ttext=0x10000,-Tdata=0x20000,-e,0",
		(struct binary_ref){ BINARY_KERNEL, .anchor = 0x500000 }, 0x500001,
		FUNCTION("_text", "ret\n") FUNCTION(
			"f",
			"incl count+4(%rip)\njmp _text\n") ".data\n.type count,@object\ncount: "
							   ".quad 0\n.size count,8",
		"incl   0xfffd(%rip)  # 20004 <count+0x4>\njmp    10000 <_text>\n");
}
#endif

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(libc_in_att_syntax),
		cmocka_unit_test(libc_in_intel_syntax),
		cmocka_unit_test(libc_for_arm64),
		cmocka_unit_test(any_bytes_are_covered),
		cmocka_unit_test(only_the_recorded_code_is_shown),
#ifdef __x86_64__
		cmocka_unit_test(text_is_what_was_assembled),
		cmocka_unit_test(i386_code),
		cmocka_unit_test(a_modules_placeholders_are_named_by_their_relocations),
		cmocka_unit_test(a_kernel_that_moved_is_read_from_vmlinux),
#endif
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
