/* Which CPU this is. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/model.h"
#include "lib/pmu.h"

/* $TAKT_CPU_ID, such as intel-6-0x8f-0, stands in for a CPU that a hypervisor misreports. */
static bool id_from_environment(struct takt_cpu_id *id)
{
	static const char *const vendors[] = {
		[TAKT_VENDOR_INTEL] = "intel-",
		[TAKT_VENDOR_AMD] = "amd-",
		[TAKT_VENDOR_ARM] = "arm-",
		[TAKT_VENDOR_IBM] = "ibm-",
	};
	char *text = secure_getenv("TAKT_CPU_ID");
	for (enum takt_vendor vendor = TAKT_VENDOR_INTEL; text && vendor <= TAKT_VENDOR_IBM;
	     vendor++) {
		if (strncmp(text, vendors[vendor], strlen(vendors[vendor])) != 0)
			continue;
		id->vendor = vendor;
		id->family = (uint32_t)strtoul(text + strlen(vendors[vendor]), &text, 0);
		id->model = (uint32_t)strtoul(text + (*text == '-'), &text, 0);
		id->revision = (uint32_t)strtoul(text + (*text == '-'), &text, 0);
	}
	return text;
}

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

static struct takt_cpu_id id_of_cpu(__attribute__((unused)) int cpu)
{
	unsigned signature = 0;
	unsigned maker = 0;
	unsigned other;
	__get_cpuid(0, &other, &maker, &other, &other);
	__get_cpuid(1, &signature, &other, &other, &other);
	unsigned family = signature >> 8 & 0xf;
	return (struct takt_cpu_id){
		maker == signature_INTEL_ebx ? TAKT_VENDOR_INTEL
		: maker == signature_AMD_ebx ? TAKT_VENDOR_AMD
					     : TAKT_VENDOR_NONE,
		family == 0xf ? family + (signature >> 20 & 0xff) : family,
		(signature >> 12 & 0xf0) | (signature >> 4 & 0xf),
		signature & 0xf,
	};
}
#elif defined(__aarch64__)
static struct takt_cpu_id id_of_cpu(int cpu)
{
	char text[96];
	snprintf(text, sizeof(text), "/sys/devices/system/cpu/cpu%d/regs/identification/midr_el1",
		 cpu);
	FILE *file = fopen(text, "re");
	if (!file)
		return (struct takt_cpu_id){ 0 };
	uint32_t midr = fgets(text, sizeof(text), file) ? (uint32_t)strtoull(text, NULL, 16) : 0;
	fclose(file);
	return (struct takt_cpu_id){ TAKT_VENDOR_ARM, midr >> 24, midr >> 4 & 0xfff,
				     (midr >> 16 & 0xf0) | (midr & 0xf) };
}
#elif defined(__powerpc64__)
static struct takt_cpu_id id_of_cpu(__attribute__((unused)) int cpu)
{
	unsigned long pvr;
	__asm__("mfpvr %0" : "=r"(pvr)); /* the kernel answers this for user space */
	return (struct takt_cpu_id){ TAKT_VENDOR_IBM, 0, pvr >> 16 & 0xffff, pvr & 0xffff };
}
#else
static struct takt_cpu_id id_of_cpu(__attribute__((unused)) int cpu)
{
	return (struct takt_cpu_id){ 0 };
}
#endif

struct takt_cpu_id takt_running_cpu(const struct takt_pmu *pmu)
{
	struct takt_cpu_id id = { 0 };
	if (id_from_environment(&id))
		return id;
	int cpu = 0;
	while (pmu && cpu < TAKT_MAX_CPUS && !takt_pmu_has_cpu(pmu, cpu))
		cpu++;
	return id_of_cpu(cpu);
}
