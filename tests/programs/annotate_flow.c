/* Control flow that is easily taken for a loop, and a loop that is easily missed. */
#define CASE(n)                  \
	case n:                  \
		sink += (n) + 1; \
		break
#define SWITCH(value)    \
	switch (value) { \
		CASE(0); \
		CASE(1); \
		CASE(2); \
		CASE(3); \
		CASE(4); \
		CASE(5); \
	}

static volatile long sink;

static void two_switches(void)
{
	SWITCH(sink)
	SWITCH(sink)
}

static void two_entries(void)
{
	if (sink & 1)
		goto second;
first:
	sink += 3;
second:
	if (++sink < 100)
		goto first;
}

int main(void)
{
	two_switches();
	two_entries();
	return 0;
}
