"""libtakt on a real arm64 kernel."""

from guest import GuestCase


class Arm64(GuestCase):
    def test_clock(self):
        cases = ["two_reads", "contention", "sleeping", "migration", "forks", "thread_exit",
                 "signals", "first_call_in_handler", "closed_descriptors", "giving_up",
                 "deadly_seccomp", "unstable_counter"]
        output = self.run_in_guest("clock_cases.c", *cases, cpus=2)
        self.assertEqual(output, "".join(f"{case}: ok\n" for case in cases))
