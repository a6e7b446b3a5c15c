/* On arm64: prints its registers and stack as a sample would hold them, at four places. */
#include <signal.h>
#include <stdio.h>
#include <sys/auxv.h>

#define FRAME __attribute__((noinline))

static volatile int sink;
static const unsigned char *stack_end;

#ifdef __aarch64__
static void print_sample(int number, siginfo_t *info, void *context)
{
	mcontext_t *state = &((ucontext_t *)context)->uc_mcontext;
	printf("sample ");
	const unsigned char *registers = (const unsigned char *)state->regs;
	for (int i = 0; i < 33 * 8; i++)
		printf("%02x", registers[i]);
	printf(" ");
	for (const unsigned char *at = (const unsigned char *)state->sp; at < stack_end; at++)
		printf("%02x", *at);
	printf("\n");
	state->pc += 4;
	sink += number + info->si_signo;
}

FRAME void leaf(void)
{
	__asm__ volatile("brk 0");
}

/* It has no table, but keeps a frame pointer, at the bottom of its frame. */
void framed(void);
__asm__(".text\n"
	".type framed, %function\n"
	"framed: stp x29, x30, [sp, -32]!; stp xzr, xzr, [sp, 16]; mov x29, sp; bl leaf\n"
	"ldp x29, x30, [sp], 32; ret\n"
	".size framed, . - framed\n"
	".type frameless, %function\n"
	"frameless: brk 0; ret\n"
	".size frameless, . - frameless\n");
void frameless(void);

FRAME void handler(int number)
{
	leaf();
	sink += number;
}

FRAME void middle(void)
{
	leaf();
	(void)raise(SIGUSR1);
	framed();
	frameless();
	sink++;
}

int main(int argc, char **argv)
{
	stack_end = (const unsigned char *)argv;
	sigaction(SIGTRAP,
		  &(struct sigaction){ .sa_sigaction = print_sample, .sa_flags = SA_SIGINFO },
		  NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler }, NULL);
	printf("vdso %lx\nsigns %d\n", getauxval(AT_SYSINFO_EHDR),
	       !!(getauxval(AT_HWCAP) & HWCAP_PACA));
	middle();
	return argc - 1;
}
#endif
